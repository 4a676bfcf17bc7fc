# shellcheck shell=bash
# pmshim top, into a file and on a real terminal.
# shellcheck source=tests/cli/server.bash
. "$TESTS/cli/server.bash"
[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'

# await COMMAND...: until it succeeds.
await() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < deadline)) || fail "it never came to pass: $*: $(tail -n 18 shown)"
		sleep 0.02
	done
}

has_shown() {
	grep -qE -- "$1" shown
}

intervals() {
	grep -c '^server (pid .*): ' shown || :
}

has_intervals() {
	(($(intervals) >= $1))
}

# Until a snapshot has been taken that began after now.
await_interval() {
	await has_intervals $(($(intervals) + 2))
}

watch_server() {
	: >shown
	pmshim top --interval 30ms "$@" "$pid" >shown 2>top.err 7>&- 8<&- &
	top=$!
	trap 'kill -9 $pid $top 2>/dev/null || :; rm -f /dev/shm/pmshim.$pid.*' EXIT
	await has_intervals 1
}

is_in_state() {
	[ "$(cut -d' ' -f3 "/proc/$1/stat")" = "$2" ]
}

# In a snapshot, it has a file in memory open.
halts_between_snapshots() {
	kill -STOP "$top"
	await is_in_state "$top" T
	[ -z "$(find "/proc/$top/fd" -lname '*memfd*')" ] || ! kill -CONT "$top"
}

hold_top() {
	await_interval
	await halts_between_snapshots
}

release_top() {
	kill -CONT "$top"
	await_interval
}

finish_both() {
	finish
	wait "$top"
	[ ! -s top.err ] || fail "top said: $(cat top.err)"
}

# shown_calls CALLEE: over all intervals and tables.
shown_calls() {
	awk -v callee="$1" '$1 == callee { gsub(",", "", $2); sum += $2 } END { printf "%.0f\n", sum }' shown
}

test_intervals_add_up_and_reset_nothing() {
	serve 'work/items=ret,dispatch,doze' PMSHIM_CALLGRAPH=hooked PMSHIM_DETAIL=on
	order call 1000
	watch_server
	order block
	order spin 2
	await_interval
	order rest
	order call 77
	finish_both
	expect_equal 'calls shown' "$(shown_calls work) $(shown_calls dispatch)" "$((answer - 1000)) $((answer - 1000))"
	expect_text shown "pid $pid has ended"
	! grep -q 'left out\|untimed' shown || fail "calls went astray: $(grep -m1 -A3 'left out\|untimed' shown)"
	load reports
	expect_equal 'calls in the last report' "$(cell work calls)" "$answer"
}

test_rates() {
	serve 'work/items=ret'
	watch_server
	hold_top
	order call 1000
	release_top
	finish_both
	python3 - <<-'END'
		import re
		scale = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "ms": 1e-3, "s": 1}
		def value(text):
		    number, unit = re.fullmatch(r"\??([\d.]+) ?(\w*)", text).groups()
		    return float(number) * scale[unit]
		[interval] = [text for text in open("shown").read().split("server (pid") if "\nwork " in text]
		seconds = value(re.search(r"last (.*)", interval)[1])
		cells = re.split(r"  +", re.search(r"^work .*", interval, re.M)[0])
		cells = cells[:9]
		assert cells[1] == "1,000", cells
		assert 0.98 < value(cells[-2]) / value(cells[2]) / 500.5 < 1.02, cells
		assert 0.98 < value(cells[2]) * seconds / 1000 < 1.02, (cells, seconds)
	END
}

has_two_spinners() {
	(($(grep -o 'tid [0-9]*' shown | sort -u | wc -l) == 2))
}

test_threads_folded_between_snapshots() {
	local before naming
	for naming in 'call 0' rename; do
		serve work
		order churn 140
		before=$answer
		watch_server --by thread
		order spin 2
		await has_two_spinners
		hold_top
		order "$naming"
		order rest
		order churn 50
		release_top
		finish_both
		expect_equal "calls shown after '$naming'" "$(shown_calls work)" $((answer - before))
		expect_text shown 'exited threads)'
		[ "$naming" != rename ] || expect_text shown '(exited) (pid'
	done
}

test_workers_come_and_go() {
	local old new
	serve work
	order fork 1000
	old=$answer
	watch_server --by process
	hold_top
	order call 5
	order fork 7
	new=$answer
	release_top
	expect_text shown "server (pid $pid, 3 processes)"
	expect_text shown "server (pid $new)"
	hold_top
	kill "$old"
	await is_in_state "$old" Z
	order call 11
	release_top
	expect_text shown "server (pid $pid, 2 processes)"
	finish_both
	expect_equal 'calls shown' "$(shown_calls work)" 23
}

test_lack_of_memory_is_no_ending() {
	local workers=()
	serve work
	for _ in 1 2 3; do
		order fork 1
		workers+=("$answer")
	done
	# Room for two segments of 1 GiB, and for no second mapping of either.
	capture bash -c "ulimit -v 2600000 && pmshim top --interval 10ms --count 2 $pid"
	kill "${workers[@]}"
	finish
	expect_status 0
	expect_equal 'intervals of two processes' "$(grep -c "^server (pid $pid, 2 processes)" out)" 2
	expect_text out '2 processes are left out: there is not enough memory'
	! grep ENDED out || fail 'it is said to have ended'
}

test_reset_by_another() {
	serve work
	order call 5
	watch_server
	hold_top
	order call 1000
	pmshim ctl "$pid" reset
	order call 7
	release_top
	order call 11
	finish_both
	expect_equal 'calls shown' "$(shown_calls work)" 18
	expect_text shown "pid $pid was reset, so its figures are of the last"
}

test_killed_process() {
	serve work
	watch_server
	hold_top
	order call 9
	kill -9 "$pid"
	wait "$pid" || :
	kill -CONT "$top"
	wait "$top"
	expect_equal 'calls shown' "$(shown_calls work)" 9
	expect_text shown 'pmshim recover'
	pmshim recover "$pid" -o killed.json
	pmshim report killed.json | sed -n 1p >heading
	expect_text heading '1 thread, recovered after it was killed, on'
}

test_names_stay_text() {
	subject server
	mv server $'ser\e[31mver'
	printf '#!/bin/sh\nexec ./ser?*mver\n' >server
	chmod +x server
	serve work
	pmshim top >shown
	pmshim top --interval 1ms --count 1 "$pid" >>shown
	expect_equal 'names that are spelled out' "$(grep -F 'ser\x1b[31mver' shown | grep -c "\<$pid\>")" 2
	finish
}

test_flags_and_pipes() {
	serve 'work,dispatch,wrok' PMSHIM_START=off
	pmshim top >shown
	has_shown "^ *$pid +$$ +stopped +server\$" || fail "it is not listed: $(cat shown)"
	pmshim top --interval 1ms --count 3 "$pid" >shown
	expect_equal 'intervals, and those that are stopped' "$(intervals) $(grep -c STOPPED shown)" '3 3'
	expect_equal 'patterns in doubt' "$(grep "^'" shown | cut -d';' -f1)" "'wrok': no function has matched so far"
	pmshim ctl "$pid" start
	order spin 1
	watch_server --sort name --filter '*[kh]' --limit 1
	await has_shown '^and 1 more'
	kill "$top"
	has_shown '^dispatch ' || fail "the first name is missing: $(cat shown)"
	(
		trap '' PIPE
		pmshim top --interval 1ms "$pid" 2>err | head -n 1 >first
	) || :
	expect_silence
	expect_text first "server (pid $pid): inst-and-clock, last "
	order rest
	finish
}

expect_refused() {
	capture pmshim top "${@:2}"
	expect_status 2
	expect_one_line "$1"
}

test_bad_input() {
	serve work
	expect_refused 'is not a process id' x
	expect_refused 'there is no such process' 4194304
	expect_refused 'one process id' "$pid" "$pid"
	expect_refused 'not a length of time' --interval 0 "$pid"
	expect_refused 'not a number above 0' --count 0 "$pid"
	expect_refused "'rank' is not known" --by rank "$pid"
	expect_refused 'no such figure' --sort colour "$pid"
	expect_refused 'no latencies' --sort p99 "$pid"
	finish
}

# A server of its own, whose socket is in the test's directory.
terminal() {
	LC_ALL=C.UTF-8 tmux -S tmux.socket -f /dev/null "$@" 7>&- 8<&-
}

# open_terminal [VARIABLE=VALUE...]
open_terminal() {
	trap 'terminal kill-server 2>/dev/null || :; kill -9 $pid 2>/dev/null || :; rm -f /dev/shm/pmshim.$pid.*' EXIT
	SHELL=/bin/sh terminal new-session -d -x 120 -y 30 \
		"stty -g >modes; env $* $BUILT/pmshim top --interval 30ms $pid; s=\$?; stty -g | cmp - modes && echo status \$s; read -r _"
}

screen_has() {
	terminal capture-pane -p >shown
	has_shown "$1"
}

screen_lacks() {
	! screen_has "$1" && has_shown '^server'
}

# press KEY... REGEX: and waits for that.
press() {
	terminal send-keys "${@:1:$#-1}"
	await screen_has "${!#}"
}

has_size() {
	screen_has '^work ' && (($(wc -L <shown) <= $1 && $(grep -c '^callee ' shown) == $3)) &&
		sed -n "$2p" shown | grep '^q quit' >/dev/null
}

is_first() {
	screen_has '^callee ' && grep -A1 -m1 '^callee ' shown | grep "^$1 " >/dev/null
}

test_terminal_keys() {
	needs program:tmux software-events
	serve 'work/items=ret,dispatch'
	order spin 1
	open_terminal
	await screen_has '^callee +calls +calls/s '
	press t "^server \(pid $pid, tid [0-9]+\)"
	press t s n a m x BSpace e Enter 'sort:name'
	await is_first dispatch
	press s z Enter 'pmshim: --sort z: '
	press s Tab Tab Tab Enter 'sort:calls'
	press / w o Enter 'filter:wo'
	await screen_lacks '^dispatch '
	await is_first work
	press / Enter '^dispatch '
	press h 'this help'
	press h '^work '
	press p PAUSED
	mv shown paused
	pmshim top --interval 100ms --count 1 "$pid" >/dev/null
	screen_has PAUSED
	cmp shown paused
	press p x 'It is stopped'
	press x '^work '
	press b n o n e Enter 'pmshim: .*none'
	press b page-faults Enter '): page-faults, '
	await screen_has 'minor-faults'
	press b calls Enter '^callee +calls +calls/s$'
	press q 'status 0'
	order rest
	finish
}

test_terminal_hooks() {
	needs program:tmux root
	serve work
	order spin 1
	open_terminal
	await screen_has '^work '
	press - Tab 'offers\): work'
	terminal send-keys Enter
	await screen_lacks '^work '
	press + dispatch Enter '^dispatch '
	press + wrok Enter 'nearest names are work'
	press q 'status 0'
	order rest
	finish
}

test_terminal_resize_and_exit() {
	needs program:tmux
	serve 'work/items=ret,dispatch'
	order spin 1
	open_terminal NO_COLOR=1
	await has_size 120 30 1
	terminal capture-pane -e -p >shown
	! has_shown $'\e' || fail "it has attributes under NO_COLOR: $(cat -v shown)"
	terminal resize-window -x 60 -y 20
	await has_size 60 20 2
	terminal resize-window -x 3 -y 1
	terminal resize-window -x 130 -y 40
	await has_size 130 40 1
	order rest
	finish
	await screen_has "pid $pid has ended"
	press x 'cannot be steered'
	press q 'status 0'
}
