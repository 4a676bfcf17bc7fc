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
