# shellcheck shell=bash
# 'pmshim explore': samples, their report, and the next step. Shares are of CPU time, so a busy
# machine does not move them.

# explore FLAG... [-- COMMAND...]: one that must succeed, with its report in r.json; then `load`.
explore() {
	needs software-events
	capture pmshim explore -o r.json -F 3000 "$@"
	expect_status 0
	load r.json
}

# share CALLEE COLUMN: in percent of all the samples.
share() {
	echo $((100 * $(cell "$1" "$2" samples) / $(sum_of '.*' self samples)))
}

# start_split ARGUMENT...: runs ./split until the test ends, and waits for its threads.
start_split() {
	./split 0 "$@" >split.out &
	pid=$!
	trap 'touch stop; wait' EXIT
	until (($(find "/proc/$pid/task" -mindepth 1 -maxdepth 1 | wc -l) == 3)); do sleep 0.01; done
}

test_a_known_split() {
	subject split -g -fomit-frame-pointer
	explore -- ./split 50
	expect_text out '50 rounds'
	expect_between 'heavy, of it and light' $((100 * $(cell heavy self samples) / $(sum_of 'heavy|light' self samples))) 58 67
	expect_between 'tiny and its loop' "$(share many_calls total)" 8 40
	expect_between 'the total of their caller' "$(share one_round total)" 90 100
	expect_between 'its self' "$(share one_round self)" 0 1
	expect_equal 'calls of what was never hooked' "$(cell start_thread calls samples)" ''
	# An inlined function is shown, and stays in the self of those that hold it.
	expect_between 'inlined samples' $((100 * $(cell spin inlined samples) / $(sum_of 'heavy|light' self samples))) 95 100
	expect_equal 'its self' "$(cell spin self samples)" 0
	grep -qE '^spin \(inlined\) +split +\([0-9.]+\) +[0-9.]+ ' err || fail "no inlined line: $(cat err)"
	! has_row sleeper samples || expect_between 'the sleeper' "$(share sleeper total)" 0 0
	grep -qE '^sleeper +pause +dozing +~' err || fail "the sleeper does not wait: $(cat err)"
}

test_hooks_go_to_the_time_and_keep_to_the_budget() {
	subject split
	explore -- ./split 100
	read -r _ _ tiny _ <out
	expect_between 'calls of heavy' "$(cell heavy calls)" 30 100
	expect_between 'its timed calls' "$(cell heavy measured)" 30 100
	# On a busy machine a call takes longer, but never less.
	expect_between 'its time' $(($(cell heavy total) / $(cell heavy outer))) 4900000 4000000000
	grep -qE '^heavy +split +([0-9.]+ +){5}[0-9.]+ m?s +[0-9.]+ m?s$' err || fail "no calls of heavy: $(cat err)"
	expect_text hooks.csv 'tiny,split,unhooked,'
	expect_between 'calls of tiny that met a probe' "$(cell tiny calls)" 1 $((tiny / 3))
	grep -qE '^tiny +split +([0-9.]+ +){4}>[0-9.]+[kM]?$' err || fail "tiny is not marked: $(cat err)"
	expect_text err 'tiny/count'
	expect_equal 'the summary and the report' "$(grep '^heavy ' err | tr -s ' ')" "$(pmshim report r.json | grep '^heavy ' | tr -s ' ')"
	# Stacks pass through the thunks, and the probes' samples are in no row.
	expect_between 'the outermost function' "$(share work total)" 97 100
	expect_between 'heavy, of it and light' $((100 * $(cell heavy self samples) / $(sum_of 'heavy|light' self samples))) 58 67
	! grep -E '^[^,]*,(libpmshim|\[JIT)' rows.csv || fail 'the library has rows'
	grep -qE '^([3-9][0-9]|100)% of the samples were inside hooked calls' err || fail "few hooked calls: $(cat err)"

	# As if heavy had been timed only now and then, and its long calls had been missed.
	needs program:python3
	python3 - <<-'END'
		import json
		report = json.load(open("r.json"))
		hook = next(hook for hook in report["hooks"] if hook["name"] == "heavy")
		hook["method"] = "entry-only"
		for row in (row for thread in report["threads"] for row in thread["rows"]):
		    if row["hook"] == hook["id"] and row["calls"]:
		        row["events"]["time"].update(total=100000, self=100000)
		        row.pop("draws", None)
		json.dump(report, open("missed.json", "w"))
	END
	pmshim report missed.json >out
	grep -qE '^heavy +split +([0-9.]+ +){5}-$' out || fail "a cost that the samples belie: $(cat out)"
}

test_hooks_follow_a_new_phase() {
	subject split
	explore -b page-faults -- ./split 60 phases
	expect_between 'calls in the first phase' "$(cell light calls)" 10 60
	expect_between 'calls in the second' "$(cell late calls)" 10 59
	expect_between 'those that the bundle measured' "$(cell late measured minor-faults)" 9 59
}

test_a_process_that_forks_often_is_not_hooked() {
	# shellcheck disable=SC2016
	explore -- bash -c 'for ((i = 0; i < 60; i++)); do (:); done; for ((k = 0; k < 100000; k++)); do :; done; grep -c libpmshim /proc/$$/maps; :'
	expect_between 'samples, enough for hooks' "$(sum_of '.*' self samples)" 200 99999
	expect_equal 'mappings of the library' "$(cat out)" 0
}

test_a_budget_of_zero_takes_samples_alone() {
	subject split
	explore --budget 0 -- ./split 25
	expect_equal 'events' "$(tail -n +2 rows.csv | cut -d, -f3 | sort -u)" samples
	expect_equal 'calls' "$(cell heavy calls samples)" ''
}

test_a_process_with_hooks_of_its_own_keeps_them() {
	subject split
	explore -- env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS=light,one_round PMSHIM_OUTPUT=own.json ./split 40
	expect_text err 'it has hooks of its own'
	expect_equal 'calls' "$(cell heavy calls samples)" ''
	expect_between 'a caller above its hooks' "$(share work total)" 85 100
	load own.json
	expect_equal 'its own calls' "$(cell light calls)" 40
	expect_equal 'its hooks' "$(chosen)" 'light one_round'
}

test_the_next_step_can_be_pasted() {
	subject split
	mv split "it's a,split"
	explore -- "./it's a,split" 20 $'odd\tword $HOME'
	grep '^    pmshim run -s' err >next
	expect_equal 'commands' "$(wc -l <next)" 1
	PMSHIM_OUTPUT=exact.json bash next 2>/dev/null >out
	# shellcheck disable=SC2016
	expect_text exact.json '"odd\u0009word $HOME"'
	pmshim report --format csv exact.json | tr -d '\r' | sed 's/"[^"]*"/module/' >rows.csv
	expect_equal 'calls' "$(cell heavy calls) $(cell light calls)" '20 20'
}

test_a_preset_that_fits_is_named() {
	needs program:sqlite3
	explore -- sqlite3 :memory: 'with recursive n(i) as (select 1 union all select i + 1 from n where i < 500000) select sum(i) from n'
	expect_text err "    pmshim run -s preset:sqlite -- sqlite3 :memory: 'with recursive"
	expect_equal 'presets' "$(grep -c preset: err)" 1
	expect_equal 'the module' "$(cell sqlite3VdbeExec module samples)" libsqlite3.so.0
	expect_between 'the program' "$(awk -F, '$2 == "sqlite3" && $3 == "samples" { sum += $8 } END { print sum + 0 }' rows.csv)" 0 10
}

test_children_are_followed() {
	subject split
	explore -- sh -c './split 15 family; exit 0'
	expect_between 'the child' "$(share late self)" 35 60
	pmshim report --by process --format csv r.json | tr -d '\r' >rows.csv
	[ "$(cell late pid samples)" != "$(cell heavy pid samples)" ] || fail 'the two have one pid'
}

test_a_running_process_and_its_children() {
	subject split
	start_split family
	explore --pid "$pid" --duration 600ms
	expect_between 'the thread' "$(share heavy self)" 5 50
	expect_between 'the child' "$(share late self)" 10 90
	expect_text err "    pmshim attach $pid -s "
	for process in "$pid" "$(pgrep -P "$pid")"; do
		! grep -q libpmshim "/proc/$process/maps" || pmshim ctl "$process" status | grep -F ' 0 hooks in' >/dev/null ||
			fail "$process still has hooks"
	done
	touch stop
	wait "$pid"
	expect_text split.out 'rounds'
}

test_a_look_ends_with_the_process_or_a_signal() {
	needs software-events
	sleep 1000 &
	pid=$!
	trap 'kill $pid 2>/dev/null || :' EXIT
	for target in tool pid; do
		pmshim explore --pid "$pid" -q -o "$target.json" &
		tool=$!
		until (($(find "/proc/$tool/task" -mindepth 1 -maxdepth 1 | wc -l) == 2)); do sleep 0.01; done
		kill -0 "$pid"
		kill "${!target}"
		wait "$tool"
		pmshim report "$target.json" >out
		expect_text out "sleep (pid $pid)"
	done
}

test_it_exits_as_the_command_does() {
	needs software-events
	capture pmshim explore -q -o r.json -- sh -c 'echo hello; exit 7'
	expect_status 7
	expect_equal 'output' "$(cat out)" hello
	expect_silence
	# shellcheck disable=SC2016
	capture pmshim explore -q -o r.json -- sh -c 'kill -KILL $$'
	expect_status 137
	[ -s r.json.old ] || fail 'the first report was overwritten'
	capture pmshim explore -o none.json -- ./missing
	expect_status 127
	expect_one_line 'check the command'
	[ ! -e none.json ] || fail 'there is a report of nothing'
	pmshim explore -q -o r.json -- sh -c 'trap "exit 9" TERM; : >ready; while :; do sleep 0.01; done' &
	until [ -e ready ]; do sleep 0.01; done
	kill $!
	capture wait $!
	expect_status 9
}

test_the_command_gets_the_same_descriptors_and_signals() {
	needs software-events
	look=(sh -c 'ls /proc/self/fd; env | grep -v ^_= | sort; grep -E "^Sig(Blk|Ign)" /proc/self/status')
	expect_equal 'what it sees' "$(pmshim explore -q -o r.json -- "${look[@]}")" "$("${look[@]}")"
}

test_a_brief_command_has_few_samples() {
	subject split
	explore -F 999 -- ./split 4
	expect_between 'samples' "$(sum_of '.*' self samples)" 25 199
	expect_text err "Only $(sum_of '.*' self samples) samples"
	expect_between 'heavy' "$(share heavy self)" 20 75
}

test_code_without_symbols_is_one_line() {
	subject split -s
	explore -- ./split 10
	expect_between 'the program' "$(share '[split]' self)" 90 100
	expect_text err '[split]: it is stripped; install its debug symbols'
	expect_text err 'None of the top functions can be hooked'
}

test_a_static_program_is_sampled() {
	subject split -static
	explore -- ./split 20
	expect_between 'heavy' "$(share heavy self)" 35 62
	expect_between 'its caller' "$(share one_round total)" 85 100
	expect_equal 'the reason' "$(grep -c '^heavy,split,sampled,.*statically linked' hooks.csv)" 1
}

test_jit_code_is_named_by_its_map() {
	needs arch:x86_64
	subject jit
	explore -- ./jit
	expect_between 'without a map' "$(share '[JIT]' self)" 80 100
	expect_text err '/tmp/perf-PID.map'
	explore -- ./jit 'compiled loop'
	rm "$(cat out)"
	expect_between 'with one' "$(share 'compiled loop' self)" 80 100
	expect_between 'its caller, which has no frame pointer' "$(share main total)" 80 100
}

test_a_hole_in_a_map_is_not_read() {
	needs arch:x86_64 software-events program:python3
	subject jit
	trap 'rm -f "$(head -n 1 out)"' EXIT
	python3 -c 'import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)' \
		pmshim explore -q --budget 0 -o r.json -- ./jit 'compiled loop' 600000000 >out
	expect_between 'peak MiB' "$(tail -n 1 out)" 1 400
	load r.json
	expect_between 'the named code' "$(share 'compiled loop' self)" 80 100
}

test_an_unwind_table_that_loops() {
	needs software-events
	subject looping_table
	capture timeout -s KILL 20 pmshim explore --budget 0 -o r.json -- ./looping_table
	expect_status 0
	load r.json
	expect_between 'its function' "$(share spin self)" 80 100
}

test_a_program_may_lie_in_a_directory_named_after_the_library() {
	mkdir libpmshim.so.d
	subject split
	mv split libpmshim.so.d
	explore --budget 0 -- libpmshim.so.d/split 4
	expect_between 'heavy' "$(share heavy self)" 20 75
}

test_a_signal_to_the_commands_own_group_arrives_once() {
	needs software-events
	capture setsid -w pmshim explore -q -o r.json -- \
		sh -c 'trap "echo signalled" USR1; for round in 1 2 3 4 5 6 7 8; do kill -USR1 0; sleep 0.03; done'
	expect_status 0
	expect_equal 'signals' "$(wc -l <out)" 8
}

test_the_report_is_an_ordinary_one() {
	subject split
	explore -- ./split 10 phases
	mv r.json new.json
	heavy=$(cell heavy self samples)
	pmshim export --format folded -o stacks new.json
	expect_equal 'folded stacks' "$(awk '/;work;one_round;heavy [0-9]+$/ { print $NF }' stacks)" "$heavy"
	pmshim export --format html -o page.html new.json
	expect_text page.html 'Flame graph of samples'
	pmshim export --format prometheus -o metrics new.json
	expect_text metrics "pmshim_self_events_total{program=\"split\",module=\"split\",callee=\"heavy\",event=\"samples\"} $heavy"
	! grep 'calls_total.*start_thread' metrics || fail 'calls that were not counted have a series'
	pmshim export --format callgrind -o calls new.json
	expect_text calls 'events: samples'
	pmshim report --callers heavy new.json >out
	grep -qE "^one_round +$heavy " out || fail "callers: $(cat out)"

	explore -- ./split 10
	pmshim diff --format csv r.json new.json | tr -d '\r' >changes
	grep -qE '^late,split,samples,run,,[0-9]*,0,[0-9]+,.*,rose$' changes || fail "late: $(cat changes)"
	grep -qE '^heavy,split,samples,run,.*,(within noise|same)$' changes || fail "heavy: $(cat changes)"
	heavy=$((heavy + $(cell heavy self samples)))
	pmshim merge -o both.json r.json new.json
	load both.json
	expect_equal 'merged samples' "$(cell heavy self samples)" "$heavy"
	expect_equal 'a merge and its parts' "$(pmshim report both.json)" "$(pmshim report r.json new.json)"
	needs program:jsonschema
	jsonschema -i r.json "$TESTS/../docs/report.schema.json"
}

# Nearly every sample takes a new path, of some 60 frames.
test_rare_paths_are_folded_and_no_sample_is_lost() {
	subject split
	explore -- ./split 60 paths
	all=$(sum_of '.*' self samples)
	expect_between 'paths' "$(grep -c '"parent":[0-9]*,.*"calls"' r.json)" 100 16000
	expect_text r.json '(rare callers)'
	expect_between 'self' "$(share bottom self)" 90 100
	expect_between 'the total of a recursion' "$(cell wander total samples)" $((all * 95 / 100)) "$all"
	expect_between 'the total of a folded caller' "$(cell left total samples)" $((all * 95 / 100)) "$all"
	expect_equal 'folded stacks' "$(pmshim export --format folded -o - r.json | awk '{ sum += $NF } END { print sum }')" "$all"
}

test_bad_requests_start_nothing() {
	local request
	for request in '' '--pid 1 touch ran' '--pid x' '--pid 999999999' '--duration 1 touch ran' '-F 99999 touch ran' \
		'-F 0 touch ran' '--budget -1 touch ran' '--budget 3x touch ran' '-b none touch ran' '-o /dev/null/r.json touch ran'; do
		# shellcheck disable=SC2086
		capture pmshim explore $request
		expect_status 125
		expect_one_line '; '
	done
	subject confine
	capture ./confine pmshim explore touch ran
	expect_status 125
	expect_one_line 'SystemCallFilter=perf_event_open'
	[ ! -e ran ] || fail 'the command ran'
}

test_run_points_here_when_its_hooks_miss_the_time() {
	needs software-events
	subject split
	capture pmshim run -o r.json -- ./split 15
	! grep explore err || fail 'the program was hooked'
	$CC -shared -fPIC -Dmain=library_main -o libsplit.so "$TESTS/subjects/split.c"
	echo 'int library_main(int, char **); int main(int c, char **v) { return library_main(c, v) + 0 * c; }' >host.c
	$CC -O0 -o host host.c -L. -lsplit -Wl,-rpath,"$PWD"
	capture pmshim run -o r.json -- ./host 15
	expect_text err 'in code that was not hooked, above all in libsplit.so'
	expect_text err 'pmshim explore -- ./host 15'
	capture pmshim run -s main -o r.json -- ./host 15
	! grep explore err || fail 'functions were named'
}
