# shellcheck shell=bash
# The program's address space, locked memory, shared memory and stacks stay its own.

# In a user namespace even root is held to RLIMIT_MEMLOCK.
unprivileged() {
	unshare -U --map-current-user true 2>/dev/null || skip 'user namespaces are not allowed here'
	UNDER='unshare -U --map-current-user'
}

test_a_thousand_threads_in_little_address_space() {
	local plain before after count
	subject limited
	read -r before count after < <(./limited call as=524288 VmSize: threads=1000 VmSize:)
	plain=$((after - before))
	profile 'work_*' ./limited call as=524288 VmSize: threads=1000 VmSize:
	read -r before count after <out
	expect_equal 'threads, and measured calls' "$count $(sum_of 'work_.' measured)" '1000 10010'
	expect_between 'KiB of address space for each' $(((after - before - plain) / 1000)) 1 128
	expect_silence

	profile 'work_*' PMSHIM_CALLGRAPH=full ./limited call VmSize: threads=100 VmSize:
	read -r before count after <out
	expect_between 'KiB for each with full paths' $(((after - before - plain / 10) / 100)) 1 128
}

test_locked_threads() {
	local plain result count resident
	subject limited
	read -r result count plain < <(./limited call lock threads=200 VmRSS:)
	[ "$result $count" = '0/0 200' ] || skip 'RLIMIT_MEMLOCK is too low'
	profile 'work_*' ./limited call lock threads=200 VmRSS:
	read -r result count resident <out
	expect_equal 'result, threads and measured calls' "$result $count $(sum_of 'work_.' measured)" '0/0 200 2010'
	expect_between 'KiB more that are resident' $((resident - plain)) 0 15000
}

# With 4 MiB mapped, the process is larger than the limit only with the library.
test_the_lock_limit_is_the_programs() {
	local mapped plain hooked steps
	unprivileged
	subject limited
	for mapped in 4 4096; do
		steps=(call memlock=8192 "map=$mapped" lock VmLck: threads=1000)
		read -ra plain < <($UNDER ./limited "${steps[@]}")
		profile 'work_*' ./limited "${steps[@]}"
		read -ra hooked <out
		expect_equal 'results of mlockall' "${plain[0]} ${hooked[0]}" '0/0 0/0'
		# The stack's size depends on the environment and on chance.
		expect_between 'KiB that are locked' "${hooked[1]}" $((plain[1] - 16)) $((plain[1] + 64))
		expect_between 'threads that start' "${hooked[2]}" $((plain[2] - 1)) $((plain[2] + 1))
		expect_between 'measured calls' "$(cell work_0 measured)" "${hooked[2]}" $((hooked[2] + 1))
	done
	profile 'work_*' ./limited call memlock=8192 map=4096 lock lock-current threads=200
	expect_equal 'results and threads, once MCL_FUTURE is cancelled' "$(cat out)" '0/0 0/0 200 '
	profile 'work_*' ./limited call memlock=8192 map=8192 lock VmLck:
	expect_equal 'result and KiB locked, if the program is too large' "$(cat out)" '-1/12 0 '
}

test_rows_are_not_locked() {
	local result before after
	unprivileged
	subject limited
	profile 'keyed/key=arg1' PMSHIM_DETAIL=on ./limited memlock=8192 lock VmLck: keys=9600 VmLck:
	read -r result before after <out
	expect_equal 'result and measured calls' "$result $(sum_of 'keyed:.*' measured)" '0/0 9600'
	expect_equal 'KiB locked after 10 MiB of rows' "$after" "$before"
}

# with_shm SIZE
with_shm() {
	unshare -rm true 2>/dev/null || skip 'mount namespaces are not allowed here'
	printf '#!/bin/sh\nmount -t tmpfs -o size=%s none /dev/shm && exec "$@"\n' "$1" >small
	chmod +x small
	UNDER='unshare -rm ./small'
}

test_many_processes_leave_most_of_a_small_shm() {
	with_shm 2m
	subject limited
	# The pipe lasts until the last worker has written its report.
	mkdir reports
	$UNDER env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS='work_*' PMSHIM_OUTPUT=reports/%p.json \
		./limited call workers=40 shm=1100 2>err | cat >out
	load reports
	expect_equal 'error, and measured calls' "$(cat out)$(sum_of 'work_.' measured)" '0 410'
	expect_text err 'the rest is left to the program'
}

test_most_of_a_small_shm_is_left() {
	with_shm 8m
	subject limited
	profile 'keyed/key=arg1' PMSHIM_DETAIL=on ./limited keys=12000 shm=5800
	expect_equal 'error, and measured calls' "$(cat out)$(sum_of 'keyed:.*' measured)" '0 12000'
	expect_one_line 'the rest is left to the program'
}

# With some of these sizes there is room for the thread's state and rows, but not for calibration too.
test_calibration_without_address_space() {
	local spare marks seen=
	subject limited
	for spare in 40 56 72 88 104 120 4096; do
		profile work_0 ./limited spare=$spare call
		[ "$(has_row work_0 && cell work_0 measured)" = 1 ] || continue
		marks=$(cell work_0 includes_probe)
		marks+=$(grep -cE '"uncalibrated": ?true' reports/* || :)
		marks+=$(grep -c "calibration: some figures include the probes' own cost" err || :)
		seen+="$marks "
	done
	[[ $seen =~ ^(111\ )+(000\ )+$ ]] || fail "marks in the CSV, the report and stderr, as room grows: $seen"
}

test_command_inside_a_handler() {
	[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'
	subject commanded
	profile work ./commanded
	expect_equal 'bytes that changed, and calls' "$(cat out) $(cell work calls)" '0 4'
}

test_memcheck_finds_only_the_programs_errors() {
	local paths
	needs program:valgrind
	subject clean
	for paths in off full; do
		profile 'leaf,jumps,keyed/key=arg1:i32/name=arg2' PMSHIM_PROGRAM=clean PMSHIM_CALLGRAPH=$paths \
			valgrind --error-exitcode=9 --log-file=log ./clean
		expect_silence
		! grep -iE 'warning|unknown|unhandled' log || fail 'Valgrind warns'
		expect_equal 'measured calls' "$(cell leaf measured) $(sum_of 'keyed:.*' measured)" '12 1000'
	done
	preloaded first_of PMSHIM_PROGRAM=clean valgrind --error-exitcode=9 ./clean faulty
	expect_status 9
	expect_text err '1 errors from 1 contexts'
	expect_text err first_of
}

test_thread_checkers_find_nothing() {
	local tool
	needs program:valgrind
	subject clean
	for tool in helgrind drd; do
		profile leaf PMSHIM_PROGRAM=clean valgrind -q --tool=$tool --error-exitcode=9 ./clean
		expect_silence
		expect_equal "measured calls under $tool" "$(cell leaf measured)" 12
	done
}
