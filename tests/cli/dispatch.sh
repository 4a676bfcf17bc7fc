# shellcheck shell=bash
# Keys, call paths, distributions and sampling. These run on arm64 too.

# The calls of each row whose name matches, as "NAME=CALLS ..." in the order of the names.
calls_by_name() {
	awk -F, '$3 == "time" { print $1 "=" $4 }' rows.csv | sort | paste -sd' '
}

# The same by call path.
calls_by_path() {
	pmshim report --tree --format csv reports | tr -d '\r' | awk -F, '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i }
		$3 == "time" { print $at["path"] "=" $4 }' | sort | paste -sd' '
}

# query EXPRESSION: of the only report, as `report`, and all its rows, as `rows`.
query() {
	python3 -c '
import glob, json, sys
report = json.load(open(glob.glob("reports/*.json")[0]))
rows = [row for thread in report["threads"] for row in thread["rows"]]
print(eval(sys.argv[1]))' "$1"
}

test_dispatcher_alone_gives_the_examples_tallies() {
	local node calls packets idle
	profile 'dispatch/callee=arg1/items=ret' "$TARGET/examples/graph" 200 2 32
	expect_equal 'nodes' "$(wc -l <out) $(grep -c ',time,' rows.csv)" '5 5'
	while read -r node calls _ packets _ idle _; do
		expect_equal "$node" "$(cell "dispatch:$node" calls) $(cell "dispatch:$node" items) $(cell "dispatch:$node" idle)" \
			"$calls $packets $idle"
	done <out
}

test_loads() {
	local options want
	subject dispatch
	while read -r options want; do
		profile "run/$options" ./dispatch loads
		expect_silence
		expect_equal "$options" "$(calls_by_name)" "$want"
	done <<-'END'
		callee=[[arg1+8]+8] run:parse=20 run:route=10
		name=[[arg1+8]] run:first=20 run:second=10
		name=[arg1+8]+16 run:p=20 run:r=10
		key=[arg1+18]:i8 run:-1=15 run:0=15
		key=[arg1+18]:u8/callee=[[arg1+8]+8] run:0:parse=10 run:0:route=5 run:255:parse=10 run:255:route=5
	END
	profile 'run/items=[arg1+0x10]:u16/name=[[arg1+8]]' ./dispatch loads
	expect_equal 'items and idle calls' "$(cell run:first items) $(cell run:first idle) $(cell run:second items) $(cell run:second idle)" '90 2 45 1'
}

test_names() {
	subject dispatch
	profile named/name=arg1 ./dispatch names
	expect_equal 'a buffer that was reused' "$(cell named:one calls) $(cell named:two calls)" '1 2'
	expect_equal 'a long name' "$(sum_of "named:$(printf 'x%.0s' {1..63})" calls)" 1
	expect_equal 'at the end of a page, past it, and null' \
		"$(cell named:edge calls) $(cell 'named:(wild pointer)' calls) $(cell 'named:(null pointer)' calls)" '1 1 1'
	expect_equal 'all calls' "$(query 'sum(row["calls"] for row in rows)')" 8
	pmshim report reports >table
	! grep -q $'\033' table || fail 'an escape sequence reached the terminal'
}

test_wild_pointers() {
	local blocks
	subject dispatch
	for blocks in 0 1; do
		profile 'run/callee=[[arg1+8]+8]/items=[arg1+16]:u16' ./dispatch wild $blocks
		expect_equal "with signals blocked: $blocks" "$(calls_by_name)" 'run:(null pointer)=6 run:(wild pointer)=9 run:parse=3'
	done
}

test_page_that_has_gone() {
	subject dispatch
	profile 'run/callee=[[arg1+8]+8]' ./dispatch gone
	expect_equal 'rows' "$(calls_by_name)" 'run:(wild pointer)=2 run:parse=2'
}

test_threads_by_name() {
	subject dispatch
	profile leaf,helper 'PMSHIM_THREADS=work*' ./dispatch threads worker-1 logger worker-2
	expect_equal 'calls, and those measured' "$(calls_by_name) $(cell leaf measured) $(cell helper measured)" 'helper=20 leaf=40 40 20'
}

# expect_paths_to_add_up CALLEE...
expect_paths_to_add_up() {
	local column name flat
	for column in calls measured self total; do
		for name; do
			load reports
			flat=$(sum_of "$name" $column)
			load --tree reports
			expect_equal "$column of $name" "$(sum_of "$name" $column)" "$flat"
		done
	done
}

test_hooked_paths() {
	subject dispatch
	profile top,descend,leaf PMSHIM_CALLGRAPH=hooked ./dispatch paths 10
	expect_equal 'flat rows' "$(calls_by_name) $(cell descend outer)" 'descend=30 leaf=40 top=10 10'
	expect_equal 'paths' "$(calls_by_path)" \
		"top;descend;descend;descend;leaf=10 top;descend;descend;descend=10 top;descend;descend=10 top;descend=10 top;leaf=30 top=10"
	expect_paths_to_add_up leaf descend top
}

test_full_paths() {
	local pointers
	for pointers in -f{,no-}omit-frame-pointer; do
		subject dispatch "$pointers"
		profile top,leaf PMSHIM_CALLGRAPH=full ./dispatch paths 10
		expect_equal "paths with $pointers" "$(calls_by_path | sed 's/[^ ]*;main;//g')" \
			'top;descend;descend;descend;leaf=10 top;helper;leaf=20 top;leaf=10 top=10'
		expect_paths_to_add_up leaf top
	done
}

test_distribution() {
	needs software-events
	subject dispatch
	profile spin/items=arg2 PMSHIM_DETAIL=on PMSHIM_EVENTS=page-faults ./dispatch latencies
	# A busy machine only ever makes calls longer.
	expect_between p50 "$(cell spin p50)" 18600 $(($(cell spin p99) - 1))
	expect_between p99 "$(cell spin p99)" 372000 "$(cell spin max)"
	expect_between max "$(cell spin max)" 299000000 "$(cell spin total)"
	expect_equal 'calls in the histogram' "$(query 'sum(calls for _, calls in rows[0]["latency"]["buckets"])')" 1000
	expect_equal 'batches' "$(query '[(b["from"], b["calls"], b["items"]) for b in rows[0]["batches"]]')" '[(4, 950, 3803), (64, 50, 3200)]'
	expect_equal 'page faults of the outlier' "$(query '[c["events"]["page-faults"] for c in rows[0]["slowest"] if c["items"] == 7]')" '[20]'
}

test_sampling_keeps_no_step() {
	subject dispatch
	profile periodic/items=ret,leaf PMSHIM_SAMPLE=10 ./dispatch periodic 100000
	expect_equal 'calls' "$(calls_by_name)" 'leaf=100000 periodic=100000'
	expect_between 'samples with items' "$(cell periodic measured)" 800 1200
	expect_between 'idle samples' "$(cell periodic idle)" 8500 9500
	# All of those beneath a measured call, and a tenth of the others.
	expect_between 'samples beneath' $(($(cell leaf measured) - $(cell periodic measured) - $(cell periodic idle))) 8500 9500
}

test_no_settings() {
	subject dispatch
	profile '' ./dispatch paths 200000
	expect_equal 'calls' "$(cell leaf calls) $(cell descend calls) $(cell top calls)" '800000 600000 200000'
	expect_between 'measured calls of leaf' "$(cell leaf measured)" 1 100000
	expect_equal 'main' "$(cell main measured)" 1
	expect_text hooks.csv 'leaf,dispatch,entry-only,its calls are so short and frequent'
	pmshim report --filter leaf reports >table
	grep -qE '^leaf +800,000 +[?]?[>~][0-9]' table || fail "the time is not marked as that of only some calls: $(cat table)"
}
