# shellcheck shell=bash
# shellcheck disable=SC2119
# pmshim attach, and ctl hook, unhook and status.
# shellcheck source=tests/cli/attach.bash
. "$TESTS/cli/attach.bash"
# shellcheck source=tests/cli/shake.bash
. "$TESTS/cli/shake.bash"

test_counts_and_restores() {
	local before round
	serve_plainly
	before=$(code_of "$pid")
	for round in 1 2; do
		order call 50
		begin_attach -s work,dispatch
		[ "$(code_of "$pid")" != "$before" ] || fail 'the code has not changed'
		order call $((round * 100))
		order churn 3
		end_attach
		expect_equal 'calls' "$(cell work calls) $(cell dispatch measured)" "$((round * 100 + 30)) $((round * 100 + 30))"
		expect_text err 'the report is in attach.json'
		expect_equal 'code' "$(code_of "$pid")" "$before"
	done
	expect_equal 'copies of the library' "$(grep -c 'r--p 00000000.*libpmshim' "/proc/$pid/maps")" 1
	expect_equal 'descriptors' "$(find "/proc/$pid/fd" -lname '*pmshim*' | wc -l)" 0
	finish
	expect_equal 'segments' "$(segments_of "$pid")" 0
	expect_equal 'files' "$(echo ./*.json*)" './attach.json ./attach.json.old'
}

test_each_attach_has_its_own_sampling() {
	serve_plainly
	PMSHIM_SAMPLE=50 begin_attach -s dispatch/callee=arg1
	order call 5000
	end_attach
	expect_between 'measured of one in 50' "$(cell dispatch:work measured)" 50 200
	begin_attach -s dispatch/callee=arg1
	order call 5000
	end_attach
	expect_equal 'measured of all' "$(cell dispatch:work measured)" 5000
	PMSHIM_SAMPLE=50 begin_attach -s dispatch/callee=arg1
	order call 5000
	end_attach
	expect_between 'measured of one in 50 again' "$(cell dispatch:work measured)" 50 200
	finish
}

test_reports_when_the_process_ends() {
	serve_plainly
	begin_attach -s work
	order call 7
	finish
	await_attach
	expect_equal 'after an exit' "$(cell work calls) $(segments_of "$pid")" '7 0'
	expect_text attach.json '"ending":"exit"'

	serve_plainly
	begin_attach -s work
	order call 8
	kill -9 "$pid"
	await_attach
	expect_equal 'after a kill' "$(cell work calls) $(segments_of "$pid")" '8 0'
}

test_fields_keys_paths_and_later_modules() {
	$CC -shared -fPIC -o plugin.so "$TESTS/subjects/plugin.c"
	serve_plainly
	begin_attach -s 'keyed/key=key,work,dispatch/callee=arg1,first@plugin.so' -d -g hooked -b calls,page-faults
	order keys 2
	order call 5
	order open 3
	end_attach
	expect_equal 'calls' "$(cell keyed:1 calls) $(cell first calls) $(cell dispatch:work calls)" '1 3 5'
	expect_between 'latency' "$(cell first max)" 0 10000000000
	pmshim report --callers work attach.json >out
	expect_text out dispatch:work
	expect_text attach.json page-faults
}

test_hooks_come_and_go() {
	local first
	needs_ptrace
	serve work
	order call 10
	pmshim ctl "$pid" hook dispatch,keyed
	expect_equal 'hooks' "$(hooks_in "$pid")" 'dispatch keyed work'
	order call 5
	pmshim ctl "$pid" unhook work
	order call 2
	snapshot
	expect_equal 'calls' "$(cell work calls) $(cell dispatch calls)" '15 7'
	first=$(cell work hooked_for)
	expect_between 'time in' "$first" 1 300000000000

	pmshim ctl "$pid" hook keyed/key=arg1 -d
	pmshim ctl "$pid" hook dispatch -d
	order keys 2
	order call 1
	pmshim ctl "$pid" unhook
	expect_equal 'hooks at the end' "$(hooks_in "$pid")" ''
	order call 100
	finish
	load reports
	expect_equal 'rows' "$(cell work calls) $(cell dispatch calls) $(cell keyed:1 calls)" '15 8 1'
	expect_equal 'time in, later' "$(cell work hooked_for)" "$first"
}

test_mistakes_change_nothing() {
	serve_plainly
	capture pmshim ctl "$pid" hook work
	expect_status 2
	expect_one_line "pmshim attach $pid --keep"
	expect_refusal 'the option is not known' -s work/nonsense
	expect_refusal 'nothing' -s keyed/key=nothing
	capture pmshim attach 4194303
	expect_status 125
	expect_one_line 'no such process'

	pmshim attach "$pid" --keep -q -s work -o kept.json
	capture pmshim ctl "$pid" hook wrok
	expect_status 2
	expect_text err 'the nearest names are work'
	capture pmshim ctl "$pid" unhook keyed
	expect_status 2
	expect_one_line 'no hook that is in matches it'
	capture pmshim ctl "$pid" hook _start@server
	expect_status 2
	expect_one_line 'it is the entry point'
	order call 4
	finish
	load kept.json
	expect_equal 'calls' "$(cell work calls)" 4
}

test_leaves_earlier_hooks_in() {
	needs_ptrace
	serve work
	begin_attach -s work,keyed
	capture pmshim attach "$pid" -s work
	expect_status 125
	expect_one_line "another 'pmshim attach'"
	order keys 3
	end_attach
	expect_equal 'calls' "$(cell keyed calls)" 3
	expect_equal 'hooks' "$(hooks_in "$pid")" work
}

test_children() {
	local before early late
	serve_plainly
	before=$(code_of "$pid")
	order fork 1000
	early=$answer
	begin_attach -s work --children
	expect_equal 'hooks of a child' "$(hooks_in "$early")" work
	order call 1
	order brief 20
	order fork 300
	late=$answer
	end_attach
	expect_equal 'calls' "$(cell work calls)" 321
	expect_equal 'code' "$(code_of "$early") $(code_of "$late")" "$before $before"

	begin_attach -s work
	order brief 20
	order fork 300
	late=$answer
	order call 2
	end_attach
	expect_equal 'calls without --children' "$(cell work calls)" 2
	expect_equal 'code of a child that inherited hooks' "$(code_of "$late")" "$before"
}

test_intervals_in_a_gzipped_report() {
	serve_plainly
	begin_attach -s work --interval 20ms -o attach.json.gz
	order call 5
	kill -TERM "$tool"
	cat <&9 >>err
	wait "$tool"
	gzip -t attach.json.gz
	load attach.json.gz
	pmshim report --by time --format csv attach.json.gz >rows.csv
	expect_equal 'calls in the intervals' "$(sum_of work calls)" 5
}

test_a_stopped_process_stays_stopped() {
	serve_plainly
	# Stopped inside its fflush, it would hold a lock, and rightly be refused.
	until grep -q 'State:.S' "/proc/$pid/status"; do sleep 0.01; done
	kill -STOP "$pid"
	until grep -q 'State:.T' "/proc/$pid/status"; do sleep 0.01; done
	pmshim attach "$pid" --keep -q -s work -o kept.json
	echo call 3 >&7
	pmshim ctl "$pid" hook dispatch
	until grep -q 'State:.T' "/proc/$pid/status"; do sleep 0.01; done
	snapshot
	expect_no_row work
	kill -CONT "$pid"
	read -r answer <&8
	snapshot
	expect_equal 'calls' "$(cell work calls) $(cell dispatch calls)" '3 3'
}

test_a_replaced_program() {
	serve_plainly
	rm server
	cp /bin/true server
	begin_attach -s 'keyed@server/key=key'
	order keys 2
	end_attach
	expect_equal 'calls' "$(cell keyed:1 calls) $(cell keyed:1 module)" '1 server'
}

# It sees neither the library nor the tool's /dev/shm, and has other pids and users.
test_a_container() {
	local outer
	needs root program:unshare
	unshare -Urmpf --mount-proc true 2>/dev/null || skip 'namespaces cannot be made here'
	subject server -g
	# shellcheck disable=SC2016
	serve_plainly unshare -Urmpf --kill-child --mount-proc sh -c \
		'mount -t tmpfs none /dev/shm && mount -t tmpfs none "$0" && exec "$1"' "${LIBRARY%/*}"
	outer=$pid
	pid=$(pgrep -P "$outer")
	begin_attach -s 'work,keyed/key=key' --children
	order call 5
	order keys 1
	order brief 10
	pmshim ctl "$pid" hook dispatch
	order call 1
	end_attach
	expect_equal 'calls' "$(cell work calls) $(cell keyed:0 calls) $(cell dispatch calls)" '16 1 1'
	expect_text "/proc/$pid/maps" memfd:libpmshim.so
	expect_equal 'descriptors' "$(find "/proc/$pid/fd" -lname '*memfd*' | wc -l)" 0
	pid=$outer
}

test_users() {
	share_tool
	serve_plainly
	AS=$NOBODY expect_refusal "another user's"
	finish
	# shellcheck disable=SC2086
	serve_plainly $NOBODY
	PATH=$BUILT:$PATH begin_attach -s work
	order call 5
	end_attach
	expect_equal 'calls, for root' "$(cell work calls)" 5
}

test_redis_without_root() {
	share_tool
	needs program:redis-server program:redis-benchmark
	$NOBODY redis-server --port 0 --unixsocket socket --save '' >log &
	pid=$!
	trap 'kill -9 $pid 2>/dev/null || :; rm -f /dev/shm/pmshim.$pid.*' EXIT
	until redis-cli -s socket ping >/dev/null 2>&1; do sleep 0.02; done
	AS=$NOBODY begin_attach -s preset:redis
	redis-benchmark -s socket -q -n 500 -t incr >/dev/null
	end_attach
	redis-cli -s socket info commandstats >theirs
	expect_text theirs "cmdstat_incr:calls=$(cell incrCommand calls),"
}

test_refuses_a_static_program() {
	subject server -static 2>/dev/null
	serve_plainly
	expect_refusal 'statically linked'
}

# The note that the Go linker writes is what marks a program.
test_refuses_a_go_program() {
	printf '%s\n' '.section .note.go.buildid, "a", @note; .balign 4' '.long 4, 4, 4; .ascii "Go\0\0abcd"' \
		'.section .note.GNU-stack, "", @progbits' >note.s
	subject server note.s
	serve_plainly
	expect_refusal 'it is a Go program'
	order call 5
	finish
}

test_refuses_a_32_bit_program() {
	needs arch:x86_64
	needs_ptrace
	# It calls pause() for good.
	# shellcheck disable=SC2016
	echo '.globl _start; _start: mov $29, %eax; int $0x80; jmp _start' | as --32 -o tiny.o
	ld -m elf_i386 -o tiny tiny.o
	./tiny &
	pid=$!
	trap 'kill $pid 2>/dev/null || :' EXIT
	until [ "/proc/$pid/exe" -ef tiny ]; do
		kill -0 "$pid" || skip 'this kernel runs no 32-bit program'
		sleep 0.01
	done
	expect_refusal 'it is a 32-bit program'
	kill -0 "$pid"
}

test_refuses_another_version() {
	echo 'const char pmshim_remote[128] = "0.0.1 remote 0";' | $CC -shared -fPIC -x c -o libpmshim.so -
	serve_plainly env LD_PRELOAD="$PWD/libpmshim.so"
	capture pmshim attach "$pid" -s work
	expect_status 125
	expect_one_line 'another version of libpmshim.so'
}

test_refuses_a_traced_program() {
	serve_plainly
	subject tracer
	./tracer "$pid" >traced 7>&- 8<&- &
	until [ -s traced ]; do sleep 0.01; done
	expect_refusal "tracer (pid $!) is tracing it"
	kill $!
}

test_seccomp_filters() {
	needs root
	[ "$(awk '/^Seccomp:/ { print $2 }' /proc/self/status)" = 0 ] || skip 'filters cannot be read from under a filter'
	subject filtered
	serve_plainly ./filtered kill
	expect_refusal 'might kill it for calling flock'
	finish
	# Only with --keep does the process write a report itself.
	serve_plainly ./filtered no-rename
	capture pmshim attach "$pid" -s work --keep
	expect_status 125
	expect_one_line 'might kill it for calling renameat2'
	pmshim attach "$pid" -q -s work --duration 1ms -o brief.json
	finish
	serve_plainly ./filtered no-code
	expect_refusal 'a policy forbids it new code'
	finish
	serve_plainly ./filtered harmless
	begin_attach -s work
	order call 5
	end_attach
	expect_equal 'calls' "$(cell work calls)" 5
}

# The call returns into the bytes that the patch would replace, and never does so.
test_no_safe_moment() {
	needs arch:x86_64
	needs_ptrace
	subject parked
	./parked >ready &
	pid=$!
	trap 'kill -9 $pid; rm -f /dev/shm/pmshim.$pid.*' EXIT
	until [ -s ready ]; do sleep 0.01; done
	capture pmshim attach "$pid" -s relay --keep
	expect_status 125
	expect_one_line 'no safe moment came in 5 s'
	expect_text err 'first instructions of relay'
	expect_equal 'hooks' "$(hooks_in "$pid")" ''
}

test_every_kind_of_thread_can_be_borrowed() {
	local role
	needs_ptrace
	build_shaker
	for role in e r n w a s; do
		./shaker $role 1 0 0 || fail "role $role"
	done
	./shaker f 1 0 2
}

test_a_busy_program_survives() {
	needs_ptrace
	build_shaker
	./shaker ecafsrnwt 2 6 3
}
