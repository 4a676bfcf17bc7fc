# shellcheck shell=bash
# --interval, 'report --by time', and what top and snapshots show of time.

PHASES='early,late,tick/items=ret'

# sums REPORT...: each callee's calls, measured, items, total and self, over all rows of time.
sums() {
	pmshim report --format csv "$@" | awk -F, 'NR > 1 && $3 == "time" { for (i = 4; i <= 8; i++) sum[$1, i] += $i; names[$1] }
		END { for (name in names) printf "%s %.0f %.0f %.0f %.0f %.0f\n", name, sum[name, 4], sum[name, 5], sum[name, 6], sum[name, 7], sum[name, 8] }' | sort
}

# by_time REPORT...: START END CALLEE CALLS
by_time() {
	pmshim report --by time --format csv "$@" | tr -d '\r' |
		awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; next } $3 == "time" { print $at["start"], $at["end"], $1, $4 }'
}

expect_two_phases() {
	by_time "$@" >intervals
	expect_between 'intervals' "$(cut -d' ' -f1 intervals | sort -u | wc -l)" 2 256
	awk '$3 == "late" && !late { late = $1 } $3 == "early" { early = $1 } END { exit !(early <= late) }' intervals ||
		fail "the phases are out of order: $(cat intervals)"
	cut -d' ' -f1,2 intervals | uniq | awk '$1 < end || $2 <= $1 { exit 1 } { end = $2 }' || fail "intervals overlap: $(cat intervals)"
}

start_phases() {
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS=$PHASES PMSHIM_OUTPUT=$PWD/reports/%p.json PMSHIM_DETAIL=on ./phases "$@" >started &
	PID=$!
	trap 'kill $PID 2>/dev/null || :' EXIT
	until [ -s started ]; do sleep 0.02; done
}

test_intervals_add_up_to_the_whole() {
	subject phases
	pmshim run -q -d --interval 50ms -s "$PHASES" -o 'reports/%p.json' -- ./phases 300 3 >/dev/null
	expect_equal 'reports' "$(count_reports)" 4
	expect_two_phases reports
	expect_equal 'the sum of the intervals' "$(sums --by time reports)" "$(sums reports)"
	pmshim merge -o merged.json reports
	expect_equal 'after a merge' "$(by_time merged.json)" "$(cat intervals)"
	pmshim report --by time merged.json >table
	expect_text table p99
	pmshim export --format chrome-trace -o timeline.json merged.json
	expect_text timeline.json '"calls/s"'
}

test_the_timeline_marks_estimates() {
	local period marks=
	subject phases
	for period in 1 5; do
		PMSHIM_SAMPLE=$period pmshim run -q --interval 50ms -s "$PHASES" -o report.json -- ./phases 100 0 >/dev/null
		pmshim export --format html -o page.html report.json
		expect_text page.html 'Mean time of a call'
		marks+=$(grep -c 'estimated from the calls that were timed' page.html || :)
	done
	expect_equal 'marked charts, without and with sampling' "$marks" 01
}

test_a_long_run_joins_its_intervals() {
	subject phases
	pmshim run -q --interval 10ms -s "$PHASES" -o report.json -- ./phases 1600 0 >/dev/null
	expect_two_phases report.json
	expect_equal 'the sum of the intervals' "$(sums --by time report.json)" "$(sums report.json)"
}

test_from_snapshots() {
	local reset
	subject phases
	for reset in '' --reset; do
		rm -rf started series && mkdir series
		start_phases 100000 0
		pmshim ctl "$PID" snapshot -o series/s.json --every 100ms --count 3 $reset
		kill "$PID"
		expect_equal "intervals $reset" "$(by_time series | cut -d' ' -f1 | sort -u | wc -l)" 3
		expect_equal "their sum $reset" "$(sums --by time series | cut -d' ' -f1-4)" "$(sums series 2>/dev/null | cut -d' ' -f1-4)"
	done
}

test_exited_workers_stay() {
	subject phases
	mkdir reports
	start_phases 0 7 wait
	pmshim ctl "$PID" snapshot --children -o all.json
	load all.json
	expect_equal 'calls of the seven' "$(cell early calls)" 7
	pmshim ctl "$PID" snapshot --children --reset -o first.json
	pmshim top --interval 1 --count 2 "$PID" >top.out &
	until [ -s top.out ]; do sleep 0.02; done
	kill -USR1 "$PID"
	wait $!
	until (($(wc -l <started) == 2)); do sleep 0.02; done
	pmshim ctl "$PID" snapshot --children --reset -o second.json
	load second.json
	expect_equal 'calls since the reset' "$(cell early calls)" 7
	expect_between 'calls in top' "$(awk '$1 == "early" { print $2; exit }' top.out)" 1 7
}

test_a_long_name_in_flight_stays_on_its_line() {
	subject phases
	PHASES=late/key=1000000000000000000 start_phases 100000 0 wait
	until grep -qs '^In flight' top.out; do
		COLUMNS=48 pmshim top --interval 50ms --count 1 "$PID" >top.out
	done
	grep -A2 '^In flight' top.out | grep -E " $PID .* late:.*\.\." >/dev/null || fail "$(cat top.out)"
}

test_top_shows_calls_in_flight_and_percentiles() {
	subject phases
	start_phases 100000 0 wait
	pmshim top --interval 200ms --count 1 --sort p99 "$PID" >top.out
	expect_text top.out p99
	grep -A3 '^In flight' top.out | grep -E "^ +1 +([2-9][0-9]{2} ms|[0-9.]+ s) +$PID +[0-9]+ +late" >/dev/null ||
		fail "the blocked call is not shown: $(cat top.out)"
}
