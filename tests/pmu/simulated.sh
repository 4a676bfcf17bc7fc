# shellcheck shell=bash
# The counter path of the shipped library, on the simulated PMU.
# shellcheck source=tests/pmu/simulate.bash
. "$TESTS/pmu/simulate.bash"

test_leaves_differ_exactly() {
	simulate '' 'leaf_*,parent' leaves 10
	expect_equal 'source and measured' "$(source_of instructions) $(cell leaf_long measured cycles)" 'rdpmc 10'
	expect_leaves_differ_by instructions 100
	expect_leaves_differ_by cycles 200
	expect_equal 'total of the parent' "$(cell parent total instructions)" "$(sum_of '.*' self instructions)"
}

test_indexes_move_and_counters_wrap() {
	# About one call in three escapes the churn.
	simulate '--churn 150' 'leaf_*' leaves 120
	expect_between 'wraps' "$(statistic wraps)" 50 100000
	expect_leaves_differ_by instructions 100
	expect_leaves_differ_by cycles 200
	expect_equal 'calls that were timed' "$(cell leaf_long measured)" 120
	expect_between 'calls whose readings were not disturbed' "$(cell leaf_long measured instructions)" 10 119
}

test_off_the_pmu_is_not_measured() {
	simulate '' 'leaf_*,interrupted' leaves 5 interrupted
	expect_equal 'a call during which it was off' \
		"$(cell interrupted calls cycles) $(cell interrupted measured cycles) $(cell interrupted total cycles)" '5 0 '
	expect_equal 'the same call, by the clock' "$(cell interrupted measured)" 5
	expect_equal 'a call while it stays off' "$(cell leaf_long calls) $(cell leaf_long measured cycles)" '6 5'
	expect_leaves_differ_by instructions 100
}

test_no_system_call_around_a_call() {
	local few reads
	simulate '' 'leaf_*,parent' leaves 2
	few=$(statistic system_calls) reads=$(statistic rdpmc)
	simulate '' 'leaf_*,parent' leaves 12
	expect_equal 'system calls and reads' "$(statistic system_calls) $(statistic reads)" "$few 0"
	expect_equal 'more rdpmc' $(($(statistic rdpmc) - reads)) $((10 * 3 * 4))
}

test_threads_and_children() {
	simulate '--churn 2000' 'leaf_*' leaves 5 threads
	expect_equal 'calls in threads' "$(cell leaf_long calls)" 15
	expect_leaves_differ_by instructions 100
	simulate '' 'leaf_*' leaves 5 fork
	expect_equal 'measured in two processes' "$(count_reports) $(cell leaf_long measured cycles)" '2 10'
	expect_leaves_differ_by instructions 100
}

test_thread_caught_in_a_context_switch() {
	simulate '' 'leaf_*' leaves 5 half-off
	expect_equal 'measured' "$(cell leaf_long measured cycles)" 5
	expect_equal "the thread's cycles" "$(whole cycles total)" ''
}

test_trapped_reads() {
	simulate '--trap 2000' 'leaf_*' leaves 5
	expect_silence
	expect_cost leaf_long self instructions 111 0
	pmshim report reports | tr -s ' \n' ' ' >table
	grep -qE 'read with rdpmc: each read takes 2[0-9]{3} ns.*PMSHIM_SAMPLE' table || fail "the trap is not told of: $(cat table)"
	simulate '' 'leaf_*' leaves 1
	! grep -q 'read takes' reports/* || fail 'a read of 10 ns is said to be trapped'
}

# Once for all the trials, and once for the thread.
test_the_pmu_is_set_up_twice() {
	simulate '' leaf_long PMSHIM_EVENTS=r00c0,r01c0,r02c0,r03c0,r04c0 leaves 1
	expect_equal 'opens with no other event open' "$(statistic first_opens)" 2
}

test_user_reads_denied() {
	simulate --deny-user-reads 'leaf_*' leaves 5
	expect_equal 'source and rdpmc' "$(source_of cycles) $(statistic rdpmc)" 'read 0'
	expect_leaves_differ_by instructions 100
	pmshim report reports >table
	expect_text table 'read with a system call: user-space reads are off'
}

test_user_reads_withdrawn() {
	local mode
	for mode in withdrawn withdrawn-handled; do
		UNDER=pmu-sim profile 'leaf_*' leaves 5 $mode
		expect_one_line 'user-space reads have been switched off'
		expect_equal 'calls' "$(cell leaf_long calls)" 10
		expect_between 'measured' "$(cell leaf_long measured cycles)" 9 10
	done
}

test_counter_widths() {
	local width
	for width in 32 64; do
		simulate "--width $width --churn 400" 'leaf_*' leaves 10
		expect_leaves_differ_by instructions 100
	done
}

test_page_names_no_counter() {
	simulate --hide-indexes 'leaf_*' leaves 5
	expect_equal 'source and measured' "$(source_of cycles) $(cell leaf_long measured cycles)" 'read 5'
}

test_out_of_locked_memory() {
	UNDER="pmu-sim --pages 2" profile 'leaf_*' leaves 3 threads
	expect_one_line 'locked memory'
	expect_equal 'measured' "$(cell leaf_long measured cycles)" 9
}

test_event_that_does_not_exist() {
	simulate '' 'leaf_*' PMSHIM_EVENTS=branch-misses,instructions,cycles leaves 3
	expect_one_line 'branch-misses: not counted: this machine has no PMU, or none with this event'
	expect_no_row leaf_long branch-misses
	expect_leaves_differ_by cycles 200
}

test_time_alone_and_why() {
	local error reason
	while read -r error reason; do
		simulate "--fail $error" 'leaf_*' leaves 3
		expect_silence
		expect_equal 'measured' "$(cell leaf_long measured)" 3
		expect_no_row leaf_long cycles
		pmshim report reports >table
		expect_text table "instructions, cycles: not supported: $reason"
		expect_text table "'pmshim run --valgrind' counts"
		! grep -q IPC table || fail 'there is a column for a metric of absent events'
	done <<-END
		2 this machine has no PMU
		13 kernel.perf_event_paranoid forbids
		1 a container or system call filter
		16 another program has the PMU
		38 a container or system call filter
		24 no descriptor is free
		22 the PMU cannot count it
		95 the PMU cannot count it
		6 the PMU cannot count it
		19 this machine has no PMU
		7 the kernel is too old
		28 the kernel has no room
	END
}

test_example_per_packet() {
	local name packets
	simulate '' '*_node_fn/items=ret' "$BUILT/examples/graph" 8 2 16
	expect_equal 'source and reads' "$(source_of instructions) $(source_of cycles) $(statistic reads)" 'rdpmc rdpmc 0'
	pmshim report reports >table
	expect_equal 'nodes' "$(wc -l <out)" 5
	while read -r name _ _ packets _; do
		expect_equal "packets of $name" "$(cell "$name" items cycles)" "$packets"
		expect_between "instructions a packet in $name" $(($(cell "$name" self instructions) / packets)) 5 200
		expect_between "cycles a packet in $name" $(($(cell "$name" self cycles) / packets)) 10 400
		grep -qE "^$name .*( +[0-9.]+k?){4} +0\.50\$" table || fail "no costs and IPC for $name: $(cat table)"
	done <out
}
