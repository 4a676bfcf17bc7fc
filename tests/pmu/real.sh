# shellcheck shell=bash
# The same path on this machine's own kernel: its PMU if it has one, and its software events.
# shellcheck source=tests/pmu/counts.bash
. "$TESTS/pmu/counts.bash"

# An interrupt adds an instruction or so to the count of some CPUs, hence the tolerance.
expect_leaves_differ_by_about_100() {
	local long short
	long=$((100 * $(cell leaf_long self instructions) / $(cell leaf_long measured instructions)))
	short=$((100 * $(cell leaf_short self instructions) / $(cell leaf_short measured instructions)))
	expect_between 'hundredths of an instruction between the leaves' $((long - short)) 9500 10500
}

test_hardware_leaves() {
	needs pmu
	profile 'leaf_*' leaves 100000
	expect_between 'measured' "$(cell leaf_long measured instructions)" 1000 100000
	expect_leaves_differ_by_about_100
	expect_between 'cycles' "$(cell leaf_long self cycles)" 100000 1000000000000
}

test_hardware_threads_and_children() {
	local mode
	needs pmu
	for mode in threads fork; do
		profile 'leaf_*' leaves 50000 $mode
		expect_leaves_differ_by_about_100
	done
}

test_page_faults() {
	needs software-events
	subject kernel_work -Wl,-z,now
	profile 'touch,both' PMSHIM_EVENTS='Page-Faults, PERF_COUNT_SW_PAGE_FAULTS_MIN' ./kernel_work
	expect_equal 'source' "$(source_of page-faults)" read
	expect_equal 'page faults' "$(cell touch total page-faults)" 150
	expect_equal "the same by libpfm4's name" "$(cell touch total PERF_COUNT_SW_PAGE_FAULTS_MIN)" \
		"$(cell touch total page-faults)"
	expect_between "the caller's own" "$(cell both self page-faults)" 0 5
}

test_context_switches() {
	subject kernel_work
	profile nap PMSHIM_EVENTS=context-switches ./kernel_work
	expect_between 'switches' "$(cell nap total context-switches)" 3 1000
	expect_silence
}

test_time_is_in_nanoseconds() {
	local before elapsed
	subject kernel_work
	before=$(date +%s%N)
	profile 'nap,both' ./kernel_work
	elapsed=$(($(date +%s%N) - before))
	expect_between 'three sleeps of 20 ms' "$(cell nap total)" 59900000 $elapsed
	expect_between "their caller's total" "$(cell both total)" $(($(cell both self) + $(cell nap total) - 1000)) $elapsed
}
