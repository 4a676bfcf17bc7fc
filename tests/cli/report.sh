# shellcheck shell=bash
# pmshim report, on a saved sample of each format version.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

expect_refused() {
	capture pmshim report "$SAMPLE" "$1"
	expect_status 2
	expect_one_line "$1: $2"
	[ ! -s out ] || fail 'something was printed all the same'
}

test_views() {
	pmshim report --format csv "$SAMPLE" | diff - "$TESTS/golden/rows.csv"
	pmshim report --raw --format=CSV --by thread "$SAMPLE" | diff - "$TESTS/golden/rows-by-thread.csv"
	pmshim report --hooks --format csv "$SAMPLE" | diff - "$TESTS/golden/hooks.csv"
	COLUMNS=80 pmshim report "$SAMPLE" | diff - "$TESTS/golden/table.txt"
	COLUMNS=100 pmshim report "$DETAILED" | diff - "$TESTS/golden/detailed.txt"
}

test_probes_are_taken_out_of_the_sum() {
	sed 's/"self":600000,/&"self_probe":700000,"total_probe":1000,/; s/"idle_total":1000/&,"idle_probe":2000/' "$SAMPLE" >probes.json
	load probes.json
	expect_equal corrected "$(cell lookup self) $(cell lookup total) $(cell lookup idle_total)" '200000 899000 0'
	load --raw probes.json
	expect_equal raw "$(cell lookup self) $(cell lookup total) $(cell lookup idle_total)" '900000 900000 1000'
}

# Writes calibrated.json, and uncalibrated.json, from another process, in which instructions is not.
write_calibrations() {
	sed 's/"self":600000,/&"self_probe":1000,/' "$SAMPLE" >calibrated.json
	sed 's/"name":"instructions",/&"uncalibrated":true,/; s/"pid":4711/"pid":4712/; s/18446744073709551615/0/' calibrated.json >uncalibrated.json
}

# includes_probe ARGUMENT...: that column, for three events of a measured callee.
includes_probe() {
	load "$@"
	echo "$(cell lookup includes_probe) $(cell lookup includes_probe instructions) $(cell lookup includes_probe cycles)"
}

test_uncalibrated_event_in_csv() {
	write_calibrations
	expect_equal 'calibrated' "$(includes_probe calibrated.json)" '0 0 0'
	expect_equal 'uncalibrated' "$(includes_probe uncalibrated.json)" '0 1 0'
	expect_equal 'raw' "$(includes_probe --raw calibrated.json)" '1 1 1'
	expect_equal 'with no cost of probes at all' "$(includes_probe "$SAMPLE")" '1 1 1'
	load uncalibrated.json
	expect_equal 'not measured' "$(cell helper includes_probe instructions | sed 's/^/-/' | paste -sd' ')" '- -'
	load --by process calibrated.json uncalibrated.json
	expect_text rows.csv ',rank,includes_probe,'
}

test_uncalibrated_event_survives_a_merge() {
	write_calibrations
	pmshim merge -o first.json uncalibrated.json calibrated.json
	pmshim merge -o second.json calibrated.json uncalibrated.json
	pmshim merge -o again.json second.json
	pmshim merge -o neither.json calibrated.json
	expect_equal 'merged' "$(includes_probe first.json), $(includes_probe again.json), $(includes_probe neither.json)" '0 1 0, 0 1 0, 0 0 0'
}

test_uncalibrated_event_is_explained() {
	write_calibrations
	capture pmshim report uncalibrated.json
	expect_text out "instructions: the probes' own cost could not be measured, so these figures still include it; repeat"
	pmshim report calibrated.json >quiet
	pmshim report --raw uncalibrated.json >>quiet
	! grep 'could not be measured' quiet || fail 'the line is printed without cause'
	capture pmshim diff calibrated.json uncalibrated.json
	expect_one_line "instructions still includes the probes' cost in NEW"
	sed 's/"uncalibrated":true/"uncalibrated":1/' uncalibrated.json >bad
	expect_refused bad 'the report is damaged'
}

test_uncalibrated_event_in_json() {
	needs program:python3
	write_calibrations
	pmshim report --format json --sort calls uncalibrated.json >out.json
	expect_equal 'events' "$(json out.json '[event["name"] for event in it["events"] if event.get("uncalibrated")]')" "['instructions']"
	expect_equal 'a row that was only counted, and one that was measured' \
		"$(json out.json '[[sums["includes_probe"] for sums in row["events"].values()] for row in it["rows"][:2]]')" \
		'[[None, None, None], [False, True, False]]'
}

test_table_fits_any_width() {
	local width flags
	for width in 20 33 47 60 80 100 133; do
		for flags in --raw --by=thread --hooks; do
			COLUMNS=$width pmshim report $flags "$SAMPLE" >table
			COLUMNS=$width pmshim report $flags "$DETAILED" >>table
			expect_between "the widest line with $flags" "$(LC_ALL=C.UTF-8 wc -L <table)" 1 $width
			! grep -q $'\e' table || fail 'an escape sequence got through'
		done
	done
}

test_reports_add_up() {
	mkdir both
	cp "$SAMPLE" both/one.json
	sed 's/18446744073709551615/0/; s/"pid":4711/"pid":4712/' "$SAMPLE" | gzip >both/two.json.gz
	echo 'not a report' >both/notes.txt
	load both
	expect_equal 'calls and self' "$(cell lookup calls) $(cell lookup self)" '600 1800000'
	capture pmshim report --format csv both/one.json both/../both/one.json
	expect_one_line 'counted once'
	diff out "$TESTS/golden/rows.csv"
}

test_saved_another_way() {
	{ printf '\xef\xbb\xbf'; sed 's/$/\r/; s/"pid":/"later":[{"x":1.5}], "pid" : /' "$SAMPLE"; } >saved.json
	pmshim report --format csv saved.json | diff - "$TESTS/golden/rows.csv"
}

test_fields_in_any_order() {
	needs program:python3
	json "$DETAILED" 'json.dumps(it, sort_keys=True, indent=1)' >sorted.json
	json "$DETAILED" 'json.dumps(dict(reversed(it.items())))' >reversed.json
	COLUMNS=100 pmshim report sorted.json | diff - "$TESTS/golden/detailed.txt"
	COLUMNS=100 pmshim report reversed.json | diff - "$TESTS/golden/detailed.txt"
}

test_bad_files() {
	expect_refused missing.json 'No such file'
	mkdir nothing
	expect_refused nothing 'the directory holds no'
	: >bad
	expect_refused bad 'the file is empty'
	expect_refused "$LIBRARY" 'it is not a pmshim report'
	echo '{"format": "other"}' >bad
	expect_refused bad 'it is JSON, but not a pmshim report'
	sed 's/"version":1/"version":2/' "$SAMPLE" >bad
	expect_refused bad 'it has format version 2'
	cat "$SAMPLE" "$SAMPLE" >bad
	expect_refused bad 'more follows'
	gzip <"$SAMPLE" | head -c -6 >bad
	expect_refused bad 'the file is cut short'
	printf '{"a":%s' "$(printf '[%.0s' {1..100})" >bad
	expect_refused bad 'it is nested'
}

test_limits_are_quick() {
	{ echo '{"a":['; head -c 70000000 /dev/zero | tr '\0' ' '; } | gzip -1 >bad
	expect_refused bad 'it unpacks to over 200 times its size'
	echo '{' >bad
	truncate -s 65G bad
	expect_refused bad 'it holds more than 64 GiB'
	{ printf '{"a":"'; head -c 3000000 /dev/zero | tr '\0' x; } >bad
	expect_refused bad 'it has a text of over 2 MiB'
	{ cat "$SAMPLE"; head -c 9000000 /dev/zero | tr '\0' ' '; } | tee padded.json | gzip >padded.json.gz
	pmshim report --format csv padded.json | diff - "$TESTS/golden/rows.csv"
	pmshim report --format csv padded.json.gz | diff - "$TESTS/golden/rows.csv"
}

test_damaged_fields() {
	local edit
	for edit in 's/"hook":1,/"hook":99,/' 's/"calls":200/"calls":-1/' 's/"calls":200/"calls":"200"/' \
		's/"module":0/"module":9/' 's/"threads"/"treads"/' 's/"measured":200,//' 's/"calls":200/"calls":2e2/' \
		's/"calls":200/"calls":18446744073709551616/' 's/"self":600000/"self":18446744073709551615/'; do
		sed "$edit" "$SAMPLE" >bad
		expect_refused bad 'the report is damaged'
	done
}

test_every_truncation() {
	local size
	for ((size = 1; size < $(wc -c <"$SAMPLE") - 1; size += 37)); do
		head -c $size "$SAMPLE" >bad
		expect_refused bad 'the file is cut short'
	done
}

test_usage() {
	local words
	for words in '' 'repot' 'report' 'report --format xml x' 'report --by' 'report --fast x' \
		'report --limit 0 x' 'diff x' 'merge x' 'merge -o x' 'export -o x y' 'export --format svg -o x y'; do
		# shellcheck disable=SC2086
		capture pmshim $words
		expect_status 2
	done
	for words in --help 'run --help' {report,diff,merge,export}' --help'; do
		# shellcheck disable=SC2086
		capture pmshim $words
		expect_status 0
		expect_text out 'Example: pmshim '
	done
	capture sh -c "pmshim report '$SAMPLE' >/dev/full"
	expect_status 2
}
