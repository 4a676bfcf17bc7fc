# shellcheck shell=bash
# The histograms of PMSHIM_DETAIL, which grow piece by piece.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"
# shellcheck source=tests/cli/server.bash
. "$TESTS/cli/server.bash"

# in_rows EXPRESSION: over `rows`, those of the one report that have a histogram.
in_rows() {
	json reports/*.json "(lambda rows: $1)([r for t in it['threads'] for r in t['rows'] if 'latency' in r])"
}

test_a_key_takes_little_memory() {
	local before after
	subject limited
	profile keyed/key=arg1 PMSHIM_DETAIL=on ./limited keys=1 VmRSS: keys=10000 VmRSS:
	read -r before after <out
	expect_between 'bytes for a key' $(((after - before) * 1024 / 10000)) 256 2048
}

test_exited_threads_keep_every_call() {
	needs program:python3
	subject threads
	profile 'work_*/items=ret' PMSHIM_DETAIL=on ./threads churn 400
	expect_equal 'calls in the buckets and the batches' \
		"$(in_rows "sum(n for r in rows for _, n in r['latency']['buckets'])") $(in_rows "sum(b['calls'] for r in rows for b in r['batches'])")" '4000 4000'
	expect_equal 'slowest calls of the summed rows' "$(in_rows "{len(r['slowest']) for r in rows if r['calls'] > 200}")" '{4}'
	expect_equal 'rows whose slowest call is not their maximum' \
		"$(in_rows "sum(r['latency']['max'] != max([c['events']['time'] for c in r['slowest']] + [0]) for r in rows)")" 0
}

test_growing_takes_little_stack() {
	local first later
	subject stack_use -Wl,-z,now
	profile work PMSHIM_DETAIL=on PMSHIM_EVENTS=time ./stack_use
	read -r first later <out
	expect_between 'bytes in the first call' "$first" 100 1536
	expect_between 'bytes in a later call' "$later" 100 1536
}

test_a_reset_empties_the_histograms() {
	needs program:python3
	[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'
	serve work/items=ret PMSHIM_DETAIL=on
	order call 1000
	pmshim ctl "$pid" snapshot --reset -o first.json
	order call 3
	finish
	expect_equal 'calls in the buckets and batches, and at most as many slowest' \
		"$(in_rows "[(sum(n for _, n in r['latency']['buckets']), sum(b['calls'] for b in r['batches']), len(r['slowest']) <= 3) for r in rows]")" '[(3, 3, True)]'
}

test_a_traced_idle_call_is_in_no_histogram() {
	needs program:python3
	subject misleading
	profile query,next_row/items=ret PMSHIM_DETAIL=on PMSHIM_SLOWER_THAN=1ms ./misleading idle
	expect_between 'idle time' "$(cell next_row idle_total)" 10000000 100000000000
	expect_equal 'calls in the buckets, and slowest calls' \
		"$(in_rows "(sum(n for r in rows for _, n in r['latency']['buckets']), sum(len(r['slowest']) for r in rows))")" \
		"($(cell query calls), $(cell query calls))"
}
