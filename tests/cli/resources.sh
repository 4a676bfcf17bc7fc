# shellcheck shell=bash
# What the library takes, and what happens when something runs out.

test_a_thousand_live_threads() {
	local plain
	subject threads
	plain=$(./threads live 1000)
	profile 'work_*' ./threads live 1000
	expect_equal 'calls and measured' "$(sum_of 'work_.' calls) $(sum_of 'work_.' measured)" '10000 10000'
	expect_between 'KiB for each thread' $((($(cat out) - plain) / 1000)) 0 64
}

test_churn_leaves_no_growth() {
	local few
	subject threads
	profile 'work_*' ./threads churn 1000
	few=$(cat out)
	profile 'work_*' ./threads churn 100000
	expect_equal 'calls and measured' "$(sum_of 'work_.' calls) $(sum_of 'work_.' measured)" '1000000 1000000'
	# Which pages of the libraries are mapped varies by this much. A leak of 6 bytes a thread is more.
	expect_between 'KiB after 100 times the threads' "$(cat out)" 0 $((few + 2048))
	pmshim report --by thread reports >table
	grep -qE '^renamed \(pid [0-9]+, 998[0-9]{2} exited threads\)' table || fail 'exited threads are not folded by name'
}

test_calls_leave_no_growth() {
	local few
	subject threads
	profile 'work_*' ./threads calls 10
	few=$(cat out)
	profile 'work_*' ./threads calls 1000000
	expect_equal 'calls' "$(sum_of 'work_.' calls)" 10000000
	expect_between 'KiB after ten million calls' "$(cat out)" 0 $((few + 2048))
}

test_stack_use() {
	local first later events
	subject stack_use -Wl,-z,now
	# Under the simulator, the first call also has a filter to try and counters to open.
	for events in time page-faults,instructions; do
		[ $events = time ] || { needs simulator && UNDER=pmu-sim; }
		profile work PMSHIM_EVENTS=$events ./stack_use
		read -r first later <out
		expect_between "bytes in the first call, with $events" "$first" 100 1536
		expect_between "bytes in a later call, with $events" "$later" 100 768
	done
}

test_out_of_address_space() {
	subject scarce
	profile work ./scarce memory
	expect_one_line 'memory: some calls are counted but not measured'
	expect_equal 'calls and total' "$(cell work calls) $(cell work total)" '10 '
	pmshim report reports >table
	expect_text table 'there is no room'
}

test_little_address_space_from_the_start() {
	local limit hooked=0
	subject names
	# From the least in which the loader can map everything.
	for ((limit = 5000; limit < 12000; limit += 100)); do
		preloaded '*' bash -c "ulimit -v $limit; exec ./names"
		((status == 0 || status == 127)) || fail "status $status under ulimit -v $limit"
		! grep -qs '"calls":' reports/* || hooked=$((hooked + 1))
	done
	((hooked > 0)) || fail 'no limit was large enough'
}

test_descriptors_stay_the_programs() {
	local plain
	needs software-events
	subject scarce
	plain=$(./scarce descriptors)
	profile work PMSHIM_EVENTS=page-faults ./scarce descriptors
	expect_between 'descriptors left of 64' "$(cat out)" $((plain - 8)) "$plain"
	expect_one_line 'some threads have time alone'
	expect_equal 'calls that were timed' "$(cell work measured)" 100
	expect_between 'calls with page faults read' "$(cell work measured page-faults)" 1 8
}

test_out_of_call_sites() {
	subject scarce
	profile work ./scarce sites
	expect_one_line 'call sites'
	expect_equal 'calls' "$(cell work calls)" 70000
	expect_between 'measured' "$(cell work measured)" 60000 65535
}

test_past_the_greatest_depth() {
	subject scarce -fno-optimize-sibling-calls
	profile work ./scarce depth
	expect_one_line 'recursion'
	expect_equal 'calls, measured and outer' "$(cell work calls) $(cell work measured) $(cell work outer)" '5000 4096 1'
}
