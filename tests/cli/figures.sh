# shellcheck shell=bash
# Figures that could mislead: open, untimed, sampled and idle calls, noise, and the findings about them.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

# sums MEASURED SELF [TOTAL [FIELDS]]: the events of a row. A later field overrides an earlier one.
sums() {
	echo "\"events\":{\"time\":{\"measured\":$1,\"outer\":$1,\"items\":0,\"total\":${3-$2},\"self\":$2,\"idle\":0,\"idle_total\":0${4:+,$4}}}"
}

# draws FROM CALLS SELF NORM [EXACT [IN_SKIPPED]]
draws() {
	echo "\"draws\":{\"from\":$1,\"calls\":$2,\"self\":$3,\"total\":$3,\"norm\":$4,\"exact_self\":${5-0},\"exact_total\":${5-0},\"in_skipped\":${6-0}}"
}

# report_of NAME CALLS FIELDS...: one thread of 1 s, with a row for each three arguments. PID, SAMPLING,
# STARTED, ITEMS and HEADING, which is more fields, change the rest.
report_of() {
	local hooks='' rows='' id=0
	for (( ; $#; id++)); do
		hooks+="${hooks:+,}{\"id\":$id,\"name\":\"$1\",\"symbol\":\"$1\",\"module\":0,\"address\":\"0x${id}0\",\"method\":\"inline\",\"reason\":\"\",\"items\":${ITEMS-false}}"
		rows+="${rows:+,}{\"hook\":$id,\"calls\":$2,\"open\":0,$3}"
		shift 3
	done
	cat <<-END
		{"format":"pmshim","version":1,"pid":${PID-1},"program":"app","origin_ns":5,"started_ns":${STARTED-5},
		"duration_ns":1000000000,"ending":"exit","cpu":"Example CPU","sample":"${SAMPLING-1}",${HEADING:+$HEADING,}"notes":[],"patterns":[],
		"events":[{"name":"time","unit":"ns","supported":true,"source":"tsc","reason":""}],
		"modules":[{"id":0,"name":"app","path":"app","build_id":"01"}],"hooks":[$hooks],
		"threads":[{"tid":${PID-1},"name":"app","state":"live","count":1,
		"whole":{"time":{"total":1000000000,"covered":1000000000,"outside":0}},"rows":[$rows]}]}
	END
}

show() {
	COLUMNS=300 pmshim report "$@" >table
}

expect_no_text() {
	! grep -E -- "$2" "$1" || fail "$1 has '$2'"
}

# worker_loop OPEN_SELF OPEN_TOTAL
worker_loop() {
	report_of loop 1 "$(sums 0 0),\"open\":1,\"open_time\":{\"self\":$1,\"total\":$2}" step 50 "$(sums 50 100000000)"
}

test_open_calls_have_their_time() {
	worker_loop 900000000 1000000000 >r.json
	pmshim merge -o merged.json r.json
	show merged.json
	expect_row table 'loop 1 *900 ms 90.0 *1.00 s - 1 900 ms'
	expect_row table 'app (tid 1) 1.00 s 0.0 90.0'
	load r.json
	expect_equal 'CSV' "$(cell loop self),$(cell loop open_self),$(cell loop open_total)" ,900000000,1000000000
	capture pmshim export --format folded -o - r.json
	expect_row out 'loop 900000000'
	expect_one_line 'it includes open calls for 1 callee'
}

test_open_time_is_of_the_last_snapshot() {
	local order
	worker_loop 900000000 1000000000 >1.json
	STARTED=6 worker_loop 1800000000 2000000000 >2.json
	for order in '1.json 2.json' '2.json 1.json'; do
		# shellcheck disable=SC2086
		load $order
		expect_equal "from $order" "$(cell loop open_self) $(cell step self)" '1800000000 200000000'
	done
}

test_snapshots_are_one_process() {
	local number inputs
	mkdir snapshots
	for number in 1 2 3 4; do
		STARTED=$((number + 4)) report_of work 1 "$(sums 1 $((number * 100000000)))" >snapshots/$number.json
	done
	sed -i 's/"name":"app","state":"live"/"name":"renamed","state":"exited"/' snapshots/4.json
	pmshim merge -o early.json snapshots/[12].json
	pmshim merge -o merged.json snapshots/[34].json early.json
	for inputs in snapshots merged.json; do
		show $inputs
		expect_row table 'app (pid 1, 4 snapshots): 1 thread, 4.00 s,'
		expect_row table 'work 4 1.00 s'
		expect_no_text table 'lags|in each process|^all '
	done
	PID=2 report_of work 1 "$(sums 1 1000000000)" >other.json
	show snapshots other.json
	expect_row table 'app (5 reports of 2 processes): 2 threads, 4.00 s,'
	expect_row table 'work 2 1.00 s 1.00 s 1.00 s'
	expect_no_text table lags
}

test_untimed_calls_have_reasons() {
	report_of caller 1 "$(sums 1 9000000)" deep 10 "$(sums 3 1000),\"untimed\":{\"depth\":5,\"novel\":2}" >r.json
	sed 's/"pid":1/"pid":2/' r.json >other.json
	pmshim merge -o merged.json r.json other.json
	show merged.json
	expect_text table 'Untimed, 10 calls of deep: the call was nested too deeply'
	expect_text table "Untimed, 4 calls of deep: the report gives the reason 'novel'"
	expect_text table 'may belong to untimed calls of deep'
	expect_no_text table dominates
	load merged.json
	expect_equal 'CSV' "$(cell deep untimed_reasons)" 'depth=10;novel=4'
}

# Of 10,000 calls, two of 10 us and two of 30 us were drawn. Their variance is 4/3 of (10 us)^2.
test_estimates_have_errors() {
	SAMPLING=2500 report_of all 4 "$(sums 4 100000000),$(draws 4 0 0 0)" \
		some 10000 "$(sums 4 80000),$(draws 10000 4 80000 44721)" \
		first 10000 "$(sums 1 9000000),$(draws 10000 1 9000000 9000000)" \
		none 10000 "$(sums 2 5000),$(draws 10000 0 0 0)" >r.json
	load r.json
	expect_equal 'order' "$(tail -n +2 rows.csv | cut -d, -f1 | paste -sd' ')" 'first some all none'
	expect_equal 'the estimate' "$(cell some self) $(cell some self_estimate)" '80000 200000000'
	expect_between 'its error' "$(cell some self_error)" 57700000 57740000
	expect_equal "no more than the thread's time" "$(cell first self_estimate),$(cell first self_error)" 1000000000,
	show r.json
	expect_row table 'some 10,000 ~200 ms 57.7 ms'
	expect_row table 'all 4 100 ms'
	expect_row table 'none 10,000 >5.00 us'
	expect_no_text table dominates
	sed 's/"pid":1/"pid":2/' r.json >other.json
	pmshim merge -o merged.json r.json other.json
	load merged.json
	expect_equal 'the estimate of two runs' "$(cell some self_estimate)" 400000000
	expect_between 'its error' "$(cell some self_error)" 75560000 75590000
}

test_the_caller_of_a_dropped_function_is_not_blamed() {
	SAMPLING=auto report_of caller 1 "$(sums 1 900000000 901000000),$(draws 0 0 0 0 900000000 800000000)" \
		hot 8001000 "$(sums 5000 500000),$(draws 8000000 4000 400000 6400 100000)" >r.json
	show r.json
	expect_equal 'the first row' "$(sed -n 5p table | tr -s ' ' | cut -d' ' -f1-4)" 'hot 8,001,000 ~800 ms'
	expect_row table 'caller 1 ~100 ms'
	expect_text table 'hot dominates: about 89%'
}

test_noise_is_marked_everywhere() {
	report_of parent 10 "$(sums 10 130000 200000 '"self_probe":100000,"total_probe":190000,"noise":40000'),\"latency\":{\"max\":90000,\"buckets\":[[0,9],[90000,1]]}" >r.json
	show r.json
	expect_row table 'parent 10 ?30.0 us'
	expect_row table 'parent 10 ?0 ns 90.0 us'
	load r.json
	expect_equal 'self and total' "$(cell parent self) $(cell parent total) $(cell parent call_noise)" '30000 30000 7600'
}

test_only_work_dominates() {
	local name
	for name in main __libc_start_main nanosleep __GI___poll 'std::condition_variable::wait'; do
		report_of "$name" 1 "$(sums 1 900000000)" other 1 "$(sums 1 1000000)" >r.json
		show r.json
		expect_text table "$name has 100% of the time in hooked calls"
		expect_no_text table dominates
	done
	report_of crunch 1 "$(sums 1 900000000)" other 1 "$(sums 1 1000000)" >r.json
	show r.json
	expect_text table 'crunch dominates'
}

test_items_that_are_pointers() {
	ITEMS=true report_of next_row 10 "$(sums 10 2000000 2000000 '"items":12000000000')" \
		copy 10 "$(sums 10 2000000 2000000 '"items":50000000')" >r.json
	show r.json
	expect_text table 'next_row has 1.20G items in a call, which looks like a pointer'
	expect_no_text table 'copy has'
}

test_unlike_runs_get_a_line() {
	local edit
	HEADING='"symbols":"work"' report_of work 1 "$(sums 1 1000)" >a.json
	for edit in 's/"symbols":"work/&,leaf/:PMSHIM_SYMBOLS differs' 's/"1",/"9",/:PMSHIM_SAMPLE differs' \
		's/Example/Other/:the CPU differs' 's/"01"/"02"/:app: the reports are of different builds'; do
		sed "s/\"pid\":1/\"pid\":2/; ${edit%%/:*}/" a.json >b.json
		capture pmshim merge -o merged.json a.json b.json
		expect_one_line "${edit#*/:}"
	done
	PID=2 HEADING='"symbols":"other"' report_of other 1 "$(sums 1 1000)" >b.json
	capture pmshim report a.json b.json
	expect_silence
}

test_exports_say_what_is_uncalibrated() {
	local format
	report_of work 1 "$(sums 1 1000 1000 '"self_probe":1')" >calibrated.json
	sed 's/"source":"tsc"/&,"uncalibrated":true/' calibrated.json >r.json
	for format in pprof callgrind folded prometheus; do
		pmshim export --format $format -o out r.json 2>err
		zcat -f out err | grep -aE "time: the probes' own cost could not be measured|^pmshim_uncalibrated.*\"time\"} 1" >/dev/null ||
			fail "$format does not say so"
		pmshim export --format $format -o out calibrated.json 2>err
		! zcat -f out err | grep -aE 'could not be measured|^pmshim_uncalibrated' || fail "$format says so without cause"
	done
}

test_real_idle_time_is_shown() {
	subject misleading
	profile query,next_row/items=ret ./misleading idle
	show reports
	expect_between 'idle time' "$(cell next_row idle_total)" 10000000 100000000000
	expect_text table 'idle time'
	expect_text table 'next_row was idle in every call'
	expect_no_text table 'query dominates'
}

test_real_runs_with_and_without_items() {
	subject misleading
	profile batch/items=arg1 ./misleading batches
	mv reports with
	profile batch ./misleading batches
	capture pmshim merge -o merged.json with reports
	expect_one_line 'batch: only some of the reports have its items='
	diff <(pmshim report --format csv with | cut -d, -f1-8 | grep '^batch,') \
		<(pmshim report --format csv merged.json 2>/dev/null | cut -d, -f1-8 | awk -F, '$1 == "batch" && $6')
	show merged.json 2>/dev/null
	expect_row table 'batch (no items) 20'
}

test_real_sleep_does_not_dominate() {
	subject misleading
	profile query,next_row ./misleading nap
	show reports
	expect_text table 'it waits, or is in the kernel'
	expect_text table 'measure again if the CPUs were busy'
	expect_no_text table dominates
}

test_real_recursion_in_callgrind() {
	local greatest
	needs program:callgrind_annotate
	subject misleading
	profile main,descend PMSHIM_CALLGRAPH=hooked ./misleading recursion
	pmshim export --format callgrind -o out reports
	greatest=$(callgrind_annotate --inclusive=yes --show=time --auto=no --threshold=100 out | grep descend | grep -oE '[0-9]+\.[0-9]+%' | sort -g | tail -n 1)
	expect_between "descend's share" "${greatest%.*}" 1 100
}

test_real_cost_that_comes_late() {
	subject misleading
	profile caller,fetch PMSHIM_SAMPLE=auto ./misleading late
	show reports
	expect_equal 'calls' "$(cell fetch calls)" 100020
	expect_no_text table 'caller dominates|fetch is too short'
}

# A run in which the thread is preempted inside a drawn call rightly gets an estimate, so there are several.
test_real_draws_that_are_too_short_make_no_estimate() {
	local run
	subject misleading
	for run in 1 2 3 4 5 6 7 8; do
		profile tiny PMSHIM_SAMPLE=auto ./misleading tiny
		show reports
		expect_between "timed calls in run $run" "$(cell tiny measured)" 1000 100000
		! grep -qE '^tiny +1,000,000 +>' table || return 0
	done
	fail "a few nanoseconds were scaled up: $(cat table)"
}

test_real_loop_that_never_returns() {
	subject misleading
	profile loop,step ./misleading loop
	show reports
	expect_between 'open time' "$(cell loop open_self)" 20000000 100000000000
	grep -qE '^loop +1 +\*' table || fail "the loop's time is not marked: $(cat table)"
	expect_text table 'open %'
}

test_real_estimate_is_within_the_run() {
	local start
	subject misleading
	start=${EPOCHREALTIME/[.,]/}
	profile warm_up PMSHIM_SAMPLE=2 ./misleading first
	expect_between 'the estimate' "$(cell warm_up self_estimate)" 0 $(((${EPOCHREALTIME/[.,]/} - start) * 1000))
	expect_between 'timed calls' "$(cell warm_up measured)" 9000 11000
}
