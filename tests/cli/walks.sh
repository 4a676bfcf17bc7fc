# shellcheck shell=bash
# `full` paths through signal frames, and through code without unwind tables.

# walk HOOKS HOW: sets $paths to those of leaf, one to a line, with - for each frame of libc.
walk() {
	local own='^(_start|main|top|middle|inner|load|handler|leaf|plt|coroutine|.*_pointer|.*_stepping|\(.*\))$'
	profile "$1" PMSHIM_CALLGRAPH=full ./walks "$2"
	paths=$(pmshim export --format folded --event calls -o - reports | sed -n 's/leaf [0-9]*$/leaf/p' |
		OWN=$own awk -F';' -v OFS=';' '{ sub(/walks\+0x[0-9a-f]*/, "plt"); for (i = 1; i <= NF; i++) if ($i !~ ENVIRON["OWN"]) $i = "-"; print }' |
		sort -u)
}

# expect_path HOOKS HOW PATH: a PATH that begins with main leaves out what is above that.
expect_path() {
	walk "$1" "$2"
	expect_equal "the path for $2, with hooks on $1" "${paths#*_start;-;-;}" "$3"
}

test_signal_frames_agree_with_libunwind() {
	local how hooks oracle flags=(-D_GNU_SOURCE -rdynamic)
	needs library:libunwind.so.8
	[ "$ARCH" = x86_64 ] || flags+=(-mbranch-protection=none)
	subject walks "${flags[@]}"
	for how in signal two-signals other-stack; do
		oracle=$(on_target ./walks $how libunwind.so.8)
		[[ $oracle == _start\;*\;main\;top\;middle\;*\;handler\;leaf ]] || fail "libunwind gives $oracle"
		for hooks in leaf leaf,top,middle,handler; do
			walk $hooks $how
			[[ $paths == *'(signal);handler;leaf' ]] || fail "no signal is marked in $paths"
			expect_equal "the path for $how, with hooks on $hooks" "${paths//(signal)/-}" "$oracle"
		done
	done
}

test_fault_in_a_first_instruction() {
	local hooks
	subject walks -D_GNU_SOURCE
	for hooks in leaf leaf,load leaf,load/count; do
		expect_path $hooks fault 'main;top;middle;load;(signal);handler;leaf'
	done
}

test_signal_at_every_step() {
	needs arch:x86_64 # under emulation, thousands of steps take minutes
	subject walks -D_GNU_SOURCE -DSTEPS -Wl,-z,now
	walk leaf,inner,top steps
	grep -q 'middle;inner;(signal);handler;leaf$' <<<"$paths" || fail "no signal arrived in inner: $paths"
	grep -q 'main;top;middle;plt;(signal);handler;leaf$' <<<"$paths" || fail "no path passes the PLT: $paths"
	expect_equal 'paths that are wrong, and have no mark' "$(grep -vE \
		'\(cut\)|main;top;middle;((inner|plt|.*_stepping);)?(-;)*\(signal\);handler;leaf$' <<<"$paths")" ''
}

test_code_without_unwind_tables() {
	local hooks
	subject walks -D_GNU_SOURCE -fno-omit-frame-pointer
	for hooks in leaf leaf,top leaf,middle; do
		expect_path $hooks with-pointer 'main;top;middle;with_pointer;leaf'
	done
	expect_path leaf leaving-pointer 'main;top;(cut);leaving_pointer;leaf'
	expect_path leaf,middle leaving-pointer 'main;top;middle;(cut);leaving_pointer;leaf'
	expect_path leaf wrecking-pointer '(cut);wrecking_pointer;leaf'
	expect_path leaf,top wrecking-pointer 'main;top;(cut);wrecking_pointer;leaf'
	expect_path leaf coroutine '-;coroutine;leaf'
}

test_program_without_unwind_tables() {
	subject walks -D_GNU_SOURCE -fno-omit-frame-pointer -fno-asynchronous-unwind-tables -fno-unwind-tables
	expect_path leaf,top with-pointer 'main;top;middle;with_pointer;leaf'
}
