# shellcheck shell=bash
# The saved reports, and variations on them.

SAMPLE=$TESTS/golden/version-1.json
DETAILED=$TESTS/golden/detailed.json
# A month's run with one slow call, two intervals, and a C++ name that is shown as $SHORT_NAME.
TRACED=$TESTS/golden/traced.json
SHORT_NAME='Table<std::string, long>::find'
NASTY=$'=<img src=x onerror="document.title=1">|`a`;b,"c"\n\e[31m\xff 12'

# as_rank RANK [SED_SCRIPT]: the detailed sample, as that rank's.
as_rank() {
	sed "s/\"rank\":\"\"/\"rank\":\"$1\"/; ${2-}" "$DETAILED"
}

# as_run NUMBER [SED_SCRIPT]: the same, as a process of its own.
as_run() {
	sed "s/\"pid\":4711/\"pid\":$1/; ${2-}" "$DETAILED"
}

# The sed script that gives lookup that many nanoseconds, once the probes are taken out.
lookup_takes() {
	echo "s/2947000/$(($1 + 10000))/g"
}

# The detailed sample, with $NASTY for the names of lookup, the program and a thread.
with_nasty_names() {
	local name=${NASTY//\"/\\\"} text
	name=${name//$'\n'/\\n}
	name=${name//$'\e'/\\u001b}
	text=$(<"$DETAILED")
	text=${text//'"lookup"'/"\"$name\""}
	echo "${text//'"router"'/"\"$name\""}"
}

# expect_row FILE WORDS: a line of the file begins with these words, however they are spaced.
expect_row() {
	tr -s ' ' <"$1" | awk -v words="$2" 'index($0 " ", words " ") == 1 { n++ } END { exit !n }' ||
		fail "$1 has no line '$2': $(head -c 3000 "$1")"
}

# json FILE EXPRESSION: prints a Python expression over the file, which is `it`.
json() {
	python3 -c 'import json, sys; it = json.load(open(sys.argv[1], encoding="utf-8")); print(eval(sys.argv[2]))' "$@"
}
