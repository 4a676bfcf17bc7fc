# shellcheck shell=bash
# pmshim merge, and what keeps calls from being counted twice.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

# make_ranks COUNT: in ./ranks. Rank R's lookup takes R + 1 ms, but rank 2's takes 500.
make_ranks() {
	local rank
	mkdir ranks
	for ((rank = 0; rank < $1; rank++)); do
		as_rank $rank "$(lookup_takes $((rank == 2 ? 500000000 : (rank + 1) * 1000000)))" >ranks/$rank.json
	done
}

spread_of() {
	echo "$(cell "$1" reports) $(cell "$1" self_min) $(cell "$1" self_mean) $(cell "$1" self_max) $(cell "$1" slowest)"
}

test_under_mpirun() {
	needs program:mpirun
	subject ranks
	mkdir reports
	OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_plm=isolated \
		OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
		mpirun -np 4 pmshim run -q -s step,solve -o 'reports/%r.json' -- ./ranks
	expect_equal 'files' "$(echo reports/*)" "$(echo reports/{0..3}.json)"
	pmshim merge -o job.json reports
	load job.json
	expect_equal 'calls and the slowest' "$(cell step calls) $(cell solve calls) $(cell solve slowest)" '100 20 rank 2'
	pmshim report job.json >table
	expect_text table 'rank 2 lags'
}

test_a_merge_reads_as_its_parts() {
	local flags
	make_ranks 3
	sed 's/18446744073709551615/1/' "$SAMPLE" >ranks/other.json
	pmshim merge -o job.json.gz ranks
	gzip -t job.json.gz
	for flags in '' '--by thread' '--by rank' --raw --hooks '--tree --format csv' '--format json'; do
		# shellcheck disable=SC2086
		diff <(pmshim report $flags ranks) <(pmshim report $flags job.json.gz)
	done
}

test_a_merge_follows_the_schema() {
	/usr/bin/python3 -c 'import jsonschema' || skip 'python3-jsonschema is not installed'
	make_ranks 2
	pmshim merge -o job.json ranks
	/usr/bin/python3 -m jsonschema -i job.json -i "$DETAILED" "$TESTS/../docs/report.schema.json"
}

# More than are kept apart, in stages that are on both sides of that limit.
test_stages_make_no_difference() {
	make_ranks 140
	pmshim merge -o whole.json ranks
	pmshim merge -o a.json ranks/{0..4}.json
	pmshim merge -o b.json ranks/{5..135}.json
	pmshim merge -o ab.json a.json b.json
	pmshim merge -o staged.json ab.json ranks/{136..139}.json
	cmp whole.json staged.json
	load ranks/{139..136}.json b.json a.json
	expect_equal 'spread' "$(cell lookup calls) $(spread_of lookup)" '154000 140 1000000 74050000 500000000 rank 2'
	pmshim report --format csv whole.json | tr -d '\r' | diff - rows.csv
	capture pmshim report --by rank whole.json
	expect_one_line 'keeps only their sum'
	truncate -s 99 ranks/7[01].json
	capture pmshim merge -o whole.json ranks
	expect_status 2
	expect_one_line 'ranks/70.json: the file is cut short'
}

test_nothing_is_counted_twice() {
	local inputs
	make_ranks 3
	cp ranks/1.json copy.json
	as_rank 1 's/"duration_ns":10000000/"duration_ns":5/; s/"calls":1100/"calls":7/' >early.json
	pmshim merge -o job.json ranks
	for inputs in 'ranks copy.json' 'ranks early.json' 'early.json ranks' 'job.json early.json' 'copy.json job.json'; do
		# shellcheck disable=SC2086
		capture pmshim merge -o out.json $inputs
		expect_one_line 'counted once'
		load out.json
		expect_equal "calls of $inputs" "$(cell lookup calls) $(cell lookup reports)" '3300 3'
	done
	as_rank 1 's/"started_ns":1798192800/"started_ns":1798192801/' >after-a-reset.json
	load job.json after-a-reset.json
	expect_equal 'calls after a reset' "$(cell lookup calls)" 4400
	pmshim merge -o a.json ranks/[01].json
	pmshim merge -o b.json ranks/[12].json
	capture pmshim merge -o out.json a.json b.json
	expect_status 2
	expect_one_line 'some of its calls are in a.json too'
}

test_whole_or_not_at_all() {
	make_ranks 3
	echo before >job.json
	head -c 999 ranks/1.json >ranks/cut.json
	capture pmshim merge -o job.json ranks
	expect_status 2
	expect_one_line 'ranks/cut.json: the file is cut short'
	rm ranks/cut.json
	capture bash -c 'ulimit -f 2 && pmshim merge -o job.json ranks'
	expect_status 2
	expect_one_line 'it was not written'
	expect_equal 'what is left' "$(cat job.json) $(find . -name '.pmshim*')" 'before '
	ln -s ranks/0.json link
	capture pmshim merge -o link ranks
	expect_status 2
	expect_one_line 'both an input and the output'
	capture pmshim export --format folded -o /dev/full ranks
	expect_status 2
}

test_progress_on_a_terminal() {
	needs program:script
	make_ranks 2
	SHELL=$BASH script -qec 'pmshim merge -o job.json <(sleep 1; cat ranks/0.json) ranks/1.json' /dev/null >terminal
	expect_text terminal '1 of 2 reports'
	capture pmshim merge -o job.json <(sleep 1 && cat ranks/0.json) ranks/1.json
	expect_silence
}
