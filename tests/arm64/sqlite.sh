# shellcheck shell=bash
# A real program on a real PMU driver: what a function costs must not depend on what else is hooked.

STEP='sqlite3_step@libsqlite3*'
QUERIES="CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, s TEXT);
	WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2200)
	INSERT INTO t SELECT i, i * 7919 % 1009, printf('row-%07d', i) FROM c;
	CREATE INDEX by_k ON t(k);
	SELECT id, k, s FROM t ORDER BY k, id;
	SELECT count(*), sum(b.k) FROM t a JOIN t b ON b.id = a.k;"

# run_queries SYMBOLS: sets $total to the instructions of sqlite3_step, with its callees.
run_queries() {
	profile "$1" PMSHIM_EVENTS=instructions,cycles sqlite3 -batch -init /dev/null :memory: "$QUERIES"
	expect_equal 'lines of output' "$(wc -l <out)" 2201
	expect_equal 'steps that were measured' "$(cell sqlite3_step measured instructions)" "$(cell sqlite3_step calls)"
	total=$(cell sqlite3_step total instructions)
}

# expect_same_total SYMBOLS: within 0.5% of a run that hooks only sqlite3_step.
expect_same_total() {
	local alone
	run_queries "$STEP"
	alone=$total
	expect_between 'instructions, hooked alone' "$alone" 10000000 100000000
	run_queries "$1"
	expect_between 'calls of sqlite3_mutex_enter' "$(cell sqlite3_mutex_enter calls)" 10000 10000000
	expect_between "instructions, against $alone when hooked alone" "$total" $((alone * 995 / 1000)) $((alone * 1005 / 1000))
}

test_whole_library_hooked() {
	expect_same_total '*@libsqlite3*'
}

test_mutexes_hooked() {
	expect_same_total "$STEP,sqlite3_mutex*@libsqlite3*"
}

# An option cannot be taken back by a later pattern, so these match every name but sqlite3_step.
test_the_rest_only_counted() {
	expect_same_total "$STEP$(printf ',%s*@libsqlite3*/count' '[!s]' 's[!q]' 'sqlite3[!_]' 'sqlite3_'{'[!s]','s[!t]','st[!e]'})"
}
