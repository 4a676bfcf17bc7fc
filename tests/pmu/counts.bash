# shellcheck shell=bash
# What holds of tests/pmu/leaves.c on any PMU.

# per_call CALLEE EVENT [COLUMN]: fails unless every measured call cost the same.
per_call() {
	local measured sum
	measured=$(cell "$1" measured "$2")
	sum=$(cell "$1" "${3:-self}" "$2")
	((measured > 0 && sum % measured == 0)) || fail "$1: $sum $2 in $measured calls is no whole number"
	echo $((sum / measured))
}

# expect_leaves_differ_by EVENT AMOUNT
expect_leaves_differ_by() {
	local long short
	long=$(per_call leaf_long "$1")
	short=$(per_call leaf_short "$1")
	expect_equal "difference in $1" $((long - short)) "$2"
}

# How an event was read, by the first report.
source_of() {
	sed -n "s/^{\"name\":\"$1\".*\"source\":\"\([a-z_]*\)\".*/\1/p" reports/*.json | head -n 1
}

# expect_cost CALLEE COLUMN EVENT AMOUNT TOLERANCE: for each measured call, in tenths.
expect_cost() {
	local measured
	measured=$(cell "$1" measured "$3")
	((measured > 0)) || fail "$1: $3 was never measured"
	expect_between "tenths of $3 in $2 of $1" $((10 * $(cell "$1" "$2" "$3") / measured)) $((10 * $4 - $5)) $((10 * $4 + $5))
}

# After `leaves 20 kinds` with every function hooked.
expect_true_lengths() {
	expect_cost leaf_tiny self instructions 1 5
	expect_cost leaf_short self instructions 11 5
	expect_cost leaf_long self instructions 111 5
	expect_cost leaf_long total instructions 111 5
	expect_cost parent self instructions 20 100
	expect_cost jumper self instructions 10 50
	expect_cost grandparent self instructions 30 150
	expect_cost grandparent total instructions 294 300
}

ALL_KINDS='leaf_*,parent,jumper,grandparent'

RARE_KINDS='leaf_*,*_twin,*jumper,rare,leaf_short/key=[[arg1]]:u64'

# After `leaves 40 rare` with those hooks. Each first call takes a slower path, and may be a little off.
expect_true_lengths_on_rare_paths() {
	local name
	for name in near_twin far_twin far_jumper mid_jumper jumper; do
		expect_cost $name self instructions 10 15
	done
	expect_cost leaf_short:7 self instructions 11 5
	expect_cost rare self instructions 20 40
	expect_cost rare total instructions 194 60
}
