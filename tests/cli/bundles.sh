# shellcheck shell=bash
# Bundles: the built-in ones, the user's files, and what a mistake in one gets.

test_codes_agree_with_the_vendors() {
	needs arch:x86_64
	unit-bundles >compared
	expect_between 'codes compared' "$(cat compared)" 500 5000
}

test_family_of_each_model() {
	needs arch:x86_64
	unit-families
}

test_manual_is_current() {
	pmshim list bundles --markdown | diff - <(sed -n '/^## Families$/,$p' "$TESTS/../docs/bundles.md") ||
		fail "docs/bundles.md is out of date; replace it from '## Families' on by 'pmshim list bundles --markdown'"
}

write_bundle() {
	mkdir -p "$1"
	cat >"$1/mine.bundle" <<-'END'
		# A comment
		description Faults, by the größe of a batch.
		include context-switches
		event faults = page-faults   # another

		cpu zen4
		event work = r00c1
		cpu generic
		event work = cpu/event=0xc2, umask=2/
		cpu all
		metric Faults [/item] = FAULTS / items
		help Fewer are
		help better.
	END
}

# What a directory's bundle comes to, apart from its path.
details() {
	PMSHIM_BUNDLE_PATH=$1 pmshim list bundles "${2-mine}" | sed 's/^mine ([^)]*)//I'
}

test_own_bundle() {
	write_bundle own
	LIBPFM_FORCE_PMU=amd64_fam19h_zen4 details own >zen
	LIBPFM_FORCE_PMU=icx details " :$PWD/own:" >other
	expect_text zen r00c1
	expect_text other 'cpu/event=0xc2, umask=2/'
	expect_text other 'metric Faults [/item] = faults / items'
	expect_text other 'Fewer are better.'
	expect_text other 'metric Context switches'
	PMSHIM_BUNDLE_PATH=own pmshim list bundles | grep '^mine .* größe' >/dev/null

	needs software-events
	subject kernel_work
	profile touch PMSHIM_BUNDLE_PATH=own PMSHIM_BUNDLE=Mine ./kernel_work
	expect_equal 'calls under the alias' "$(cell touch measured faults)" "$(cell touch calls)"
}

test_files_from_other_systems() {
	write_bundle plain
	mkdir crlf cr bom wide big upper pasted
	sed 's/$/\r/' plain/mine.bundle >crlf/mine.bundle
	tr '\n' '\r' <plain/mine.bundle >cr/mine.bundle
	printf '\xef\xbb\xbf' | cat - plain/mine.bundle >bom/mine.bundle
	iconv -f UTF-8 -t UTF-16LE bom/mine.bundle >wide/mine.bundle
	iconv -f UTF-8 -t UTF-16BE bom/mine.bundle >big/mine.bundle
	sed -E 's/^(cpu.*|include.*|[a-z]+)/\t\U\1/' plain/mine.bundle >upper/MINE.BUNDLE
	sed 's/ /\xc2\xa0/g' plain/mine.bundle >pasted/mine.bundle
	details plain >wanted
	for kind in crlf cr bom wide big upper pasted; do
		details $kind | diff wanted -
	done
}

test_mistakes_name_the_line() {
	local line cause
	while IFS='|' read -r line cause; do
		printf 'event cycles\r\n\r\n%s\r\n' "$line" >bad.bundle
		PMSHIM_BUNDLE_PATH=. capture pmshim run -b bad -- true
		expect_status 125
		expect_one_line "bad.bundle:3: "
		expect_text err "$cause"
	done <<-END
		evnt cycles|the keyword is not known
		cpu pentium|no such family
		event a = cycles, faults|not one event
		event a = cycels|'cycels': neither perf
		event cycles = r1|defined twice
		event time = r1|neither time nor items
		metric M = cycles / instructions|'instructions': the name is not known
		metric M = (cycles|not closed
		metric M [% = cycles|not a metric
		help Text|follows no metric
		include bad|no such bundle
		description $(printf 'x%.0s' {1..1100})|longer than 1024
	END
	echo 'include two' >one.bundle
	echo 'include one' >two.bundle
	preloaded '' PMSHIM_BUNDLE_PATH=. PMSHIM_BUNDLE=one "$BUILT/examples/graph" 1 1
	expect_status 0
	expect_one_line 'do two include each other?'
	PMSHIM_BUNDLE_PATH=missing capture pmshim run -- true
	expect_status 125
	expect_one_line "PMSHIM_BUNDLE_PATH: 'missing'"
}

test_nothing_for_this_cpu() {
	subject names
	LIBPFM_FORCE_PMU=amd64_fam19h_zen3 capture pmshim run -b topdown -s items -o r.json -- ./names
	expect_status 0
	expect_text r.json 'topdown: not counted: the bundle has no events for this CPU, whose family is zen3'
}

test_list_says_what_works() {
	needs simulator
	pmu-sim pmshim list bundles >with
	pmu-sim --fail 2 pmshim list bundles >without
	expect_equal 'with and without a PMU' "$(awk '$1 == "inst-and-clock" { print $2 }' with without | paste -sd' ')" 'yes no'
	expect_text without 'no PMU'
}
