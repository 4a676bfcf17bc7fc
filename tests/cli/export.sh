# shellcheck shell=bash
# pmshim export, with the real consumer of each format.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"

# export_both FORMAT: the detailed sample as ./plain, and with bad names as ./nasty.
export_both() {
	with_nasty_names >nasty.json
	pmshim export --format "$1" -o plain "$DETAILED"
	pmshim export --format "$1" -o nasty nasty.json
}

pprof() {
	HOME=$PWD GOTOOLCHAIN=local go tool pprof -symbolize=none -nodefraction=0 "$@"
}

# Profiles a program with debug information, and sets $place to where solve() is.
profile_with_source() {
	subject ranks -g
	profile solve ./ranks
	place=ranks.c:$(grep -n 'void solve' "$TESTS/subjects/ranks.c" | cut -d: -f1)
}

test_pprof() {
	needs program:go
	export_both pprof
	pprof -top -unit=ns plain | sed 's/^ *//' >out
	expect_row out '2937000ns 66.12% 66.12% 2937000ns 66.12% lookup'
	expect_row out '400000ns 9.00% 99.89% 4342000ns 97.75% dispatch'
	pprof -top -sample_index=calls plain | sed 's/^ *//' >out
	expect_row out '3000 48.39% 48.39% 3000 48.39% hash'
	pprof -comments plain >out
	expect_text out 'l3-miss: it is an estimate for 1 callee'
	pprof -top nasty >out
	expect_text out '"c"\x0a\x1b[31m\xff 12'
	profile_with_source
	pmshim export --format pprof -o real reports
	pprof -top -lines real >out
	expect_text out "$place"
}

test_callgrind() {
	needs program:callgrind_annotate
	export_both callgrind
	callgrind_annotate --show=time,calls --show-percs=no --threshold=100 plain 2>err | sed 's/^ *//' >out
	expect_silence
	expect_row out '4,442,000 6,200 PROGRAM TOTALS'
	expect_row out '2,937,000 1,100 ???:lookup [router]'
	callgrind_annotate --inclusive=yes --show=time --show-percs=no plain | sed 's/^ *//' >out
	expect_row out '4,342,000 ???:dispatch [router]'
	callgrind_annotate nasty >out 2>err
	expect_silence
	expect_text out '"c"\x0a\x1b[31m\xff 12'
}

test_source_lines() {
	local compiler
	for compiler in cc clang; do
		command -v $compiler >/dev/null || continue
		CC="$compiler -O2" profile_with_source
		pmshim export --format callgrind -o - reports >out
		expect_equal "source from $compiler" "$(sed -n 's/^fl=([0-9]*) //p' out | xargs realpath):$(tail -n 1 out | cut -d' ' -f1)" \
			"$TESTS/subjects/$place"
	done
	subject ranks -g -O0
	capture pmshim export --format callgrind -o - reports
	expect_one_line 'not the build that was profiled'
	! grep ranks.c out || fail 'the lines of another build were used'
}

test_folded() {
	local draw
	export_both folded
	expect_row plain 'dispatch;run_chain;run_node;classify;hash 5000'
	capture pmshim export --format folded --event l3-miss -o - "$DETAILED"
	expect_row out 'dispatch;lookup 32000'
	expect_one_line 'it is an estimate'
	capture pmshim export --format folded --event cycles -o - "$DETAILED"
	expect_status 2
	draw=$(command -v flamegraph.pl || find /usr/{share,lib/*}/perl5 -name flamegraph.pl 2>/dev/null | head -n 1 || :)
	[ -n "$draw" ] || skip 'flamegraph.pl (libdevel-nytprof-perl) is not installed'
	perl "$draw" plain >plain.svg
	expect_text plain.svg 'dispatch (4,342,000 samples, 97.75%)'
	perl "$draw" nasty >nasty.svg 2>err
	expect_silence
	expect_text nasty.svg '\x2012 (2,937,000 samples, 66.12%)'
}

test_prometheus() {
	local file
	export_both prometheus
	expect_row plain 'pmshim_self_seconds_total{program="router",module="router",callee="lookup"} 0.002937000'
	expect_row plain 'pmshim_self_events_total{program="router",module="router",callee="lookup",event="l3-miss"} 8000'
	pmshim export --format prometheus -o namesakes "$SAMPLE"
	expect_equal 'series that are there twice' "$(sed 's/ [^ ]*$//' namesakes | sort | uniq -d)" ''
	! grep 'seconds.*helper@0x1300' namesakes || fail 'what was not measured has a series'
	needs program:promtool
	for file in plain nasty namesakes; do
		promtool check metrics <$file
	done
}

test_a_report_without_calls_or_events() {
	local format
	subject ranks
	profile absent ./ranks
	mv reports empty
	profile solve PMSHIM_BUNDLE=calls ./ranks
	for format in html pprof callgrind prometheus folded; do
		pmshim export --format $format -o nothing empty
		pmshim export --format $format -o out reports
	done
	expect_equal 'folded' "$(cat nothing out)" 'solve 5'
}

test_chrome_trace_keeps_nanoseconds_after_a_month() {
	pmshim export --format chrome-trace -o out "$TRACED"
	expect_text out '"ts": 2591999958999.999,'
	expect_text out '"ts": 2591999959001.233,'
}

test_an_interval_without_a_process_is_damage() {
	local format
	sed 's/"process":1,//' "$TRACED" >odd.json
	for format in html chrome-trace; do
		capture pmshim export --format $format -o page odd.json
		expect_status 2
		expect_one_line 'the report is damaged: "process"'
	done
}
