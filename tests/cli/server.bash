# shellcheck shell=bash
# Runs tests/subjects/server.c in the background.

# serve SYMBOLS [VARIABLE=VALUE...]: sets $pid. Its last report goes to ./reports. UNDER must exec.
serve() {
	local under
	read -ra under <<<"${UNDER-}"
	[ -x server ] || subject server
	rm -f orders answers
	mkfifo orders answers
	mkdir -p reports
	"${under[@]}" env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS="$1" PMSHIM_OUTPUT="$PWD/reports/last.%p.json" "${@:2}" \
		./server <orders >answers 2>server.err &
	pid=$!
	exec 7>orders 8<answers
	trap 'kill -9 $pid 2>/dev/null || :; rm -f /dev/shm/pmshim.$pid.*' EXIT
	order rest
}

# order LINE: sets $answer.
order() {
	echo "$*" >&7
	# shellcheck disable=SC2034
	read -r answer <&8
}

finish() {
	exec 7>&- 8<&-
	wait "$pid"
}

# snapshot [FLAG...]: takes one and loads it.
snapshot() {
	pmshim ctl "$pid" snapshot -o snapshot.json "$@"
	load snapshot.json
}

segments_of() {
	find /dev/shm -name "pmshim.$1.*" | wc -l
}
