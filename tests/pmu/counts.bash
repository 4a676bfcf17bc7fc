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
