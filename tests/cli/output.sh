# shellcheck shell=bash
# Where reports go, and that none is lost.

run_to() {
	capture env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS=main,work PMSHIM_OUTPUT="$1" "${@:2}"
}

listing() {
	find "$1" -mindepth 1 -printf '%P\n' | sed -E 's/[0-9]{2,}/PID/' | sort | paste -sd' '
}

test_default_path_in_the_starting_directory() {
	subject wander
	mkdir here
	ln -s wander alias
	(cd here && env LD_PRELOAD="$LIBRARY" PMSHIM_OUTPUT= ../alias 'an argument')
	expect_equal 'files' "$(listing here)" 'pmshim.alias.PID.json'
	expect_text here/* '"command":["../alias","an argument"]'
	load here
	expect_equal 'calls and module' "$(cell work calls) $(cell work module)" '1 alias'
}

test_placeholders() {
	subject wander
	mkdir to
	run_to 'to/%e-%h-%r-%q{TAG}-%q{UNSET}-%%.json' SLURM_PROCID=7 TAG=a%pb ./wander
	expect_equal 'files' "$(ls to)" "wander-$(uname -n)-7-a%pb--%.json"
	run_to 'to/%z' ./wander
	expect_status 0
	expect_one_line "PMSHIM_OUTPUT: 'to/%z'"
	load pmshim.wander.*.json
}

test_older_file_moves_and_newer_stays() {
	subject names
	mkdir to
	run_to to/r.json ./names
	cp to/r.json first
	run_to to/r.json ./names
	expect_equal 'files' "$(listing to)" 'r.json r.json.old'
	cmp first to/r.json.old
	touch -d '+1 hour' to/r.json
	run_to to/r.json ./names
	expect_equal 'files' "$(listing to)" 'r.1.json r.json r.json.old'
}

test_many_processes_one_path() {
	subject names
	mkdir to
	echo 'from before' >to/r.json
	capture pmshim run -s parse_body -o to/r.json -- sh -c 'for i in 1 2 3 4 5 6 7 8 9 10; do ./names & ./names; done; wait'
	expect_equal 'the old file' "$(cat to/r.json.old)" 'from before'
	load to
	expect_equal 'calls' "$(cell parse_body calls)" 20
	expect_text err '21 reports'
}

test_planted_link_is_not_followed() {
	subject names
	echo precious >victim
	ln -s victim r.json
	ln -s victim r.json.old
	run_to r.json ./names
	expect_equal 'the target of the link' "$(cat victim)" precious
	load r.json
}

test_devices_are_not_replaced() {
	subject names
	mkfifo pipe
	exec 3<>pipe
	run_to pipe ./names
	[ -p pipe ] || fail 'the pipe was replaced'
	expect_equal 'what came through it' "$(head -c 18 <&3)" '{"format":"pmshim"'
	run_to /dev/stderr PMSHIM_LOG=quiet ./names
	load err
}

test_unwritable_path() {
	subject names
	mkdir spare
	run_to missing/r.json TMPDIR="$PWD/spare" sh -c 'echo started >&2; exec ./names'
	expect_status 0
	head -n 1 err >first
	expect_text first 'missing/r.json: the report cannot be written there'
	expect_text err "the report is in $PWD/spare/pmshim.names."
	load spare
	expect_equal 'calls' "$(cell main calls)" 1
}

test_no_room() {
	subject names
	mkdir to
	# The limit on file size stands in for a full disk, and would also raise SIGXFSZ.
	run_to to/r.json TMPDIR="$PWD/to" PMSHIM_SYMBOLS='*' PMSHIM_PROGRAM=names bash -c 'ulimit -f 1; exec ./names'
	expect_status 0
	expect_one_line 'file too large; the report is lost'
	expect_equal 'litter' "$(listing to)" ''
}

test_closed_stderr() {
	subject names
	mkfifo pipe
	# shellcheck disable=SC2094
	exec 3<>pipe 4>pipe 3<&-
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS='/bad' env --default-signal=PIPE ./names 2>&4 >out
}

test_children_with_no_calls_leave_nothing() {
	subject names
	profile 'parse_body' bash -c '/bin/true; (:); ./names; /bin/true; :'
	expect_equal 'reports, of the shell and of the program' "$(count_reports)" 2
}

test_program_filter() {
	subject names
	subject wander
	profile 'main' PMSHIM_PROGRAM='wan*' sh -c './names; ./wander'
	expect_equal 'reports and module' "$(count_reports) $(cell main module)" '1 wander'
}

test_schema() {
	needs program:jsonschema
	subject names
	subject threads
	for settings in 'PMSHIM_EVENTS=page-faults,cycles ./names dispatch' 'PMSHIM_BUNDLE=calls ./threads churn 200'; do
		# shellcheck disable=SC2086
		profile $'*,dispatch/callee=arg1/items=ret,no\x01"such\xff,a/bad' $settings
		jsonschema -i reports/*.json "$TESTS/../docs/report.schema.json"
	done
	jsonschema -i "$TESTS/golden/version-1.json" "$TESTS/../docs/report.schema.json"
	sed 's/"calls":/"cals":/' reports/*.json >wrong.json
	! jsonschema -i wrong.json "$TESTS/../docs/report.schema.json" 2>/dev/null || fail 'the schema accepts anything'
}

# On FAT, 9p and some network file systems, a report of this very second looks older than it is.
test_file_with_a_coarse_time_is_not_taken_for_older() {
	echo 'of this second' >r.json
	touch -d "@$(date +%s)" r.json
	LD_PRELOAD=$LIBRARY PMSHIM_OUTPUT=r.json PMSHIM_SYMBOLS=main /bin/true 2>err
	[ ! -e r.json.old ] || fail 'it was moved aside'
	expect_text r.1.json pmshim
}

test_repeated_pid_destroys_no_report() {
	local run
	needs namespaces
	subject names
	mkdir to
	for run in 1 2 3; do
		unshare -Urpf env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS=main PMSHIM_OUTPUT=to/r.%p ./names $run >out
	done
	expect_equal 'files' "$(listing to)" 'r.1 r.1.1.json r.1.2.json'
	expect_text to/r.1 '"./names","3"'
	expect_text to/r.1.1.json '"./names","1"'
}

test_pid_in_the_name_without_descriptors() {
	local pid
	subject endings
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS=work ./endings no-descriptors &
	pid=$!
	capture wait $pid
	load "pmshim.endings.$pid.json"
}

test_run_makes_the_directory() {
	subject names
	capture pmshim run -s main -o 'a/b/%e/r.json' -- ./names
	expect_text err 'the report is in a/b/names/r.json'
	capture pmshim run -s main -o c/ -- ./names
	load c
}

# The report goes to a pipe that nobody reads, so the process is still writing when it is killed.
test_killed_while_writing() {
	local pid
	subject names
	mkfifo pipe
	exec 3<>pipe
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS='main,*@libc.so*' PMSHIM_OUTPUT=pipe TMPDIR=/missing ./names >out &
	pid=$!
	read -rn1 -u3
	kill -KILL $pid || :
	capture wait $pid
	pmshim recover $pid -o r.json --remove
	load r.json
	expect_equal 'calls' "$(cell main measured)" 1
}

test_full_disk_leaves_the_segment() {
	needs namespaces
	subject names
	mkdir small
	capture unshare -Urm sh -c 'mount -t tmpfs -o size=4k none small && exec env "$@"' sh LD_PRELOAD="$LIBRARY" \
		PMSHIM_SYMBOLS='main,str*@libc.so*' PMSHIM_OUTPUT=small/r.json TMPDIR="$PWD/small" ./names
	expect_status 0
	expect_one_line 'no space left on device; the figures stay in /dev/shm'
	pmshim recover "$(grep -o 'recover [0-9]*' err | cut -d' ' -f2)" -o r.json --remove
	expect_text r.json '"ending":"exit"'
	load r.json
	expect_equal 'calls' "$(cell main measured)" 1
}

test_run_collects_from_a_process_with_no_segment() {
	subject names
	capture pmshim run -s parse_body -o r.json -- bash -c 'ulimit -f 0; exec ./names >/dev/null 2>&1'
	expect_status 0
	load r.json
	expect_equal 'calls' "$(cell parse_body measured)" 1
}

test_filter_that_forbids_the_report_is_announced() {
	cat >prog.c <<-'END'
		#include "filter.h"
		int main(void) { return INSTALL_FILTER(ALLOW_CALL(SYS_exit_group), OTHERWISE(SECCOMP_RET_KILL_PROCESS)); }
	END
	$CC -o prog prog.c
	preloaded main ./prog
	expect_status 0
	expect_one_line 'its system call filter will keep it from writing a report'
	pmshim recover "$(grep -o 'recover [0-9]*' err | cut -d' ' -f2)" -o r.json --remove
	load r.json
	expect_equal 'calls' "$(cell main measured)" 1
}
