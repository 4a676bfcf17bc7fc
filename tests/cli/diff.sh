# shellcheck shell=bash
# pmshim diff, and its gate.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

# gate STATUS ARGUMENT...
gate() {
	capture pmshim diff --fail-above "${@:2}"
	expect_status "$1"
}

# runs DIRECTORY MICROSECONDS...: a run for each time of lookup.
runs() {
	local time pid=1
	mkdir "$1"
	for time in "${@:2}"; do
		as_run $((++pid)) "$(lookup_takes $((time * 1000)))" >"$1/$pid.json"
	done
}

simulate_build() {
	subject rebuilt "${@:2}"
	mv rebuilt "$1"
	UNDER=pmu-sim profile work,other "./$1"
	mv reports/*.json "$1.json"
}

test_gate_on_the_simulator() {
	needs simulator
	simulate_build old
	simulate_build same -DPADDING=5000
	simulate_build slower -DEXTRA=4
	gate 0 instructions=0 old.json same.json
	gate 1 instructions=1 old.json slower.json
	expect_one_line 'work: instructions for each call rose from 200 to 204 (+2.0%)'
	gate 0 instructions=2 old.json slower.json
	gate 0 instructions=1 slower.json old.json
}

test_an_unmeasured_gate_is_an_error() {
	local limit
	gate 2 cycles=1 "$DETAILED" "$DETAILED"
	expect_one_line 'it was not measured'
	gate 2 l3-miss=1 "$DETAILED" "$SAMPLE"
	gate 2 time=1 --filter absent "$DETAILED" "$DETAILED"
	for limit in time time= =1 time=-1 time=1,5 time=nan; do
		gate 2 $limit "$DETAILED" "$DETAILED"
		expect_one_line 'is not EVENT=PERCENT'
	done
	gate 0 TIME=0% "$DETAILED" "$DETAILED"
	expect_silence
}

test_cost_is_for_each_item() {
	as_run 1 's/"items":32000/"items":64000/g; s/2947000/5884000/g' >bigger.json
	gate 0 time=0 "$DETAILED" bigger.json
	expect_row out 'lookup 1,100 1,100 item 91.8 ns 91.8 ns 0%'
	expect_row out 'dispatch 1,000 1,000 call 4.34 us 4.34 us 0%'
}

test_callees_match_across_builds() {
	as_run 1 's/"lookup"/"lookup.isra.0"/g; s/0x1/0x7/g; s/libx.so/libx.so.2/; s/"router"/"router-2"/g; s/"classify"/"sort"/g' >new.json
	pmshim diff --format csv "$DETAILED" new.json | tr -d '\r' | awk -F, '$3 == "time" { print $1, $NF }' | sort | paste -sd, >out
	expect_equal verdicts "$(<out)" 'classify vanished,dispatch same,hash same,lookup same,sort new'
	sed 's/"total":2000,/"total":3000,/' "$SAMPLE" >namesake.json
	gate 1 time=10 "$SAMPLE" namesake.json
	expect_one_line 'helper#2: time'
}

test_noise_is_told_from_change() {
	needs program:python3
	runs old 1000 1200 800
	runs noisy 1300 900 1100
	runs slower 2000 2100 1900
	gate 0 time=5 old noisy
	expect_one_line 'noise could make that pass'
	gate 1 time=5 old slower
	# Welch: 2.78 * sqrt(2 * 200^2 / 3) is 45.4% of 1000.
	pmshim diff --format json --filter lookup old noisy >out
	expect_equal 'the row' "$(json out '[round(it["rows"][0][k], 1) for k in ("change", "noise")], it["rows"][0]["verdict"]')" \
		"([10, 45.4], 'within noise')"
	pmshim merge -o old.json old
	diff <(pmshim diff old noisy) <(pmshim diff old.json noisy)
}

test_ranks_are_one_run() {
	mkdir old new
	as_rank 0 "$(lookup_takes 1000000)" | tee old/0.json >new/0.json
	as_rank 1 "$(lookup_takes 9000000)" >old/1.json
	as_rank 1 "$(lookup_takes 10000000)" >new/1.json
	gate 1 time=5 old new
	expect_text out 'old: router, 1 run,'
}

test_other_settings_are_named() {
	as_run 1 's/Example CPU/Other CPU/; s/"sample":"1"/"sample":"9"/; s/"tsc"/"clock_gettime"/' >new.json
	gate 0 time=1 "$DETAILED" new.json
	expect_text err "the CPU differs, 'Example CPU' against 'Other CPU'"
	expect_text err 'PMSHIM_SAMPLE differs'
	expect_text err 'the source of time differs'
}

test_gates_on_calls_and_items() {
	local size bundle
	for size in 8 16; do
		pmshim run -q -s 'long_call/items=arg1' -o items.$size.json -- leaves $size leaving
		for bundle in calls inst-and-clock; do
			pmshim run -q -b $bundle -s parent -o $bundle.$size.json -- leaves $size
		done
	done
	capture pmshim diff --fail-above calls=0 --fail-above items=100 items.{8,16}.json
	expect_status 0
	capture pmshim diff --format csv --fail-above items=99 items.{8,16}.json
	expect_status 1
	expect_text err 'long_call: items for each run rose from 16 to 32'
	expect_text out 'long_call,leaves,items,run,2,2,16,32,100,'
	for bundle in calls inst-and-clock; do
		capture pmshim diff --fail-above calls=10 $bundle.{8,16}.json
		expect_status 1
		expect_text err 'parent: calls for each run rose from 8 to 16'
		capture pmshim diff --fail-above items=10 $bundle.{8,16}.json
		expect_status 2
	done
}

test_a_run_without_the_callee_counts_wherever_it_comes() {
	local side pid
	for side in first last; do
		mkdir $side
		for pid in 1 2 3; do as_run $pid >$side/$pid.json; done
	done
	sed -i 's/"lookup"/"other"/g' first/1.json last/3.json
	gate 0 calls=10 --filter lookup first "$DETAILED"
	mv out expected
	gate 0 calls=10 --filter lookup last "$DETAILED"
	diff expected out >&2 || fail 'the order of the runs matters'
}
