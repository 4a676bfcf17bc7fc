# shellcheck shell=bash
# With the probes' cost taken out, counts are those of the plain program.
# shellcheck source=tests/pmu/simulate.bash
. "$TESTS/pmu/simulate.bash"

test_one_event() {
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=Instructions leaves 20 kinds
	expect_true_lengths
	pmshim report --raw --format csv reports | tr -d '\r' >rows.csv
	expect_between 'raw instructions' "$(cell leaf_tiny self instructions)" $((20 * 30)) $((20 * 200))
}

test_histograms() {
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=instructions PMSHIM_DETAIL=on leaves 20 kinds
	expect_true_lengths
}

test_two_events() {
	simulate '' "$ALL_KINDS" leaves 20 kinds
	expect_true_lengths
	expect_cost leaf_long self cycles 222 10
}

test_six_events() {
	simulate '--counters 6' "$ALL_KINDS" PMSHIM_EVENTS=instructions,cycles,ref-cycles,r00c0,r04c0,branches leaves 20 kinds
	expect_true_lengths
	expect_cost leaf_short self r04c0 55 25
	expect_cost leaf_tiny self branches 1 0
	expect_cost leaf_long self branches 1 0
	expect_cost parent self branches 3 5
	expect_cost grandparent total branches 11 20
}

test_other_ways_of_reading() {
	simulate --deny-user-reads "$ALL_KINDS" PMSHIM_EVENTS=instructions leaves 20 kinds
	expect_true_lengths
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=instructions PMSHIM_FENCE=on leaves 20 kinds
	expect_true_lengths
}

test_colliding_sites_tail_chains_and_loads() {
	local events
	for events in instructions instructions,cycles; do
		simulate '' "$RARE_KINDS" PMSHIM_EVENTS=$events leaves 40 rare
		expect_true_lengths_on_rare_paths
	done
}

test_callees_that_are_only_counted() {
	simulate '' 'leaf_*/count,parent,grandparent' PMSHIM_EVENTS=instructions leaves 20 kinds
	expect_cost parent self instructions 142 100
	expect_cost grandparent total instructions 294 250
}

test_keys_and_paths() {
	simulate '' "$ALL_KINDS,parent/key=[arg1]:u64,leaf_short/key=arg1:u8/items=[arg1]" PMSHIM_EVENTS=instructions leaves 20 kinds
	expect_cost parent:7 self instructions 20 150
	expect_cost grandparent total instructions 294 400
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=instructions PMSHIM_CALLGRAPH=hooked leaves 20 kinds
	expect_cost leaf_long self instructions 111 5
	expect_cost parent self instructions 20 100
	expect_cost jumper self instructions 10 100
}

test_full_paths() {
	simulate '' 'leaf_short,grandparent' PMSHIM_EVENTS=instructions PMSHIM_CALLGRAPH=full leaves 20 kinds
	expect_cost leaf_short self instructions 11 5
	expect_cost grandparent total instructions 294 400
}

test_whole_thread() {
	local total outside
	simulate '' 'leaf_*' leaves 50
	read -r total outside < <(sed -n 's/.*"whole".*"instructions":{"total":\([0-9]*\),"covered":[0-9]*,"outside":\([0-9]*\).*/\1 \2/p' reports/*)
	expect_between 'instructions in hooked calls' $((total - outside)) $((50 * 122 - 50)) $((50 * 122 + 50))
	expect_between 'instructions outside them' "$outside" $((49 * 20)) 100000
}

test_traced_calls() {
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=instructions PMSHIM_SLOWER_THAN=1h leaves 5 kinds
	expect_true_lengths
	simulate '' "$ALL_KINDS" PMSHIM_EVENTS=instructions PMSHIM_SLOWER_THAN=1h PMSHIM_DETAIL=on leaves 20 kinds
	expect_true_lengths
}
