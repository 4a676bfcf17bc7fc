# shellcheck shell=bash
# What the other suites test on x86-64, and the program tests do not reach.

test_units() {
	on_target unit-basics
	on_target unit-relocate
}

# Every other test here reads an arm64 report on the host.
test_reports_from_x86_open() {
	cp "$TESTS"/golden/version-1.json .
	on_target pmshim report --format csv version-1.json | diff "$TESTS/golden/rows.csv" -
}

test_tool_runs_the_example() {
	local name packets
	capture on_target pmshim run -s '*_node_fn/items=ret' -o graph.json -- "$TARGET/examples/graph" 8 2 16
	expect_status 0
	expect_text err IPC
	load graph.json
	expect_equal 'nodes' "$(wc -l <out)" 5
	while read -r name _ _ packets _; do
		expect_equal "packets of $name" "$(cell "$name" items)" "$packets"
	done <out
}

# Where the start files carry the mark, the loader guards the library's code too.
test_library_has_landing_pads() {
	subject guarded_shim -fno-builtin
	profile 'work,strlen' ./guarded_shim
	expect_equal 'measured' "$(cell work measured cycles)" 10
	expect_between 'through the GOT' "$(cell strlen measured cycles)" 10 1000
}

test_stack_that_a_probe_needs() {
	local first later
	subject stack_use -Wl,-z,now
	profile work ./stack_use
	read -r first later <out
	expect_between 'bytes in a first call' "$first" 176 1536
	expect_between 'bytes in a later call' "$later" 176 768
}
