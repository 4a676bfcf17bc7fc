# shellcheck shell=bash
# pmshim run --valgrind.
# shellcheck source=tests/cli/callgrind.bash
. "$TESTS/cli/callgrind.bash"

needs arch:x86_64 program:valgrind
[ -x "$BUILT/count-amd64-linux" ] || skip "it was built without Valgrind's development files"

ALL_EVENTS=instructions,branches,L1-dcache-loads,L1-dcache-stores

# count SYMBOLS [FLAG...] -- COMMAND...
count() {
	rm -rf reports
	mkdir reports
	capture pmshim run --valgrind -o reports/%p.json -s "$@"
	expect_status 0
	load reports
}

# expect_counts CALLEE EVENT SELF TOTAL
expect_counts() {
	expect_equal "self and total $2 of $1" "$(cell "$1" self "$2") $(cell "$1" total "$2")" "$3 $4"
}

test_leaves_parents_and_tail_callers() {
	count 'leaf_*,*parent,jumper' -- leaves 20 kinds
	expect_counts leaf_tiny instructions 20 20
	expect_counts leaf_long instructions $((40 * 111)) $((40 * 111))
	expect_counts parent instructions $((20 * 20)) $((20 * 142))
	expect_counts jumper instructions $((20 * 10)) $((20 * 121))
	expect_counts grandparent instructions $((20 * 30)) $((20 * 294))
	expect_no_row leaf_long time
	expect_equal 'the first row' "$(awk '$1 == "callee" { getline; print $1; exit }' err)" leaf_long
	expect_text err 'counted by Valgrind'
}

test_keys_and_chains_of_tail_calls() {
	count 'leaf_*,*_twin,*jumper,rare,leaf_short/key=[[arg1]]:u64' -g full -- leaves 10 rare
	expect_counts leaf_short:7 instructions 110 110
	expect_counts far_jumper instructions 100 1410
	expect_counts rare instructions 200 1940
}

test_moved_instructions_count_as_they_were() {
	subject counted
	count 'with_*,prologues' -e $ALL_EVENTS -- ./counted prologues
	expect_counts with_pad instructions 100 100
	expect_counts with_nops instructions 100 100
	expect_counts with_call instructions 100 100
	expect_counts with_pointer instructions 100 100
	expect_counts with_branch instructions 160 160
	expect_counts prologues instructions 130 690
	expect_counts with_pointer branches 30 30
	expect_counts prologues branches 70 190
	expect_counts prologues L1-dcache-loads 20 110
	expect_counts prologues L1-dcache-stores 70 100
}

test_each_thread_has_its_own_counts() {
	subject counted
	count work,wait_for_ever -e branches -- ./counted waiting
	expect_counts work instructions $((6000 * 157)) $((6000 * 157))
	expect_counts work branches 6000 6000
	pmshim report --by thread --format csv reports | tr -d '\r' >rows.csv
	expect_between 'the thread that still waits' "$(cell wait_for_ever open_total instructions)" 157000 170000
}

test_children_and_new_images() {
	subject counted
	count 'leaf_*' -- leaves 5 fork
	expect_equal 'reports' "$(count_reports)" 2
	expect_counts leaf_long instructions 1110 1110
	count work -- ./counted exec
	expect_counts work instructions $((3 * 157)) $((3 * 157))
}

test_a_handler_goes_on_after_a_fault() {
	subject counted
	count work -- ./counted faulting
	expect_counts work instructions 157 157
}

test_runs_repeat_whatever_the_environment() {
	local size
	for size in 1 17 40; do
		FILLER=$(printf "%${size}s") count '*printf*@libc.so*,strtol@libc.so*,*_node_fn/items=ret' -- "$BUILT/examples/graph" 20 1 16
		cut -d, -f1-12 rows.csv >"rows.$size"
		diff rows.1 "rows.$size" || fail "the counts differ with a variable of $size bytes"
	done
}

test_totals_agree_with_callgrind() {
	local statements='CREATE TABLE t(a, b);
		WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000)
		INSERT INTO t SELECT i, printf("%d", i * 7919 % 997) FROM n;
		CREATE INDEX i ON t(b); SELECT count(*) FROM t x JOIN t y ON x.b = y.b;'
	$CC -Wl,-z,now -o sql "$TESTS/bench/sql.c" -l:libsqlite3.a -lm || skip "libsqlite3-dev is not installed"
	count "$SQLITE_FUNCTIONS" -- ./sql "$statements"
	under_callgrind ./sql "$statements"
	beside_callgrind >both
	expect_equal "functions within 0.1% ($(cat both))" "$(awk '$4 * $4 <= 0.01' both | wc -l)" 10
}

test_no_view_shows_time() {
	local view
	count 'dispatch,*_node_fn/items=ret' -d -g hooked -- "$BUILT/examples/graph" 20 1 16
	pmshim merge -o merged.json reports
	for view in report 'report --tree' 'report --by thread' 'export -o - --format '{prometheus,callgrind,folded,html}; do
		# shellcheck disable=SC2086
		pmshim $view merged.json | sed '/<style/,/<\/style/d; /<script/,/<\/script/d' >shown
		grep -q _node_fn shown || fail "$view shows no callee"
		! grep -E '\b[Tt]ime\b|[0-9] (ns|us|ms|s)\b|_seconds|[ >]/s\b' shown || fail "$view speaks of time"
	done
	python3 -c 'import json, jsonschema, sys; jsonschema.validate(*(json.load(open(f)) for f in sys.argv[1:]))' \
		reports/*.json "$TESTS/../docs/report.schema.json"
}

test_counts_are_not_mixed_with_others() {
	needs simulator
	UNDER=pmu-sim profile leaf_long leaves 2
	mv reports pmu
	count leaf_long -- leaves 2
	capture pmshim diff --fail-above instructions=50 pmu reports
	expect_status 2
	expect_text err "only NEW was counted by Valgrind"
	capture pmshim diff --fail-above calls=0 pmu reports
	expect_status 0
	capture pmshim report pmu reports
	expect_status 2
	expect_text err 'Valgrind'
}

test_refusals() {
	local flag
	capture pmshim run --valgrind -e cycles -- true
	expect_status 125
	expect_one_line 'cycles: it cannot be counted: Valgrind counts only'
	for flag in --slower-than --interval; do
		capture pmshim run --valgrind $flag 1s -- true
		expect_status 125
		expect_one_line 'no time is measured'
	done
	capture env PATH=/nowhere "$BUILT/pmshim" run --valgrind -- /bin/true
	expect_status 125
	expect_one_line 'valgrind is not in PATH'
	cp "$BUILT/pmshim" "$BUILT/libpmshim.so" .
	capture ./pmshim run --valgrind -- true
	expect_status 125
	expect_one_line "count-amd64-linux, is not with libpmshim.so; run 'make install'"
}

# The manual's recipe passes a rebuild, and fails three more instructions in 157.
test_recipe() {
	needs program:git
	# shellcheck disable=SC2016
	sed -n '/^```sh$/,/^```$/{/```/!p}' "$TESTS/../docs/ci.md" >recipe
	git init -q project
	cd project || fail "git made no directory"
	sed 's/\bwork\b/process_batch/g' "$TESTS/subjects/counted.c" >app.c
	sed -i 's/^int main(int argc, char \*\*argv)/static int run(int argc, char **argv)/' app.c
	echo 'int main(void) { return run(4, (char *[]){"", "", "9", "4"}); }' >>app.c
	printf 'bench: app.c\n\t%s -pthread -o bench app.c\n' "$CC" >Makefile
	git add .
	git -c user.name=test -c user.email=test@example.invalid commit -qm base
	capture env BASE=HEAD bash -e ../recipe
	expect_status 0
	expect_text comment.md same
	sed -i 's/define EXTRA 0/define EXTRA 3/' app.c
	capture env BASE=HEAD bash -e ../recipe
	expect_status 1
	expect_text err 'process_batch: instructions for each item rose from 39.25 to 40 (+1.9%)'
	expect_text comment.md '+1.9%'
}
