# shellcheck shell=bash
# pmshim report: grouping, metrics, paths, distributions, sampling and findings.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

order() {
	pmshim report --format csv "$@" "$DETAILED" | awk -F, '$3 == "time" { print $1 }' | paste -sd' '
}

test_sort_filter_and_limit() {
	expect_equal 'by self' "$(order)" 'lookup classify dispatch hash'
	expect_equal 'by total' "$(order --sort total --limit 2)" 'dispatch lookup'
	expect_equal 'by name' "$(order --sort NAME)" 'classify dispatch hash lookup'
	expect_equal 'by the rest' "$(for key in calls items instructions retiring p99; do order --sort $key --limit 1; done | paste -sd' ')" \
		'hash classify classify hash lookup'
	expect_equal 'filters' "$(order --filter ass) $(order --filter '*h')" 'classify dispatch hash'
	pmshim report --filter hash "$DETAILED" >table
	expect_row table 'hash 3,000 ?5.00 us 0.1'
	for key in cycles nonsense; do
		capture pmshim report --sort $key "$DETAILED"
		expect_status 2
		expect_one_line 'no such figure'
	done
}

test_every_grouping_in_every_format() {
	local by
	needs program:python3
	as_rank 0 >0.json
	as_rank 1 >1.json
	for by in callee:4 module:2 thread:10 process:8 rank:8; do
		load --by "${by%:*}" .
		expect_equal "calls and self by $by" "$(sum_of '.*' calls) $(sum_of '.*' self)" '12400 8884000'
		pmshim report --by "${by%:*}" --format json . >out
		expect_equal "JSON by $by" "$(json out 'len(it["rows"]), sum(r["calls"] for r in it["rows"])')" "(${by#*:}, 12400)"
		pmshim report --by "${by%:*}" --format markdown . >out
		expect_equal "Markdown by $by" "$(awk '/^\| (callee|module) .*\| self \| % / { on = 1 } !NF { on = 0 } on && /^\| [a-z.]+ \|( [a-z.]+ \|)? [0-9]/' out | wc -l)" "${by#*:}"
	done
}

# l3-miss saw half the calls of lookup and a quarter of its items: one for each item, not a half.
test_metrics() {
	needs program:python3
	pmshim report --format json "$DETAILED" >out
	expect_equal 'lookup' "$(json out '[m["value"] for m in it["rows"][0]["metrics"]]')" '[1, None, 15, 5, 5, 75]'
	expect_equal 'without items' "$(json out 'it["rows"][2]["metrics"][0]')" "{'name': 'L3 miss', 'unit': '/call', 'value': 0.01}"
	sed 's|L3-MISS / items|max(0, time / (items - items))|; s|slots-retired / slots"|unknown"|' "$DETAILED" >odd.json
	pmshim report --format json odd.json >out
	expect_equal 'no value' "$(json out '[m["value"] for m in it["rows"][0]["metrics"]][:3]')" '[None, None, None]'
	pmshim report odd.json >table
	expect_text table "Retiring: '100 * unknown' is not a formula"
}

# One path of hash is below zero once corrected, and the other makes up for it.
test_paths_add_up() {
	local column event flat
	for event in time instructions; do
		for column in calls measured self total; do
			load "$DETAILED"
			flat="$(sum_of hash $column $event) $(sum_of '.*' $column $event)"
			load --tree "$DETAILED"
			expect_equal "$column of $event" "$(sum_of hash $column $event) $(sum_of '.*' $column $event)" "$flat"
		done
	done
	expect_text rows.csv 'dispatch;run_chain;run_node;classify;hash'
}

test_callers_and_callees() {
	pmshim report --callers hash "$DETAILED" >table
	expect_row table 'classify 2,000 ?5.00 us'
	expect_row table 'dispatch 1,000 ?0 ns'
	pmshim report --callees dispatch "$DETAILED" >table
	expect_row table 'run_chain 1.00 ms 22.6'
	load --callees dispatch "$DETAILED"
	expect_equal 'hooked callees' "$(cell lookup calls) $(cell classify calls) $(cell hash calls)" '1100 1000 1000'
	capture pmshim report --callers absent "$DETAILED"
	expect_status 2
	expect_one_line 'no such function'
	capture pmshim report --tree "$SAMPLE"
	expect_status 2
	expect_one_line 'no call paths'
}

test_damaged_paths_and_detail() {
	local edit
	for edit in 's/"parent":4,/"parent":99,/' 's/"id":1,"hook":0,/&"parent":5,/' 's/"id":5,/"id":4,/' \
		's/\[2000,500\]/[2000]/' 's/"from":16/"from":17/' 's/"run_node"/7/' 's/"time":20100,//'; do
		sed "$edit" "$DETAILED" >bad
		capture pmshim report bad
		expect_status 2
		expect_one_line 'the report is damaged'
	done
}

test_percentiles_of_two_files() {
	as_run 1 >1.json
	as_run 2 's/"max":98000,"buckets":[^}]*/"max":505000,"buckets":[[2950,985],[500000,15]]/' >2.json
	load .
	expect_between p50 "$(cell lookup p50)" 2920 2980
	expect_between p99 "$(cell lookup p99)" 19800 20200
	expect_between p99.9 "$(cell lookup p99.9)" 495000 505000
	expect_equal max "$(cell lookup max)" 505000
}

test_sampling_is_scaled_and_marked() {
	sed 's/"sample":"1"/"sample":"10"/; /"id":1,"hook":0/s/"calls":1000/"calls":10000/' "$DETAILED" >sampled.json
	pmshim report sampled.json >table
	expect_row table 'dispatch router 10,000 ~4.00 ms ~49.7 ~43.5 ms ~400 ns'
	expect_row table 'lookup router 1,100 2.94 ms ~36.5'
	expect_text table 'Calls were sampled'
	load sampled.json
	expect_equal 'the first row, unscaled' "$(sed -n 2p rows.csv | cut -d, -f1,8)" 'dispatch,400000'
}

test_findings_need_evidence() {
	sed 's/"l3-miss":{"measured":500,[^}]*},//; s/slots-backend \/ slots"/0"/' "$DETAILED" >calm.json
	pmshim report --raw calm.json >table
	! grep -E 'memory-bound|too short' table || fail 'a finding has no evidence'
	expect_text table 'lookup dominates'
}

test_names_stay_text() {
	local flags
	needs program:python3
	with_nasty_names >nasty.json
	for flags in '' '--by thread' --tree --hooks '--format markdown' '--format markdown --hooks' '--format json'; do
		# shellcheck disable=SC2086
		pmshim report $flags nasty.json >out
		iconv -f UTF-8 -t UTF-8 out >/dev/null
		! grep -q $'\e' out || fail "an escape got through $flags"
		[[ $flags != *markdown* ]] || ! grep -E '<img|[^\\][|`]a' out || fail 'markup got through'
	done
	expect_equal 'JSON' "$(json out 'it["rows"][0]["callee"]')" "${NASTY/$'\xff'/\\xff}"
	pmshim report --format csv nasty.json >out
	expect_equal 'CSV' "$(python3 -c 'import csv; print(list(csv.reader(open("out", newline="")))[1][0])')" "'${NASTY/$'\xff'/\\xff}"
}

test_any_locale_and_a_closed_pipe() {
	LC_ALL=de_DE.UTF-8 NO_COLOR=1 COLUMNS=100 pmshim report "$DETAILED" | diff - "$TESTS/golden/detailed.txt"
	mkfifo pipe
	# shellcheck disable=SC2094
	exec 3<>pipe 4>pipe 3<&-
	(trap '' PIPE && pmshim report "$DETAILED" >&4 2>err) && fail 'lost output was a success'
	expect_silence
}

test_traces_have_short_names_for_people_only() {
	pmshim report --slow "$TRACED" >out
	expect_row out " $SHORT_NAME 1.23 us"
	pmshim report --slow --format csv "$TRACED" >out
	expect_text out basic_string
}

test_traces_without_time_are_damage() {
	sed 's/"time"/"instructions"/g; s/"tsc"/"valgrind"/' "$TRACED" >odd.json
	capture pmshim report --slow odd.json
	expect_status 2
	expect_one_line 'the report is damaged: "traces"'
}

test_a_copy_of_intervals_is_counted_once() {
	cp "$TRACED" copy.json
	capture pmshim report --by time "$TRACED" copy.json
	expect_one_line 'counted once'
	diff out <(pmshim report --by time "$TRACED") >&2 || fail 'the copy was counted'
}
