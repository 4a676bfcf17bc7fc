# shellcheck shell=bash
# What worked with a release keeps working. The results in its directory were printed by the release
# itself, and are never written again.

RELEASE=$TESTS/golden/release-0.1.0

# Later releases may only append columns.
test_saved_reports_give_the_same_figures() {
	local file arguments
	while read -r file arguments; do
		# shellcheck disable=SC2086
		env -C "$RELEASE" pmshim $arguments 2>/dev/null | tr -d '\r' >now
		tr -d '\r' <"$RELEASE/$file" >released
		expect_equal "lines of $file" "$(wc -l <now)" "$(wc -l <released)"
		awk 'NR == FNR { old[FNR] = $0; next } $0 != old[FNR] && index($0, old[FNR] ",") != 1 { print old[FNR]; print; exit 1 }' released now >&2 ||
			fail "$file has changed"
	done <"$RELEASE/commands"
}

test_a_script_and_its_bundle_file_give_the_same_results() {
	needs software-events program:python3
	cp "$BUILT/examples/graph" .
	LIBRARY=$LIBRARY "$RELEASE/script" >now
	diff "$RELEASE/script.out" now >&2 || fail "the script's output has changed"
}

test_no_name_is_lost() {
	local lost
	LIBRARY=$LIBRARY "$RELEASE/names" >now
	lost=$(comm -23 "$RELEASE/names.out" now)
	[ -z "$lost" ] || fail "these are gone: $lost"
}
