# shellcheck shell=bash
# The parts that can be tested alone.

test_basics() {
	unit-basics
}

test_filters_run_as_in_the_kernel() {
	unit-bpf
}

test_timeline() {
	unit-timeline
}

test_relocator() {
	unit-relocate
}

# Unnamed cold parts, which are refused, are up to a third of a stripped file's entries.
expect_relocated() {
	local moved refused
	needs arch:x86_64
	[ -f "$1" ] || skip "$1 is not installed"
	relocate-all "$1" >counts
	read -r moved refused <counts
	expect_between "functions moved in $1" "$moved" $((refused * 3 / 2 + 1000)) 1000000
}

test_relocator_on_libc() {
	expect_relocated "$(cc -print-file-name=libc.so.6)"
}

test_relocator_on_libstdcxx() {
	expect_relocated "$(cc -print-file-name=libstdc++.so.6)"
}

test_relocator_on_libsqlite3() {
	expect_relocated "$(cc -print-file-name=libsqlite3.so.0)"
}

test_relocator_on_python3() {
	expect_relocated /usr/bin/python3
}

test_fuzz_settings() {
	OPTIMIZE=-O0 "$TESTS/fuzz/run" settings -seed=1 -runs=20000
}

test_fuzz_expression() {
	OPTIMIZE=-O0 "$TESTS/fuzz/run" expression -seed=1 -runs=40000
}

test_fuzz_elf() {
	OPTIMIZE=-O0 "$TESTS/fuzz/run" elf -seed=1 -runs=15000
}

test_fuzz_report() {
	OPTIMIZE=-O0 "$TESTS/fuzz/run" report -seed=1 -runs=10000
}
