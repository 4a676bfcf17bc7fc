# shellcheck shell=bash
# pmshim attach on arm64, and under Yama, which Debian's kernel has.
# shellcheck source=tests/cli/shake.bash
. "$TESTS/cli/shake.bash"

test_a_busy_program_survives() {
	build_shaker
	# shellcheck disable=SC2016
	on_target sh -ec 'echo 1 >/proc/sys/kernel/yama/ptrace_scope
		trap "echo 0 >/proc/sys/kernel/yama/ptrace_scope" EXIT
		for role in e n f; do ./shaker $role 1 0 0; done
		SHAKEN_NAPS=1 ./shaker ecafsrnw 1 2 1'
}

test_yama() {
	subject server
	subject as_nobody
	chmod 777 .
	cat >steps <<-'END'
		echo 1 >/proc/sys/kernel/yama/ptrace_scope
		trap 'echo 0 >/proc/sys/kernel/yama/ptrace_scope; rm /tmp/orders /tmp/answers' EXIT
		mkfifo /tmp/orders /tmp/answers
		serve() {
			./as_nobody env "$@" ./server </tmp/orders >/tmp/answers &
			exec 7>/tmp/orders 8</tmp/answers
			order rest
		}
		order() { echo "$*" >&7 && read -r _ <&8; }
		finish() { exec 7>&- 8<&- && wait; }

		serve
		./as_nobody pmshim attach $! -s work 2>&1 || echo "status $?"
		pmshim attach $! --keep -q -s work -o /dev/null
		order call 5
		pmshim ctl $! snapshot -o root.json
		finish

		serve LD_PRELOAD="$1" PMSHIM_SYMBOLS=keyed PMSHIM_OUTPUT=/dev/null PMSHIM_ALLOW_ATTACH=on
		./as_nobody pmshim ctl $! hook work
		order call 7
		pmshim ctl $! snapshot -o allowed.json
		finish
	END
	capture on_target sh -e steps "$LIBRARY"
	expect_status 0
	expect_text out "Yama's ptrace_scope is 1"
	expect_text out 'status 125'
	load root.json
	expect_equal 'calls with counters, for root' "$(cell work measured instructions)" 5
	load allowed.json
	expect_equal 'calls, where it is allowed' "$(cell work calls)" 7
}
