# shellcheck shell=bash
# Steering a running process, and recovering a killed one.
# shellcheck source=tests/cli/server.bash
. "$TESTS/cli/server.bash"
[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'

test_start_stop_and_reset() {
	serve work PMSHIM_START=off
	order call 5
	snapshot
	expect_no_row work
	pmshim ctl "$pid" start
	order call 7
	pmshim ctl "$pid" stop
	order call 11
	snapshot
	expect_equal 'calls and measured' "$(cell work calls) $(cell work measured)" '7 7'
	expect_between 'time' "$(pmshim report --raw --format csv snapshot.json | awk -F, 'NR == 2 { print $7 }')" 7 100000000
	pmshim ctl "$pid" reset
	pmshim ctl "$pid" start
	order call 13
	finish
	load reports
	expect_equal 'calls at the end, and segments left' "$(cell work calls) $(segments_of "$pid")" '13 0'
	[ ! -s server.err ] || fail "it said: $(cat server.err)"
}

test_bundle_changes() {
	needs software-events
	serve work PMSHIM_BUNDLE=calls
	order call 5
	pmshim ctl "$pid" start page-faults
	order call 7
	pmshim ctl "$pid" start -e task-clock
	order call 11
	pmshim ctl "$pid" start calls
	order call 13
	snapshot
	expect_equal 'calls, and those that each event measured' \
		"$(cell work calls) $(cell work measured) $(cell work measured minor-faults) $(cell work measured task-clock)" '36 18 7 11'
	capture pmshim ctl "$pid" start no-such-bundle
	expect_status 2
	expect_one_line no-such-bundle
	finish
}

test_snapshots_with_reset_add_up() {
	serve 'work/items=ret,dispatch,doze'
	order block
	order spin 4
	mkdir parts
	pmshim ctl "$pid" snapshot --reset --every 1ms --count 200 -o parts/part.json &
	order churn 600
	wait $!
	order rest
	finish
	expect_equal 'snapshots' "$(find parts -type f | wc -l)" 200
	python3 - parts/*.json <<-'END'
		import json, sys
		for path in sys.argv[1:]:
		    for thread in json.load(open(path))["threads"]:
		        for row in thread["rows"]:
		            time = row["events"]["time"]
		            assert time["outer"] == time["measured"] <= row["calls"] <= time["measured"] + 1, (path, row)
		            assert row["hook"] != 0 or not time["items"] or time["items"] >= time["measured"], (path, row)
	END
	capture pmshim report parts reports
	expect_silence
	load parts reports
	expect_equal 'calls' "$(cell work calls) $(cell dispatch calls) $(cell work measured) $(cell doze calls)" "$answer $answer $answer 1"
}

# This one is quick enough for an emulated guest.
test_snapshots_of_busy_threads_add_up() {
	serve work
	order spin 2
	mkdir parts
	pmshim ctl "$pid" snapshot --reset --every 1ms --count 20 -o parts/part.json
	order rest
	finish
	load parts reports
	expect_between 'calls that were made' "$answer" 100 10000000000
	expect_equal 'calls and measured' "$(cell work calls) $(cell work measured)" "$answer $answer"
}

test_recover_after_kill() {
	serve 'dispatch/callee=arg1,keyed/key=arg1'
	order churn 200
	order keys 30000
	order call 1234
	kill -9 "$pid"
	pmshim recover "$pid" -o killed.json
	load killed.json
	expect_equal 'calls' "$(cell dispatch:work calls) $(sum_of 'keyed:.*' calls)" "$answer 30000"
	pmshim recover >list
	grep -qE "^ *$pid .* server$" list || fail "it is not listed: $(cat list)"
	capture pmshim ctl "$pid" stop
	expect_one_line "it has been killed; get its report with 'pmshim recover'"
	pmshim recover "$pid" --remove
	expect_equal 'segments left' "$(segments_of "$pid")" 0
}

test_leftovers_go_by_age_since_death() {
	serve work
	touch -d '30 days ago' /dev/shm/pmshim."$pid".*
	capture pmshim recover "$pid" -o never.json
	expect_one_line 'it is still running'
	kill -9 "$pid"
	wait "$pid" || :
	pmshim recover >/dev/null
	pmshim recover >/dev/null
	expect_equal 'segments of an old server' "$(segments_of "$pid")" 1
	touch -d '8 days ago' /dev/shm/pmshim."$pid".*
	pmshim recover >/dev/null
	expect_equal 'segments a week later' "$(segments_of "$pid")" 0
}

test_children() {
	local worker
	serve work
	order call 5
	order fork 7
	worker=$answer
	order fork 11
	snapshot
	expect_equal 'calls of the parent' "$(cell work calls)" 5
	snapshot --children
	expect_equal 'calls of all' "$(cell work calls)" 23
	mkdir each
	pmshim ctl "$pid" snapshot --children --reset -o each
	load "each/snapshot.$worker.json"
	expect_equal 'calls of a worker' "$(cell work calls)" 7
	pmshim ctl "$pid" stop --children
	order fork 13
	snapshot --children
	expect_no_row work
	finish
}

test_no_segment_after_other_endings() {
	local ending
	for ending in 'exit 3' 'exec /bin/true' 'exec env -i /bin/true' 'kill -TERM $$' 'kill -SEGV $$'; do
		LD_PRELOAD=$LIBRARY PMSHIM_SYMBOLS=malloc PMSHIM_OUTPUT=/dev/null sh -c "$ending" &
		wait $! || :
		expect_equal "segments after '$ending'" "$(segments_of $!)" 0
	done
}

expect_refused() {
	capture pmshim ctl "${@:2}"
	expect_status 2
	expect_one_line "$1"
}

test_bad_orders() {
	serve work
	order call 3
	expect_refused 'is not a process id' x stop
	expect_refused 'there is no such process' 4194304 stop
	expect_refused 'not running under pmshim' $$ stop
	expect_refused "'halt' is not known" "$pid" halt
	expect_refused 'does not take' "$pid" stop --reset
	expect_refused 'not a length of time' "$pid" snapshot -o x.json --every soon
	expect_refused 'No such file' "$pid" snapshot --reset -o absent/x.json
	snapshot
	expect_equal 'calls, none of which was lost' "$(cell work calls)" 3
	expect_equal 'mode' "$(stat -c %a /dev/shm/pmshim."$pid".*)" 600
	cp --sparse=always /dev/shm/pmshim."$pid".* /dev/shm/pmshim.$$.1.1
	capture pmshim ctl $$ stop
	rm /dev/shm/pmshim.$$.1.1
	expect_one_line 'that pid has been reused'
	printf 9 | dd of="$(echo /dev/shm/pmshim."$pid".*)" bs=1 seek=16 conv=notrunc status=none
	expect_refused 'another version' "$pid" stop
	finish
}

test_other_users_are_refused() {
	needs root program:setpriv
	serve work
	cp "$BUILT/pmshim" .
	chmod 755 .
	capture setpriv --reuid 65534 --regid 65534 --clear-groups ./pmshim ctl "$pid" stop
	expect_status 2
	expect_one_line "another user's"
	finish
}

# Each round spoils more. The program runs to its end, and the tool gives a report or a reason.
test_damaged_segment_harms_neither_side() {
	local seed
	for seed in 1 2 3 4 5 6; do
		serve 'dispatch/callee=arg1/items=ret,work' PMSHIM_DETAIL=on PMSHIM_CALLGRAPH=hooked
		order churn 140
		python3 - /dev/shm/pmshim."$pid".* $seed <<-'END'
			import os, random, sys
			random.seed(int(sys.argv[2]))
			file = os.open(sys.argv[1], os.O_RDWR)
			used = os.fstat(file).st_blocks * 512
			for _ in range(8 ** int(sys.argv[2])):
			    value = random.choice([random.randrange(used) & ~7, random.getrandbits(32)])
			    os.pwrite(file, value.to_bytes(4, "little"), random.randrange(64, used) & ~3)
		END
		capture pmshim ctl "$pid" snapshot -o snapshot.json
		((status == 0 || status == 2)) || fail "the tool ended with $status"
		order churn 20
		order call 5
		finish
	done
}

# in_small_shm SIZE: runs the server where /dev/shm has that much room, or with 0 is read-only.
in_small_shm() {
	unshare -rm true 2>/dev/null || skip 'mount namespaces are not allowed here'
	printf '#!/bin/sh\nmount -t tmpfs -o %s none /dev/shm && exec "$@"\n' "$1" >small
	chmod +x small
	UNDER='unshare -rm ./small' serve 'work,keyed/key=arg1'
	order call 3
}

test_shm_missing() {
	in_small_shm ro
	expect_refused 'it has no segment' "$pid" stop
	finish
	expect_text server.err '/dev/shm: '
	load reports
	expect_equal 'calls' "$(cell work calls)" 3
}

test_shm_fills_up() {
	in_small_shm size=256k
	snapshot
	expect_equal 'calls, seen in another namespace' "$(cell work calls)" 3
	order keys 20000
	order fork 5
	expect_refused 'not whole' "$pid" snapshot -o snapshot.json
	finish
	expect_text server.err '/dev/shm: it is full'
	load reports/last."$pid".json
	expect_equal 'calls' "$(sum_of 'keyed:.*' calls)" 20000
}

test_delay_and_duration() {
	subject server
	{
		echo call 5
		sleep 1.5
		echo call 7
		sleep 1.5
		echo call 11
	} | pmshim run -q -s work -o window.json --delay 750000000ns --duration 1.5 -- ./server >/dev/null
	load window.json
	expect_equal 'calls' "$(cell work calls)" 7
}
