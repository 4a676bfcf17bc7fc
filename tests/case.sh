# shellcheck shell=bash
# Runs one directory of tests/programs with and without the library. It passes when the output and
# the exit status are the same both ways, pmshim's own lines aside, and the reports bear out its
# case.sh, which sets:
#
#   WHAT        one line on what it shows
#   BUILD, RUN  commands; BUILD uses $CC and $CXX, which carry the level of optimisation
#   HOOK        PMSHIM_SYMBOLS
#   EXPECT      claims on `calls`, as NAME=N or NAME>=N
#   MEASURED    claims on `measured`; at least one must be above 0, for a function that was not refused
#
# and perhaps MAY_REFUSE (names that may be refused instead), SAYS (text on stderr), EVENTS,
# ALSO_PRELOAD, NEEDS (see lib.sh), ONCE (no compiler variants), UNDER_RUN (`pmshim run` starts it, and
# collects what it cannot report itself), and a function `verify`.

# launch NAME [VARIABLE=VALUE...] [COMMAND...]: also waits for any child that still holds stdout.
launch() {
	eval "$UNDER timeout -k 1 100 env \"\${@:2}\" $RUN 2>$1.err" </dev/null | timeout 250 cat >"$1.out"
	return "${PIPESTATUS[0]}"
}

# check_claims COLUMN CLAIM...: a name stands for its compiler clones too. Sets $proven to the number
# of claims that were checked and are above 0.
check_claims() {
	local claim name got
	proven=0
	for claim in "${@:2}"; do
		name=${claim%%[>=]*}
		if [[ ,${MAY_REFUSE-}, == *,$name,* ]] && grep -qE "^$name(\.[^,]*)?,[^,]*,refused,." hooks.csv; then
			continue
		fi
		# A function that was hooked and never called has no row.
		if ! has_row "$name(\\..*)?" && grep -q "^$name," hooks.csv; then
			got=0
		else
			got=$(sum_of "$name(\\..*)?" "$1")
		fi
		case $claim in
		*'>='*) [ "$got" -ge "${claim##*=}" ] ;;
		*) [ "$got" -eq "${claim##*=}" ] ;;
		esac || fail "$1 is $got, expected $claim"
		((${claim##*=} == 0)) || proven=$((proven + 1))
	done
}

run_case() {
	local plain=0 hooked=0 words proven starter
	# clang keeps functions in the order of the source without being asked.
	# shellcheck disable=SC2034
	[[ $CC == clang* ]] && IN_ORDER= || IN_ORDER=-fno-toplevel-reorder
	# shellcheck disable=SC2034
	[ "$ARCH" = x86_64 ] && NO_PADS=-fcf-protection=none || NO_PADS=
	cp -r "$CASES/$1"/. .
	chmod -R u+w .
	# shellcheck source=/dev/null
	. ./case.sh
	echo "$WHAT" >&2
	read -ra words <<<"${NEEDS-}"
	needs "program:${CC%% *}" "${words[@]}"
	eval "$BUILD" >build.log 2>&1 || fail "it does not build: $(tail -n 5 build.log)"
	mkdir reports
	starter=(LD_PRELOAD="$LIBRARY ${ALSO_PRELOAD-}")
	[ -z "${UNDER_RUN-}" ] || starter=(pmshim run -q --)

	launch plain LD_PRELOAD="${ALSO_PRELOAD-}" || plain=$?
	((plain < 124 || plain > 127)) || fail "exit status $plain without the library"
	launch hooked PMSHIM_SYMBOLS="$HOOK" PMSHIM_EVENTS="${EVENTS-}" PMSHIM_OUTPUT="$PWD/reports/%p.json" \
		"${starter[@]}" || hooked=$?
	expect_equal 'exit status' "$hooked" "$plain"
	diff plain.out hooked.out >&2 || fail "stdout differs"
	sed '/^pmshim:/d' hooked.err | diff plain.err - >&2 || fail "stderr differs"
	[ -z "${SAYS-}" ] || expect_text hooked.err "$SAYS"

	load reports
	read -ra words <<<"$EXPECT"
	check_claims calls "${words[@]}"
	read -ra words <<<"${MEASURED-}"
	check_claims measured "${words[@]}"
	((proven)) || fail "it asserts no measurement; add one to MEASURED"
	[ "$(type -t verify)" != function ] || verify
}
