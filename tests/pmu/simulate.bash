# shellcheck shell=bash
# shellcheck source=tests/pmu/counts.bash
. "$TESTS/pmu/counts.bash"
needs simulator

# simulate FLAGS SYMBOLS [VARIABLE=VALUE...] COMMAND...
simulate() {
	UNDER="pmu-sim --statistics statistics $1" profile "${@:2}"
	expect_equal 'rdpmc that would have faulted' "$(statistic bad_rdpmc)" 0
}

statistic() {
	awk -v name="$1" '$1 == name { print $2 }' statistics
}

# After topdown-level1 on leaf_long.
expect_top_down() {
	pmshim report reports >table
	grep -qE '^leaf_long .* 40(\.0)? +10(\.0)? +20(\.0)? +30(\.0)?$' table || fail "the shares are wrong: $(cat table)"
}

# whole EVENT FIELD: of the last thread that has such a total, or nothing.
whole() {
	sed -n "s/.*\"whole\":.*\"$1\":{[^}]*\"$2\":\([0-9]*\).*/\1/p" reports/* | tail -n 1
}
