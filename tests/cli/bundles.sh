# shellcheck shell=bash
# Bundles: the built-in ones, the user's files, and what a mistake in one gets.

test_codes_agree_with_the_vendors() {
	needs arch:x86_64
	unit-bundles >compared
	expect_between 'codes compared' "$(cat compared)" 500 5000
}
