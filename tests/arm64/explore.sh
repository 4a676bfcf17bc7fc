# shellcheck shell=bash
# pmshim explore on arm64, where return addresses are signed and the hooks read counters.

test_stacks_pass_signatures_and_thunks() {
	subject split -mbranch-protection=standard
	capture on_target pmshim explore -o r.json -- ./split 25
	expect_status 0
	load r.json
	all=$(sum_of '.*' self samples)
	expect_between 'the share of heavy' $((100 * $(cell heavy self samples) / all)) 35 65
	expect_between 'the total of the outermost function' $((100 * $(cell work total samples) / all)) 90 100
	expect_between 'a caller of a leaf' "$(cell many_calls total samples)" "$(cell tiny self samples)" "$all"
	! grep 'cut short' err || fail 'stacks are incomplete'
	expect_between 'calls with counts' "$(cell heavy measured instructions)" 1 25
}
