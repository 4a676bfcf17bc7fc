# shellcheck shell=bash
# What 'pmshim run' resolves from debug information: types, fields in expressions, and plug-ins.

# run_and_load ITEMS COMMAND...
run_and_load() {
	rm -rf reports
	mkdir reports
	capture pmshim run -o "$PWD/reports/%p.json" -s "$1" -- "${@:2}"
	expect_status 0
	load reports
}

tallies() {
	awk -F, '$3 == "time" { print $1, $4 ($6 ? " " $6 : "") }' rows.csv | sort
}

build_nodes() {
	subject nodes -g
	subject nodes -g -DPLUGIN -shared -fPIC -o plugin.so
}

test_vpp_nodes() {
	local compiler
	for compiler in cc clang; do
		command -v $compiler >/dev/null || continue
		CC="$compiler -O2 -I$CASES" build_nodes
		run_and_load preset:vpp-nodes ./nodes ./plugin.so
		expect_equal 'nodes' "$(wc -l <out)" 6
		tallies | diff - <(sort out)
		! grep -q 'names alone' err || fail 'it fell back on names'
	done
	PMSHIM_CALLGRAPH=hooked run_and_load preset:vpp-nodes,main ./nodes ./plugin.so
	tallies | grep -v ^main | diff - <(sort out)
	PMSHIM_SAMPLE=10 run_and_load preset:vpp-nodes ./nodes
	expect_text err '/outer: calls inside one that is not measured are counted too'
}

test_vpp_nodes_without_debug_information() {
	subject nodes
	run_and_load preset:vpp-nodes ./nodes
	expect_equal 'under pmshim run' "$(tallies)" 'lookup_node_fn 100 800'
	expect_text err "'preset:vpp-nodes': with no debug information to hand, functions are chosen by their names alone"
	profile preset:vpp-nodes ./nodes
	expect_equal 'preloaded' "$(tallies)" 'lookup_node_fn 100 800'
	expect_one_line 'by their names alone'
}

test_type() {
	build_nodes
	run_and_load 'type:vlib_node_function_t/key=node->node_index,!help*' ./nodes ./plugin.so
	expect_equal 'rows' "$(tallies | cut -d' ' -f1 | paste -sd' ')" \
		'from_plugin:5 generate:0 lookup_node_fn:1 output:3 output:4 rewrite:2'
	run_and_load 'type:vlib_node_function_t@plug*' ./nodes ./plugin.so
	expect_equal 'in one module' "$(chosen)" from_plugin
	capture pmshim list symbols ./nodes 'type:vlib_node_function_t/items=frame->n_vectors'
	profile "$(sed -n "1s/^PMSHIM_SYMBOLS='\(.*\)'\$/\1/p" out)" ./nodes
	expect_equal 'from the list' "$(chosen) $(cell helper items)" 'generate helper lookup_node_fn output rewrite 1600'
	capture pmshim list symbols ./nodes type:vlib_frame_t
	expect_status 2
	expect_one_line 'has no such typedef of a function'
	run_and_load type:vlib_frame_t ./nodes
	expect_text err "'type:vlib_frame_t': the program's debug information has no such typedef"
}

test_plugins_and_later_programs() {
	build_nodes
	export TMPDIR=$PWD/temporary
	mkdir temporary
	run_and_load 'from_plugin/items=frame->n_vectors' sh -c './nodes /proc/self/fd/7 7<plugin.so'
	expect_equal 'items' "$(tallies)" 'from_plugin 100 800'
	run_and_load 'from_plugin/items=frame->count' ./nodes ./plugin.so
	expect_text err "from_plugin: vlib_frame_t has no member 'count'"
	expect_equal 'what the program printed' "$(wc -l <out)" 6
	expect_equal 'files left behind' "$(ls temporary)" ''
	run_and_load 'output/items=frame->n_vectors' ./nodes
	TMPDIR=$PWD/missing run_and_load 'output/items=frame->n_vectors' ./nodes
	expect_equal 'items, with no way to ask the tool' "$(tallies)" 'output 200 1600'
}

test_fields_in_expressions() {
	local items want
	subject values -g
	while read -r items want; do
		run_and_load "$items" ./values </dev/null
		expect_equal "$items" "$(tallies | paste -sd' ')" "$want"
	done <<-'END'
		push/items=delta(queue->length)*2 push 11 90
		push/name=queue->names[queue->kind&1] push:large 6 push:small 5
		push/name=kinds[queue->kind>1]/items=[&queue->neighbour]>0 push:large 4 4 push:small 7 6
		push/name=current_query push:first 3 push:second 8
		next/items=ret->kind+1 next 10 20
		wide/key=ninth/items=last wide:-9 3 48
	END
}
