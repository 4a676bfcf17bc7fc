# shellcheck shell=bash
# Two kinds of core. The first has four counters and one for slots, and the second has two.
# shellcheck source=tests/pmu/simulate.bash
. "$TESTS/pmu/simulate.bash"

mkdir -p sysfs/devices/cpu_{core,atom}
echo 4 >sysfs/devices/cpu_core/type
echo 10 >sysfs/devices/cpu_atom/type
echo 0 | tee sysfs/devices/cpu_{core,atom}/cpus >/dev/null
HYBRID='--hybrid --sysfs sysfs'
TOP_DOWN=(LIBPFM_FORCE_PMU=adl PMSHIM_BUNDLE=topdown-level1)

test_each_kind_has_its_groups() {
	simulate "$HYBRID" 'leaf_long,migrate' leaves 16 migrating
	expect_equal 'measured' "$(cell leaf_long measured cycles) $(cell migrate measured) $(cell migrate measured cycles)" '16 4 0'
	expect_equal 'source' "$(source_of cycles)" rdpmc
	expect_cost leaf_long self instructions 111 5
	expect_cost leaf_long self cycles 333 10
}

test_counter_that_one_kind_lacks() {
	simulate "$HYBRID" leaf_long PMSHIM_EVENTS=instructions,cycles,ref-cycles leaves 3 racing
	expect_silence
	expect_cost leaf_long self ref-cycles 333 0
	pmshim report reports >table
	expect_text table 'another kind of core lacks'
}

test_others_push_a_group_onto_such_a_counter() {
	simulate "$HYBRID" leaf_long leaves 5 racing-crowded
	expect_one_line 'another kind of core lacks'
	expect_between 'measured' "$(cell leaf_long measured instructions)" 6 7
	expect_cost leaf_long self instructions 111 0
}

test_top_down_while_moving() {
	simulate "$HYBRID --counters 6" leaf_long "${TOP_DOWN[@]}" leaves 3 racing
	expect_silence
	expect_equal 'source and measured' "$(source_of slots) $(cell leaf_long measured slots)" 'rdpmc 2'
	expect_top_down
}

test_lone_group_is_calibrated_on_its_own_kind() {
	simulate "$HYBRID --deny-user-reads" leaf_long "${TOP_DOWN[@]}" leaves 1 arriving
	expect_silence
	expect_equal 'measured' "$(cell leaf_long measured slots)" 1
	expect_cost leaf_long self slots 1110 0
}

# Each half of the program is 200,000 instructions.
test_whole_thread_that_ends_on_the_other_kind() {
	simulate "$HYBRID --counters 6" leaf_long "${TOP_DOWN[@]}" leaves 2000 leaving
	expect_between 'percent covered' $((100 * $(whole slots covered) / $(whole time covered))) 40 60
	simulate "$HYBRID" leaf_long leaves 2000 leaving
	expect_between 'instructions on both kinds' "$(whole instructions total)" 400000 440000
}

# branch-misses does not exist, so the others are tried one by one.
test_moving_during_the_trials() {
	local opens event
	for opens in 2 3 5; do
		simulate "$HYBRID --migrate-at-open $opens" leaf_long PMSHIM_EVENTS=branch-misses,instructions,cycles leaves 8 migrating
		for event in instructions cycles; do
			expect_equal "calls that $event measured" "$(cell leaf_long measured $event)" 8
		done
	done
}
