# shellcheck shell=bash
# The project's own checks, each shown to fail when it should.

# includes FILE HEADER
includes() {
	mkdir -p "tree/${1%/*}"
	echo "#include \"$2\"" >>"tree/$1"
}

# check_tree_with [FILE HEADER]: captures the check of a small, sound tree with that include added.
check_tree_with() {
	rm -rf tree
	includes shim/rt/sys.h arch/arch.h
	includes shim/arch/arch.h rt/base.h
	includes shim/elf/file.c elf/file.h
	includes shim/elf/file.c elf/names.h
	includes shim/elf/file.h rt/sys.h
	includes tools/tool.c model/load.h
	includes tools/model/load.h elf/file.h
	touch tree/{shim/rt/base.h,shim/elf/names.h,tools/tool.h}
	printf 'include shim/%s/Makefile.inc\n' rt arch elf >tree/Makefile.am
	(($# == 0)) || includes "$@"
	capture "$TESTS/../.ci/check-includes" tree
}

# expect_include_refused FILE HEADER TEXT
expect_include_refused() {
	check_tree_with "$1" "$2"
	expect_status 1
	expect_text err "$3"
}

test_includes_point_one_way() {
	check_tree_with
	expect_status 0
	expect_silence
	expect_include_refused shim/rt/text.c elf/names.h 'elf comes after rt'
	expect_include_refused shim/rt/text.c ../elf/names.h 'elf comes after rt'
	expect_include_refused shim/elf/file.c tool.h 'must not depend on the tool'
	expect_include_refused shim/new/file.c rt/sys.h 'does not list both folders'
	expect_include_refused shim/elf/names.c elf/file.h 'tsort: shim/elf/names'
	expect_include_refused tools/model/load.c tool.h 'tsort: tools/model/load'
}

# run_alone BODY [VARIABLE=VALUE...]: captures a copy of the runner, on one test with that body.
run_alone() {
	mkdir -p copy/{cli,pmu,unit,programs/none}
	cp "$TESTS"/{run,lib.sh} copy
	touch copy/{cli,pmu}/none.sh copy/programs/none/case.sh
	printf 'callee,module,event,calls\nwork,app,time,7\n' >rows.csv
	printf 'test_it() {\ncp %q .\n%s\n}\n' "$PWD/rows.csv" "$1" >copy/unit/one.sh
	capture env -u EXPECTED_SKIPS "${@:2}" bash copy/run "$BUILT" 'unit/*'
}

# shellcheck disable=SC2016
test_unknown_callee_or_column_fails() {
	local claim
	run_alone 'expect_equal calls "$(cell work calls) $(sum_of "w.*" calls)" "7 7"; expect_no_row play'
	expect_status 0
	for claim in 'cell play calls' 'cell work cals' 'cell work calls cycles' 'sum_of play calls' \
		'sum_of work cals' 'expect_no_row work'; do
		run_alone ": \"\$($claim)\""
		expect_status 1
		expect_text out 'rows.csv has'
	done
}

test_unexpected_skip_fails() {
	echo 'unit/one/*: no PMU' >expected
	run_alone 'skip no PMU' EXPECTED_SKIPS="$PWD/expected"
	expect_text out '0 failed, 1 skipped'
	run_alone 'skip no compiler' EXPECTED_SKIPS="$PWD/expected"
	expect_text out '1 failed, 0 skipped'
	expect_status 1
}

test_assertions() {
	local shim=$TESTS/../shim source=$TESTS/unit/assertion.c line
	$CC -I"$shim" -I"$shim/arch/$ARCH" -o without "$source"
	capture ./without
	expect_equal 'status and evaluations without assertions' "$status $(<out)" '0 0'
	$CC -I"$shim" -I"$shim/arch/$ARCH" -DPMS_ASSERTIONS -o with "$source" "$BUILT/libcommon.a"
	capture ./with
	[[ $status -gt 128 && $(kill -l "$status") == @(ILL|TRAP) ]] || fail "exit status $status, expected a trap"
	line=$(grep -n '== 0' "$source" | cut -d: -f1)
	expect_equal 'the message' "$(<err)" "pmshim: assertion failed: $source:$line: ++evaluations == 0"
}
