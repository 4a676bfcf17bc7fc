# shellcheck shell=bash
# The manual pages, --help and bash completion agree with the tool.
# shellcheck source=tests/cli/server.bash
. "$TESTS/cli/server.bash"

SOURCE=${TESTS%/*}
PAGES=$SOURCE/tools/man

commands() {
	pmshim --help | sed -nE 's/^  ([a-z]+)  .*/\1/p'
}

flags_of() {
	pmshim "$1" --help | sed -nE 's/^ +((-[a-z], )?--[a-z-]+).*/\1/p' | tr -s ', ' '\n'
}

# plain PAGE
plain() {
	sed 's/\\-/-/g' "$PAGES/$1"
}

test_pages_are_well_formed() {
	needs program:mandoc
	mandoc -T lint -W warning "$PAGES"/*.[1-9]
}

test_every_command_and_flag_is_described() {
	local command flag
	expect_between 'commands' "$(commands | wc -l)" 10 99
	expect_between 'flags of run' "$(flags_of run | wc -l)" 18 99
	for command in $(commands); do
		pmshim "$command" --help | grep "^Example: .*pmshim $command" >/dev/null || fail "$command --help has no example"
		plain pmshim.1 | awk -v command="$command" '/^\.S[SH] / { inside = $3 == command } inside' >section
		[ -s section ] || fail "pmshim.1 lacks $command"
		for flag in $(flags_of "$command"); do
			grep -qE -- "(^|[ \"[])$flag([^a-z-]|\$)" section || fail "pmshim.1 lacks $command $flag"
		done
	done
}

test_lists_of_flags_are_current() {
	"$PAGES/update" pmshim <"$PAGES/pmshim.1" >fresh
	diff "$PAGES/pmshim.1" fresh || fail "pmshim.1 is out of date; run 'make update-man'"
	sed 's/^Only the first N rows/Some rows/' "$PAGES/pmshim.1" >stale
	! cmp -s stale "$PAGES/pmshim.1" || fail 'the edit changed nothing'
	"$PAGES/update" pmshim <stale | diff "$PAGES/pmshim.1" -
}

test_every_variable_is_described() {
	local variable
	grep -oE '"PMSHIM_[A-Z_]+"' "$SOURCE/shim/config/settings.c" | tr -d '"' | grep -vxE 'PMSHIM_(RESOLVER|RUN|VALGRIND|WINDOW)' | sort -u >known
	expect_between 'variables' "$(wc -l <known)" 13 99
	while read -r variable; do
		grep -qx ".B $variable" "$PAGES/libpmshim.7" || fail "libpmshim.7 lacks $variable"
	done <known
	expect_equal 'variables that the library lacks' "$(grep -ohE 'PMSHIM_[A-Z_]+' "$PAGES"/*.[1-9] | sort -u | comm -23 - known)" ''
}

test_every_field_of_a_report_is_described() {
	needs program:python3
	python3 - "$SOURCE/docs/report.schema.json" "$PAGES/pmshim-report.5" <<-'END'
		import json, re, sys
		schema, words = json.load(open(sys.argv[1])), set(re.findall(r"\w+", open(sys.argv[2]).read()))
		missing = {*schema["properties"], *schema["$defs"]["sums"]["properties"]} - words
		assert not missing, missing
	END
}

test_every_link_leads_somewhere() {
	needs program:python3
	python3 - "$SOURCE" <<-'END'
		import pathlib, re, sys
		source = pathlib.Path(sys.argv[1]).resolve()
		pages = [source / "README.md", *source.glob("docs/*.md")]
		def prose(page):
		    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))
		def anchors(page):
		    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
		    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}
		broken, reached = [], set()
		for page in pages:
		    for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
		        target = page.parent / name if name else page
		        reached.add(target)
		        if not target.exists() or anchor and anchor not in anchors(target):
		            broken.append(f"{page.name}: {name}#{anchor}")
		assert not broken, broken
		assert set(pages[1:]) <= reached, set(pages[1:]) - reached
	END
}

test_every_page_is_installed() {
	local page
	for page in "$SOURCE"/docs/*; do
		grep -qwF "docs/${page##*/}" "$SOURCE/Makefile.am" || fail "dist_doc_DATA lacks docs/${page##*/}"
	done
}

test_the_example_bundle_loads() {
	plain pmshim-bundle.5 | sed -n '/^\.nf/,/^\.fi/{/^\./!p}' >splits.bundle
	capture env PMSHIM_BUNDLE_PATH=. pmshim list bundles splits
	expect_status 0
	expect_text out 'Loads that cross a cache line.'
}

# offers WORD...: what Tab offers for the last, on one line. The words are as bash splits them.
offers() {
	COMP_WORDS=(pmshim "$@") COMP_CWORD=$#
	_pmshim pmshim
	echo "${COMPREPLY[*]}"
}

# expect_offers EXPECTED WORD...
expect_offers() {
	expect_equal "offers for '${*:2}'" "$(offers "${@:2}")" "$1"
}

test_completion() {
	# shellcheck source=tools/completion/pmshim.bash
	. "$SOURCE/tools/completion/pmshim.bash"
	expect_offers 'report recover' re
	expect_offers '--callers --callees' report --call
	expect_offers '--detail --delay --duration' run -q --d
	expect_offers 'pprof prometheus' export --format p
	expect_offers 'callee thread process' top --by ''
	expect_offers '--help --output --remove' recover --
	expect_offers '' report --limit ''
	expect_offers 'reset' ctl -o x.json --count 3 1 re
	expect_offers 'csv' report --format = c
	expect_offers 'off hooked full' run --callgraph =
	expect_offers 'calls,page-faults' run -b calls,pa
	expect_offers 'instructions' run -s work/key = arg1 : u8 -e instr
	expect_offers 'pmshim' run -s preset : redis -o x.json pmshim
	expect_offers '' run -- ls --d
	expect_offers '' run -s ''
	expect_offers 'redis' list presets r
	expect_offers 'start stop status' ctl --children 1 st
	expect_offers 'inst-and-clock' ctl 1 start ins
}

test_completion_of_processes() {
	[ -w /dev/shm ] || skip 'there is no /dev/shm to write to'
	# shellcheck source=tools/completion/pmshim.bash
	. "$SOURCE/tools/completion/pmshim.bash"
	serve work
	offers top --by thread '' | grep -w "$pid" >/dev/null || fail "$pid is not offered"
	finish
}
