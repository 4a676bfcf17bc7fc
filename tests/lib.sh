# shellcheck shell=bash
# What every test can use. A test runs in an empty directory of its own, under `set -eu`, with
# TESTS (this directory), BUILT (the build tree), ARCH and FAILURE_MARK set. With SYSROOT set, what is
# profiled runs in an arm64 guest, and its reports are read here.

CASES=$TESTS/programs
TARGET=$BUILT${SYSROOT:+/arm64}
LIBRARY=${LIBRARY_UNDER_TEST:-$TARGET/libpmshim.so}
BIN=$TARGET/tests/bin
PATH=$BUILT:$BIN:$PATH
UNDER=${SYSROOT:+on_target}
CC="${CC:-cc -O2} -D_GNU_SOURCE -I$CASES"
CXX="${CXX:-c++ -O2} -I$CASES"

# Inside $(...) the exit status is often lost, so it also leaves the file that tests/run looks for.
fail() {
	echo "$*" >&2
	: >"$FAILURE_MARK"
	exit 1
}

skip() {
	echo "$*" >&2
	exit 77
}

on_target() {
	if [ -n "${SYSROOT-}" ]; then
		"$TESTS/arm64/lab" run env PATH="$TARGET:$BIN:/bin:/usr/bin" "$@"
	else
		"$@"
	fi
}

has_library() {
	if [ -n "${LAB_SYSROOT-}" ]; then
		[ -e "/usr/lib/aarch64-linux-gnu/$1" ]
	elif [ -n "${SYSROOT-}" ]; then
		[ -e "$SYSROOT/usr/lib/aarch64-linux-gnu/$1" ]
	else
		PATH=$PATH:/sbin ldconfig -p | grep -F "$1 " >/dev/null
	fi
}

# needs REQUIREMENT...: skips the test unless each is met.
needs() {
	local need
	for need; do
		case $need in
		root) [ "$(on_target id -u)" = 0 ] || skip "only root can give up root" ;;
		namespaces) on_target unshare -Urpmf true 2>/dev/null || skip "namespaces are not allowed here" ;;
		program:*) command -v "${need#*:}" >/dev/null || skip "${need#*:} is not installed" ;;
		library:*) has_library "${need#*:}" || skip "${need#*:} is not installed" ;;
		cpu:*) on_target grep -qw "${need#*:}" /proc/cpuinfo || skip "this CPU or its kernel has no ${need#*:}" ;;
		native) [ -z "${SYSROOT-}${LAB_SYSROOT-}" ] || skip "it cannot be cross-compiled with what is installed" ;;
		no-signing) [[ $CC != *-mbranch-protection* ]] || skip "this unwinder or compiler mishandles signed return addresses" ;;
		arch:*) [ "$ARCH" = "${need#*:}" ] || skip "it is for ${need#*:} only" ;;
		software-events) on_target can-count software || skip "perf_event_open is not allowed here" ;;
		pmu) can-count hardware || skip "this machine has no PMU, or it may not be used" ;;
		simulator)
			needs arch:x86_64
			pmu-sim true 2>/dev/null || skip "ptrace or seccomp is not allowed here"
			;;
		*) fail "needs: '$need' is not known" ;;
		esac
	done
}

# subject NAME [FLAG...]: builds tests/subjects/NAME.c or NAME.cc as ./NAME.
subject() {
	local source=$TESTS/subjects/$1.c compiler=$CC
	[ -f "$source" ] || source+=c compiler=$CXX
	$compiler -pthread -o "$1" "$source" "${@:2}"
}

# capture COMMAND...: leaves its output in ./out and ./err, and its exit status in $status.
capture() {
	status=0
	"$@" >out 2>err || status=$?
}

# preloaded SYMBOLS [VARIABLE=VALUE...] COMMAND...: captures it, with its reports in ./reports.
# UNDER may hold a command to run it under.
preloaded() {
	local under
	read -ra under <<<"${UNDER-}"
	rm -rf reports
	mkdir reports
	capture "${under[@]}" env LD_PRELOAD="$LIBRARY" PMSHIM_SYMBOLS="$1" PMSHIM_OUTPUT="$PWD/reports/%p.json" "${@:2}"
}

# profile SYMBOLS [VARIABLE=VALUE...] COMMAND...: the same for one that must succeed; then `load`.
profile() {
	preloaded "$@"
	expect_status 0
	load reports
}

# load PATH...: reads reports into rows.csv and hooks.csv, for the functions below.
load() {
	pmshim report --format csv "$@" | tr -d '\r' >rows.csv
	pmshim report --hooks --format csv "$@" | tr -d '\r' >hooks.csv
}

# column_of exact|regex CALLEE COLUMN EVENT: a line for each row that matches. Fails if there is no
# such column, and returns 1 if there is no such row.
column_of() {
	local result=0
	CALLEE=$2 awk -F, -v how="$1" -v column="$3" -v event="$4" '
		NR == 1 { for (i = 1; i <= NF; i++) at[$i] = i; if (!(column in at)) exit; next }
		$3 != event { next }
		how == "exact" ? $1 == ENVIRON["CALLEE"] : $1 ~ "^(" ENVIRON["CALLEE"] ")$" { print $at[column]; found = 1 }
		END { exit !(column in at) ? 2 : !found }' rows.csv || result=$?
	((result < 2)) || fail "rows.csv has no column '$3'"
	return $result
}

# cell CALLEE COLUMN [EVENT]: as it is in the CSV. Fails if there is no such row or column.
cell() {
	column_of exact "$1" "$2" "${3-time}" || fail "rows.csv has no row for '$1' and ${3-time}"
}

# sum_of REGEX COLUMN [EVENT]: over the callees that match. Fails if there are none.
sum_of() {
	local cells
	cells=$(column_of regex "$1" "$2" "${3-time}") || fail "rows.csv has no $2 for /$1/ and ${3-time}"
	awk '{ sum += $1 } END { printf "%.0f\n", sum }' <<<"$cells"
}

# has_row REGEX [EVENT]
has_row() {
	column_of regex "$1" calls "${2-time}" >/dev/null
}

# expect_no_row REGEX [EVENT]
expect_no_row() {
	! has_row "$@" || fail "rows.csv has a row for /$1/ and ${2-time}"
}

# The names of the functions that were chosen, sorted, on one line.
chosen() {
	tail -n +2 hooks.csv | cut -d, -f1 | sort | paste -sd' '
}

count_reports() {
	find reports -type f | wc -l
}

expect_equal() {
	[ "$2" = "$3" ] || fail "$1: '$2', expected '$3'"
}

# expect_between WHAT VALUE LOW HIGH
expect_between() {
	(($2 >= $3 && $2 <= $4)) || fail "$1: $2, expected $3 to $4"
}

expect_status() {
	[ "$status" = "$1" ] || fail "exit status $status, expected $1: $(tail -n 5 err)"
}

# expect_text FILE TEXT
expect_text() {
	grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(head -c 2000 "$1")"
}

# expect_one_line TEXT: stderr is a single line of pmshim's, which holds the text.
expect_one_line() {
	expect_equal "lines on stderr ($(head -c 2000 err))" "$(wc -l <err) $(grep -c '^pmshim: ' err)" "1 1"
	expect_text err "$1"
}

expect_silence() {
	[ ! -s err ] || fail "stderr is not empty: $(head -c 2000 err)"
}
