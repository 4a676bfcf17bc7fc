# shellcheck shell=bash
# pmshim run.

expect_rejected() {
	capture pmshim run "${@:2}" -- touch started
	expect_status 125
	expect_one_line "$1"
	[ ! -e started ] || fail 'the command was started'
}

test_summary_and_output() {
	subject names
	capture pmshim run -s parse_body -s 'parse_heder' ./names
	expect_status 0
	expect_equal 'stdout' "$(cat out)" "$(./names)"
	grep -qE '^parse_body +1 ' err || fail "no row in: $(cat err)"
	expect_equal 'lines on the misspelt name' "$(grep -c 'nearest names are parse_header' err)" 1
	expect_text err "the report is in $(ls pmshim.names.*.json)"
	capture pmshim run -q -s parse_heder -- ./names
	expect_silence
}

test_exit_status() {
	capture pmshim run -- sh -c 'exit 42'
	expect_status 42
	capture pmshim run -- sh -c 'kill -KILL $$'
	expect_status 137
	expect_text err 'recovered after it was killed'
	capture pmshim run -- ./missing
	expect_status 127
	expect_one_line './missing: No such file'
	touch plain
	capture pmshim run -- ./plain
	expect_status 126
}

test_signals_are_passed_on() {
	local pid
	mkfifo started
	pmshim run -q -- sh -c 'trap "exit 9" TERM; echo >started; while :; do sleep 0.01; done' &
	pid=$!
	read -r <started
	kill -TERM $pid
	capture wait $pid
	expect_status 9
}

test_bad_settings() {
	expect_rejected "PMSHIM_SYMBOLS: 'f/rows=1'" -s f/rows=1
	expect_rejected "PMSHIM_BUNDLE: 'cash'" -b cash
	expect_rejected "PMSHIM_CALLGRAPH: 'on'" -g on
	for setting in SAMPLE=0 SAMPLE=1.5 SAMPLE=4294967297 DETAIL=2 START=later THREADS=a_name_of_16_bytes; do
		(
			export "PMSHIM_${setting?}"
			expect_rejected "PMSHIM_${setting%=*}: '${setting#*=}'"
		)
	done
	expect_rejected "PMSHIM_EVENTS: 'instructons'" -e instructons
	expect_rejected 'at most 48 events' -e "$(printf 'r%x,' {1..49})"
	expect_rejected "PMSHIM_OUTPUT: '%x'" -o %x
	touch file
	expect_rejected 'file/: not a directory' -o file/r.json
	expect_rejected "'-z' is not one of its flags" -z
	PMSHIM_LOG=loud expect_rejected "PMSHIM_LOG: 'loud'"
	capture pmshim run
	expect_status 125
}

test_bad_settings_do_not_stop_a_preload() {
	local setting
	subject names
	for setting in PMSHIM_BUNDLE=cash PMSHIM_EVENTS=instructons PMSHIM_LOG=loud; do
		profile main $setting ./names
		expect_one_line "${setting%=*}: '${setting#*=}'"
		expect_equal "measured with $setting" "$(cell main measured)" 1
	done
}

test_bundle_calls() {
	subject names
	profile 'items/items=ret' PMSHIM_BUNDLE=' Calls, ' ./names
	expect_equal 'rows' "$(tail -n +2 rows.csv | cut -d, -f1-12)" 'items,names,,5,0,0,,,0,0,0,0'
}

test_flags_for_paths_and_detail() {
	subject names
	pmshim run -q -g Hooked -d -s items -o r.json -- ./names
	expect_text r.json '"callgraph":"hooked"'
	expect_text r.json '"latency"'
}

test_keeps_an_existing_preload() {
	LD_PRELOAD=libm.so.6 capture pmshim run -q -- printenv LD_PRELOAD
	expect_equal 'LD_PRELOAD' "$(cat out)" "libm.so.6:$LIBRARY"
}

test_moved_prefix_with_a_space() {
	subject names
	mkdir -p 'my prefix'/{bin,lib}
	cp "$BUILT/pmshim" 'my prefix/bin'
	cp "$LIBRARY" 'my prefix/lib'
	capture 'my prefix/bin/pmshim' run -s main -o r.json ./names
	load r.json
	expect_equal 'calls' "$(cell main calls)" 1
}

test_relative_paths_hold_in_children() {
	subject names
	echo parse_body >list
	mkdir elsewhere
	capture pmshim run -s @list -o r.json -- sh -c 'cd elsewhere && exec ../names'
	load r.json
	expect_equal 'calls' "$(cell parse_body calls)" 1
}

expect_unprofilable() {
	capture pmshim run -- "$1"
	expect_status 125
	expect_one_line "$2"
}

test_static_program() {
	subject names -static
	expect_unprofilable ./names 'statically linked'
	printf '#!%s\n' "$PWD/names" >script
	chmod +x script
	expect_unprofilable ./script 'names: it is statically linked'
	subject names -static-pie
	expect_unprofilable ./names 'statically linked'
}

test_32_bit_program() {
	echo '.globl _start; _start: hlt' | as --32 -o tiny.o
	ld -m elf_i386 -o tiny tiny.o
	expect_unprofilable ./tiny '32-bit'
}

test_setuid_program() {
	needs root
	[[ $(findmnt -no OPTIONS -T .) != *nosuid* ]] || skip 'setuid has no effect on this file system'
	grep -q 'NoNewPrivs:.0' /proc/self/status || skip 'setuid has no effect under no_new_privs'
	subject names
	chown 65534 names
	chmod u+s names
	expect_unprofilable ./names 'setuid'
}

test_go_program() {
	# The note that the Go linker writes is what marks a program.
	printf '%s\n' '.section .note.go.buildid, "a", @note; .balign 4' '.long 4, 4, 4; .ascii "Go\0\0abcd"' \
		'.section .note.GNU-stack, "", @progbits' >note.s
	subject names note.s
	expect_unprofilable ./names 'Go program'
	preloaded main ./names
	expect_status 0
	expect_one_line 'Go program'
	expect_equal 'reports' "$(count_reports)" 0
}

test_a_musl_program_is_refused() {
	subject requests -Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1
	capture pmshim run -- ./requests 1
	expect_status 125
	expect_one_line 'it is built with musl'
}
