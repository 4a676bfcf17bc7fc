# shellcheck shell=bash
# --slower-than, and what the tool shows of its traces.

REQUESTS='handle/key=arg1,execute,parse,wait_for_lock,read_disk'
# Far above what a busy machine adds to a call, and below the 400 ms of the slow ones.
LIMIT=PMSHIM_SLOWER_THAN=350ms

# slow_calls PATH...: the rows of time, as TRACE DEPTH CALLEE.
slow_calls() {
	pmshim report --slow --format csv "$@" | tr -d '\r' >slow.csv
	awk -F, '$7 == "time" { print $1, $2, $3 }' slow.csv
}

# The slow calls, each with the callee that has the most self time.
culprits() {
	slow_calls "$@" >/dev/null
	awk -F, '$7 != "time" { next } $2 == 0 { name[$1] = $3 } $9 > most[$1] { most[$1] = $9; culprit[$1] = $3 }
		END { for (i in name) print name[i], culprit[i] }' slow.csv | sort | paste -sd,
}

THREE='handle:1000 wait_for_lock,handle:2000 read_disk,handle:3000 wait_for_lock'

test_three_in_a_hundred_thousand() {
	local before after number
	subject requests
	before=$(date +%s%N)
	profile "$REQUESTS" $LIMIT ./requests 100000
	after=$(date +%s%N)
	expect_equal 'slow calls' "$(culprits reports)" "$THREE"
	expect_equal 'header' "$(head -n 1 slow.csv)" trace,depth,callee,pid,tid,start,event,total,self
	expect_between 'start' "$(awk -F, 'NR == 2 { print $6 }' slow.csv)" "$before" $((after - 400000000))
	number=$(awk -F, '$3 == "handle:2000" { print $1; exit }' slow.csv)
	expect_equal 'order of entry' "$(slow_calls reports | sed -n "s/^$number //p" | paste -sd,)" \
		'0 handle:2000,1 parse,1 execute,2 wait_for_lock,2 read_disk,2 parse'
	expect_equal 'calls of parse in the long trace' "$(slow_calls --filter handle:3000 reports |
		awk '$3 == "parse" { n += NF > 3 ? substr($4, 2) : 1 } END { print n }')" 5001

	pmshim report --slow reports >table
	expect_text table '3 calls took longer than 350 ms.'
	expect_text table 'the short ones summed by function'
	expect_equal 'the most extra time' "$(grep -A1 '^callee .*typical' table | awk 'NR == 2 { print $1 }')" wait_for_lock
	pmshim report reports | grep 'report --slow' >/dev/null || fail 'the summary does not lead to the traces'

	mv slow.csv filtered.csv
	slow_calls reports >/dev/null
	mv slow.csv direct.csv
	pmshim merge -o merged.json reports
	slow_calls merged.json >/dev/null
	diff direct.csv slow.csv >&2 || fail 'a merge changes the traces'
	needs program:python3
	pmshim report --slow --format json reports | python3 -c 'import json, sys; assert len(json.load(sys.stdin)["traces"]) == 3'
	pmshim export --format chrome-trace -o timeline.json reports
	python3 - <<-'END'
		import json
		ends = []
		calls = [event for event in json.load(open("timeline.json"))["traceEvents"] if event["ph"] == "X"]
		for start, length in sorted((round(call["ts"] * 1000), -round(call["dur"] * 1000)) for call in calls):
		    ends = [end for end in ends if end > start]
		    assert not ends or start - length <= ends[-1], "two calls overlap"
		    ends.append(start - length)
		assert {"handle:1000", "read_disk"} <= {call["name"] for call in calls}
	END
}

test_requests_are_kept_beneath_a_loop() {
	subject requests
	profile "$REQUESTS,serve" $LIMIT ./requests 4000
	expect_equal 'slow calls' "$(culprits reports)" "$THREE,serve wait_for_lock"
	expect_equal 'calls in a short trace' "$(slow_calls --filter handle:1000 reports | wc -l)" 6
}

test_traces_survive_a_kill() {
	subject requests
	capture pmshim run -q --slower-than 350ms -s "$REQUESTS" -o report.json -- ./requests 1500 killed
	expect_status 137
	expect_equal 'slow calls' "$(culprits report.json)" 'handle:1000 wait_for_lock'
}

test_keys_outlive_their_thread() {
	subject requests
	profile "$REQUESTS" $LIMIT ./requests 400 threads
	expect_equal 'slow calls' "$(culprits reports)" 'handle:1000 wait_for_lock'
}

test_only_the_slowest_are_kept() {
	subject requests
	profile 'handle/key=arg1' PMSHIM_SLOWER_THAN=1ns ./requests 1500
	expect_equal 'traces' "$(slow_calls reports | wc -l)" 64
	expect_text slow.csv handle:1000
	pmshim report --slow reports >table
	expect_text table 'At least 64 calls'
	expect_text table '54 more are not shown'
	pmshim report --slow --limit 63 reports >table
	expect_text table '1 more is not shown'
}

test_refusals() {
	subject requests
	capture pmshim run --slower-than soon -- ./requests 1
	expect_status 125
	expect_text err 'not a length of time'
	profile parse ./requests 1
	capture pmshim report --slow reports
	expect_status 2
	expect_one_line 'repeat the run with --slower-than'
}

test_a_snapshot_has_the_age_of_a_blocked_call() {
	local pid
	subject requests
	LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS=$REQUESTS ./requests 0 stuck &
	pid=$!
	# shellcheck disable=SC2064
	trap "kill $pid" EXIT
	until pmshim ctl $pid snapshot -o first.json 2>/dev/null && (($(grep -c '"open":1' first.json) == 3)); do sleep 0.05; done
	sleep 0.2
	pmshim ctl $pid snapshot -o second.json
	expect_equal 'calls open for 0.2 s' "$(grep -cE '"open_for":([2-9]|[0-9]{2,})[0-9]{8}' second.json)" 3
	expect_equal 'of those, in their own code' "$(grep -cE '"open_time":\{"self":([2-9]|[0-9]{2,})[0-9]{8}' second.json)" 1
}
