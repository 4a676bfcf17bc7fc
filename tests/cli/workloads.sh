# shellcheck shell=bash
# Real programs, against their own statistics. Each listens on a socket in the test's directory, or on none.

# await COMMAND...
await() {
	for _ in {1..1000}; do
		"$@" >/dev/null 2>&1 && return
		sleep 0.02
	done
	fail "gave up waiting for $*: $(tail -n 5 log)"
}

# in_background SYMBOLS COMMAND...
in_background() {
	rm -rf reports log
	mkdir reports
	pmshim run -s "$1" -o "$PWD/reports/%p.json" -- "${@:2}" <&0 >log 2>err &
	server=$!
	trap 'kill $server 2>/dev/null || :' EXIT
}

# Leaves "COMMAND CALLS" lines in ./theirs.
serve_redis() {
	in_background "$1" redis-server --port 0 --unixsocket socket --save ''
	await grep -qi 'ready to accept' log
	seq 300 | awk '{ print "SET k" $1, $1; print "GET k" int($1 / 2); print "GET none" }
		$1 % 2 { print "INCR n" } $1 % 5 == 0 { print "LPUSH list", $1 }
		$1 % 50 == 0 { print "MULTI\nHSET h f 1\nZADD z 1 m\nEXEC" }' | redis-cli -s socket >/dev/null
	redis-cli -s socket info commandstats | awk -F '[_:=,]' '$1 == "cmdstat" && $2 !~ /^command/ { print $2, $4 }' | sort >theirs
	redis-cli -s socket shutdown nosave
	wait $server
	load reports
	expect_equal 'commands in INFO' "$(wc -l <theirs)" 8
}

# INFO is not in its own figures, SHUTDOWN comes after them, and redis-cli may ask for COMMAND DOCS.
expect_commandstats() {
	awk -F, '$3 == "time" { sub(/^call:/, "", $1); sub(/Command$/, "", $1); print $1, $4 }' rows.csv |
		grep -vE '^(info|shutdown|command)' | sort | diff theirs -
}

test_redis_by_preset() {
	needs program:redis-server program:redis-cli
	serve_redis preset:redis
	expect_commandstats
}

# Without debug symbols, the offsets of c->cmd->proc are those of the one such call in call().
test_redis_by_dispatcher() {
	local loads
	needs program:redis-server program:redis-cli arch:x86_64
	loads=$(objdump --disassemble=call "$(command -v redis-server)" | awk '
		match($0, /mov +0x[0-9a-f]+\(%r[0-9a-z]+\),%rax$/) { split($NF, part, "("); cmd = part[1] }
		/call +\*0x[0-9a-f]+\(%rax\)$/ { split($NF, part, "[*(]"); print "[[arg1+" cmd "]+" part[2] "]" }')
	[ "$(wc -w <<<"$loads")" = 1 ] || skip "the offsets of c->cmd->proc cannot be told from this build's code"
	serve_redis "call/callee=$loads"
	expect_commandstats
}

test_sqlite_preset() {
	needs program:sqlite3
	profile preset:sqlite sqlite3 -batch -init /dev/null :memory: \
		'WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 1000) SELECT i FROM c'
	expect_silence
	expect_between 'steps, for 1000 rows and the schema' "$(cell sqlite3_step calls)" 1001 1003
}

test_nginx_preset() {
	needs program:nginx program:curl
	echo "daemon off; master_process off; pid pid; events {} http { access_log off;
		$(printf '%s_temp_path .; ' client_body proxy fastcgi uwsgi scgi)
		server { listen unix:socket; return 200 hello; } }" >nginx.conf
	in_background preset:nginx nginx -p "$PWD" -e stderr -c nginx.conf
	await test -s pid
	curl -s --noproxy '*' --unix-socket socket -w '%{stderr}%{size_request}\n' 'http://localhost/[1-20]' 2>sizes >/dev/null
	kill -QUIT $server
	wait $server
	load reports
	expect_equal 'requests and bytes' "$(cell ngx_http_free_request calls) $(cell ngx_unix_recv items)" \
		"20 $(awk '{ sum += $1 } END { print sum }' sizes)"
}

test_dpdk_preset() {
	local cpu
	needs program:dpdk-testpmd
	cpu=$(awk '$1 == "Cpus_allowed_list:" { print $2 + 0 }' /proc/self/status)
	mkfifo commands
	exec 3<>commands
	RUNTIME_DIRECTORY=$PWD in_background preset:dpdk dpdk-testpmd --lcores "0@$cpu,1@$cpu" --no-huge -m 128 --no-pci \
		--no-shconf --no-telemetry --vdev net_null0 -- --interactive --total-num-mbufs 4096 --no-flush-rx \
		--no-mlockall --latencystats 0 <commands
	await grep -q 'testpmd> ' log
	echo start >&3
	sleep 0.5
	printf 'stop\nquit\n' >&3
	wait $server
	load reports
	expect_between 'packets' "$(cell rte_eth_call_rx_callbacks items)" 1000 10000000000
	expect_equal 'packets received and sent' "$(cell rte_eth_call_rx_callbacks items) $(cell rte_eth_call_tx_callbacks items)" \
		"$(awk '$1 ~ /^[RT]X-packets:/ { print $2 }' log | tail -n 2 | paste -sd' ')"
}

# The server refuses to run as root.
# start_postgresql [VARIABLE=VALUE...]: sets $bin, $home and $server.
start_postgresql() {
	local as=()
	bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
	[ -x "$bin/initdb" ] || skip 'postgresql is not installed'
	[ "$EUID" != 0 ] || as=(setpriv --reuid=nobody --regid=nogroup --clear-groups)
	home=$(mktemp -d /tmp/pmshim-test.XXXXXX)
	trap 'kill -QUIT $(head -n 1 "$home/data/postmaster.pid" 2>/dev/null) 2>/dev/null || :; rm -rf "$home"' EXIT
	mkdir -m 777 "$home/reports"
	chmod 777 "$home"
	cp "$LIBRARY" "$home"
	export PGHOST=$home PGUSER=tester PGDATABASE=postgres PGPORT=5432
	"${as[@]}" env -C "$home" "$bin/initdb" -N -A trust -U tester --no-locale data >log
	"${as[@]}" env -C "$home" LD_PRELOAD="$home/libpmshim.so" PMSHIM_SYMBOLS=preset:postgresql PMSHIM_OUTPUT="$home/reports/%p.json" "$@" \
		"$bin/postgres" -D data -k "$home" -c listen_addresses= -c fsync=off -c autovacuum=off >log 2>&1 &
	server=$!
	await "$bin/pg_isready"
	"$bin/pgbench" -i -q -I dtGp 2>/dev/null
}

is_in_flight() {
	pmshim top --count 1 --interval 50ms "$server" | tee top.out | grep -E "^ +1 +([5-9][0-9]{2} ms|[0-9.]+ s) .* $1\$"
}

# One client holds a row's lock until top has shown that another has waited for it for half a second.
expect_a_lock_to_be_explained() {
	local waiter
	mkfifo holder
	"$bin/psql" -XAtq <holder >held &
	exec 7>holder
	echo "begin; select 'held' from pgbench_branches for update;" >&7
	await grep held held
	"$bin/psql" -Xq -c 'update pgbench_branches set bbalance = 5' 7>&- &
	waiter=$!
	await is_in_flight ProcSleep
	expect_text top.out 'statement:update pgbench_branches set bbalance = ?'
	exec 7>&-
	wait $waiter
}

test_postgresql_preset() {
	local statement
	start_postgresql PMSHIM_SLOWER_THAN=450ms
	expect_a_lock_to_be_explained
	"$bin/pgbench" -n -c 2 -t 50 >/dev/null
	# The second scan has a projection, and so ends with an empty slot rather than a null one.
	backend=$("$bin/psql" -XAt -c 'select pg_backend_pid()' -c '\o /dev/null' -c 'select * from pgbench_tellers' \
		-c 'select aid + 1 from pgbench_accounts')
	kill "$server"
	wait "$server"
	load "$home/reports/$backend.json"
	expect_equal 'rows of two scans' "$(cell ExecScan items)" 100010
	load "$home/reports"
	for statement in 'BEGIN;' 'END;' 'UPDATE pgbench_accounts SET abalance = abalance + ? WHERE aid = ?;' \
		'SELECT abalance FROM pgbench_accounts WHERE aid = ?;' 'UPDATE pgbench_tellers SET tbalance = tbalance + ? WHERE tid = ?;' \
		'UPDATE pgbench_branches SET bbalance = bbalance + ? WHERE bid = ?;'; do
		expect_equal "$statement" "$(cell "statement:$statement" calls)" 100
	done
	grep -qE '^"statement:INSERT INTO pgbench_history .* VALUES \(\?, \?, \?, \?, CURRENT_TIMESTAMP\);",postgres,time,100,' rows.csv ||
		fail "the INSERT has no row of 100 calls: $(grep INSERT rows.csv | head -n 5)"
	expect_between 'flushes of the WAL' "$(cell XLogFlush calls)" 100 100000
	pmshim report --slow --filter 'statement:update*' --format csv "$home/reports" >slow.csv
	expect_equal 'the wait in the slow statement' "$(awk -F, '$7 == "time" && $9 + 0 > 450e6 { print $2, $3 }' slow.csv)" '1 ProcSleep'
}
