# shellcheck shell=bash
# Runs tests/subjects/server.c without the library, and attaches to it.
# shellcheck source=tests/cli/server.bash
. "$TESTS/cli/server.bash"

needs_ptrace() {
	[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'
	[ "$(id -u)" = 0 ] || [ "$(cat /proc/sys/kernel/yama/ptrace_scope 2>/dev/null || echo 0)" = 0 ] ||
		skip 'Yama lets only root attach here'
}

# serve_plainly [COMMAND...]: sets $pid. The command must exec its arguments.
serve_plainly() {
	needs_ptrace
	[ -x server ] || subject server -g
	rm -f orders answers
	mkfifo orders answers
	"$@" ./server <orders >answers 2>server.err &
	pid=$!
	exec 7>orders 8<answers
	trap 'kill -9 $pid 2>/dev/null || :; rm -f /dev/shm/pmshim.$pid.*' EXIT
	order rest
}

# begin_attach FLAG...: returns once it is measuring, into attach.json. AS may hold a command to run it under.
begin_attach() {
	local line as
	read -ra as <<<"${AS-}"
	rm -f said
	mkfifo said
	"${as[@]}" pmshim attach "$pid" -o attach.json "$@" 2>said 7>&- 8<&- &
	tool=$!
	exec 9<said
	: >err
	while read -r line <&9; do
		echo "$line" >>err
		[[ $line != *'measuring until'* ]] || return 0
	done
	fail "it did not attach: $(cat err)"
}

# await_attach: for the tool to end well. Its summary is in ./err, and its report is loaded.
await_attach() {
	cat <&9 >>err
	wait "$tool" || fail "pmshim attach failed: $(cat err)"
	load attach.json
}

end_attach() {
	kill -TERM "$tool"
	await_attach
}

hooks_in() {
	pmshim ctl "$1" status | awk 'table { print $1 } /^function / { table = 1 }' | sort | paste -sd' '
}

# code_of PID: a checksum of the program's own code.
code_of() {
	local range
	range=$(awk '$2 == "r-xp" && $6 ~ /server$/ { print $1 }' "/proc/$1/maps")
	[ -n "$range" ] || fail "pid $1 has no code"
	for range in $range; do
		dd if="/proc/$1/mem" bs=4096 skip=$((0x${range%-*} / 4096)) count=$(((0x${range#*-} - 0x${range%-*}) / 4096)) status=none
	done | cksum
}

# expect_refusal TEXT [FLAG...]: attach fails with that line, and the library is not loaded.
expect_refusal() {
	local as
	read -ra as <<<"${AS-}"
	capture "${as[@]}" pmshim attach "$pid" -s work --duration 1ms -o refused.json "${@:2}"
	expect_status 125
	expect_one_line "$1"
	! grep -q libpmshim "/proc/$pid/maps" || fail 'the library was loaded'
	[ ! -e refused.json ] || fail 'there is a report'
}

# A copy of the tool that another user can run.
share_tool() {
	needs root program:setpriv
	mkdir bin
	cp "$BUILT/pmshim" "$LIBRARY" bin
	PATH=$PWD/bin:$PATH
	chmod 777 .
	# shellcheck disable=SC2034
	NOBODY='setpriv --reuid 65534 --regid 65534 --clear-groups'
}
