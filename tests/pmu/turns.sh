# shellcheck shell=bash
# More events than counters, counters that others hold, and top-down.
# shellcheck source=tests/pmu/simulate.bash
. "$TESTS/pmu/simulate.bash"

EIGHT=r00c0,r01c0,r02c0,r03c0,r04c0,r05c0,r06c0,r07c0

expect_each_of_eight() {
	local event weight=0
	for event in ${EIGHT//,/ }; do
		expect_cost leaf_long self "$event" $((111 * ++weight)) $((5 * weight))
		expect_between "calls that $event measured" "$(cell leaf_long measured "$event")" 5 $(($1 * 3 / 4))
	done
	expect_equal 'calls that were timed' "$(cell leaf_long measured)" "$1"
}

test_eight_events_on_four_counters() {
	simulate '--turn 9000' leaf_long PMSHIM_EVENTS=$EIGHT leaves 160
	expect_silence
	expect_each_of_eight 160
}

# expect_exact_in_rotation EVENTS INSTRUCTIONS CALLS: the groups of that many events rotate after so
# many instructions. The leaf is exact in every event, and nothing is warned of.
expect_exact_in_rotation() {
	local event weight=0 events
	events=$(printf 'r%02xc0\n' $(seq 0 $(($1 - 1))) | paste -sd,)
	simulate "--turn $2" leaf_long PMSHIM_EVENTS="$events" leaves "$3"
	expect_silence
	for event in ${events//,/ }; do
		expect_cost leaf_long self "$event" $((111 * ++weight)) 0
	done
}

test_exact_when_groups_rotate_every_7000_instructions() {
	expect_exact_in_rotation 8 7000 100
}

test_exact_when_groups_rotate_every_30000_instructions() {
	expect_exact_in_rotation 8 30000 250
}

# A group leaves the PMU before its calibration is done, and stays away for seven turns.
test_calibration_outlasts_a_turn() {
	expect_exact_in_rotation 32 20000 1000
}

# A turn of 1 ms holds 333 reads of 3 us. A stepped thread takes a fifth of a real one's samples.
test_calibration_with_trapped_reads() {
	simulate '--turn 10000000 --turn-reads 66' leaf_long PMSHIM_EVENTS=$EIGHT leaves 40
	expect_silence
	expect_cost leaf_long self r00c0 111 0
	expect_cost leaf_long self r07c0 888 0
}

test_turns_by_system_reads() {
	simulate '--turn 12000 --deny-user-reads' leaf_long PMSHIM_EVENTS=$EIGHT leaves 40
	expect_each_of_eight 40
}

test_a_long_call_loses_only_the_events_that_left() {
	simulate '--turn 9000' 'long_call,leaf_long' PMSHIM_EVENTS=$EIGHT leaves 30 stalling
	expect_equal 'measured' "$(cell long_call measured) $(cell long_call measured r00c0) $(cell long_call self r07c0)" '2 0 '
}

test_group_that_never_runs_is_split() {
	simulate '--held 1 --turn 9000' leaf_long PMSHIM_EVENTS=r00c0,r01c0,r02c0,r03c0 leaves 80
	expect_cost leaf_long self r00c0 111 5
	expect_cost leaf_long self r03c0 444 20
}

test_every_counter_is_held() {
	simulate '--held 4' leaf_long leaves 5
	expect_equal 'measured' "$(cell leaf_long measured) $(cell leaf_long measured cycles) $(cell leaf_long self cycles)" '5 0 '
	pmshim report reports >table
	expect_text table 'kernel.nmi_watchdog=0'
}

test_top_down_from_ordinary_counters() {
	simulate '--counters 8' leaf_long LIBPFM_FORCE_PMU=icx PMSHIM_BUNDLE=topdown-level1 leaves 10
	expect_top_down
}

test_top_down_without_the_counter_of_slots() {
	simulate --no-slots leaf_long LIBPFM_FORCE_PMU=icx PMSHIM_BUNDLE=topdown-level1 leaves 10
	expect_silence
	expect_top_down
}

# Since the registers were zeroed, a fifth of the slots retired. In the second call, a tenth did.
test_top_down_from_the_metrics_register() {
	local slots
	simulate '' 'leaf_long,stalled_call' PMSHIM_EVENTS='{r400,r8000,r8300,r8700}' leaves 5 stalling
	expect_equal 'short calls' "$(cell leaf_long measured r8000) $(cell leaf_long self r8000)" '0 '
	slots=$(cell stalled_call self r400)
	expect_between 'slots' "$slots" 1200000 1220000
	expect_between 'retiring, in thousandths' $((1000 * $(cell stalled_call self r8000) / slots)) 90 110
	expect_between 'back end' $((1000 * $(cell stalled_call self r8300) / slots)) 590 610
	expect_between 'memory' $((1000 * $(cell stalled_call self r8700) / slots)) 490 510
	grep -q '"whole":.*"r8000":{"total":[1-9]' reports/* || fail 'the whole thread has no shares'
}

test_software_events_without_perf() {
	subject kernel_work -Wl,-z,now
	simulate '--fail 13 --fail-software' 'touch,nap' PMSHIM_EVENTS=context-switches,page-faults,task-clock ./kernel_work
	expect_equal 'source and page faults' "$(source_of page-faults) $(cell touch total page-faults)" 'getrusage 150'
	expect_between 'switches' "$(cell nap total context-switches)" 3 1000
	expect_between 'CPU time of three sleeps of 20 ms' "$(cell nap total task-clock)" 0 20000000
}
