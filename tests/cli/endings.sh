# shellcheck shell=bash
# However the program ends, it ends as it would have, and leaves a whole report.

expect_ending() {
	local plain
	capture ./endings "$1"
	plain=$status
	preloaded 'work,end,doze' ./endings "$1"
	expect_equal "status after $1" "$status" "$plain"
	expect_equal "files after $1" "$(count_reports)" 1
	load reports
	expect_equal "work, end and doze after $1" \
		"$(cell work measured) $(cell end measured) $(cell end open) $(cell doze measured) $(cell doze open)" \
		'10 1 0 0 1'
}

test_exits() {
	local how
	subject endings
	for how in exit _exit quick_exit exit_group exec daemon no-descriptors; do
		expect_ending $how
	done
}

test_a_hook_on_exit_loses_no_other_thread() {
	local how
	subject endings
	for how in exit _exit; do
		preloaded 'doze,_exit' ./endings $how
		load reports
		expect_equal "calls of _exit after $how" "$(cell _exit calls)" 1
		expect_between "ns so far in the other thread's call after $how" "$(cell doze open_self)" 1 300000000000
	done
}

test_signals() {
	local how
	subject endings
	for how in abort abort-handled segv segv-once overflow trap sigint sigterm-suspended sigpipe; do
		expect_ending $how
		((status > 128)) || fail "$how did not kill"
	done
	pmshim report reports >table
	expect_text table 'until signal 13'
}

test_failed_exec_closes_no_call() {
	subject endings
	expect_ending failed-exec
	expect_between 'ns in the call that then slept for 50 ms' "$(cell end total)" 50000000 300000000000
}

test_sigterm_from_outside() {
	local pid
	mkdir reports
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS=main PMSHIM_OUTPUT=reports "$BUILT/examples/graph" 2000000000 &
	pid=$!
	until [ "$(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | wc -l)" = 3 ]; do sleep 0.01; done
	kill -TERM $pid
	capture wait $pid
	expect_status 143
	load reports
	expect_equal 'calls' "$(cell main calls)" 1
}

test_flush_at_exit_is_counted() {
	subject names
	profile 'write@libc.so*' ./names
	expect_equal 'the one write, which exit() makes' "$(cell write calls)" 1
}
