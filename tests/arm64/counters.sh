# shellcheck shell=bash
# The counter path, on Linux's own driver for the Arm PMU. QEMU counts one cycle an instruction.
# shellcheck source=tests/pmu/counts.bash
. "$TESTS/pmu/counts.bash"

SWITCH=/proc/sys/kernel/perf_user_access

# expect_exact MEASURED_AT_LEAST: read from user space, with nothing to say.
expect_exact() {
	expect_silence
	expect_equal 'source' "$(source_of instructions) $(source_of cycles)" 'mrs mrs'
	expect_between 'measured' "$(cell leaf_long measured instructions)" "$1" "$(cell leaf_long calls)"
	expect_leaves_differ_by instructions 100
	expect_leaves_differ_by cycles 100
}

test_leaves_differ_exactly() {
	profile 'leaf_*,parent' leaves 1000
	expect_exact 990
	expect_equal 'the clock' "$(source_of time)" arch_sys_counter
}

test_true_lengths() {
	local events
	for events in instructions instructions,cycles instructions,cycles,r8,r11,instructions:u,cycles:u; do
		profile "$ALL_KINDS" PMSHIM_EVENTS=$events leaves 20 kinds
		expect_true_lengths
	done
}

# Each caller makes 10,000 calls, so one instruction too many in a call is far out of bounds.
test_first_instruction_costs_the_caller_nothing() {
	local symbols kind
	subject arm64-prologues
	for symbols in 'calls_*' 'calls_*,leaf_*' 'calls_*,leaf_*/count'; do
		profile "$symbols" PMSHIM_EVENTS=instructions,cycles ./arm64-prologues
		for kind in plain:5 guarded:6 signed:7; do
			expect_between "instructions of calls_${kind%:*} with $symbols" \
				$(($(cell "calls_${kind%:*}" total instructions) - ${kind#*:} * 10000)) -500 500
		done
	done
}

test_own_events_take_turns() {
	local event events=(instructions r8 r08 r008 r0008 instructions:u r8:u r08:u r008:u)
	profile leaf_long PMSHIM_EVENTS="${events[*]/%/,}" leaves 200000
	for event in "${events[@]}"; do
		expect_cost leaf_long self "$event" 111 5
		expect_between "calls that $event measured" "$(cell leaf_long measured "$event")" 20000 180000
	done
}

# Without the one that is held, six instructions events would fit.
test_group_that_never_runs_is_split() {
	UNDER='on_target compete 1 0 0' profile leaf_long PMSHIM_EVENTS=r8,r08,r008,r0008,r8:u,r08:u leaves 100000
	expect_cost leaf_long self r8 111 5
	expect_cost leaf_long self r08:u 111 5
}

test_threads_and_children() {
	profile 'leaf_*' leaves 50000 threads
	expect_exact 149000
	profile 'leaf_*' leaves 1000 fork
	expect_equal 'reports' "$(count_reports)" 2
	expect_exact 1990
}

# With the cycle counter taken too, cycles has to use an ordinary one.
test_whichever_counter() {
	local held cost
	for held in '0 0' '1 0' '2 1' '3 0' '4 1' '5 0'; do
		UNDER="on_target compete $held 0" profile 'leaf_*' leaves 100
		expect_exact 95
		expect_equal "instructions beside $held" "$(per_call leaf_long instructions)" \
			"${cost:=$(per_call leaf_long instructions)}"
	done
}

test_other_events_take_turns() {
	UNDER='on_target compete 0 0 12' profile 'leaf_*' leaves 200000
	expect_exact 1000
	expect_between 'measured' "$(cell leaf_long measured instructions)" 1000 190000
}

test_narrow_counters() {
	[ "$(on_target getconf PAGESIZE)" != 16384 ] || skip 'a Cortex-A72 cannot boot a kernel with 16 KiB pages'
	LAB_CPU=cortex-a72 LAB_GUESTS=1 UNDER="$TESTS/arm64/lab with $TARGET $PWD -- $TESTS/arm64/lab run" \
		profile 'leaf_*' "$BIN/leaves" 1000 fork
	expect_text "$(find reports -type f | head -n 1)" Cortex-A72
	expect_exact 1990
}

test_user_access_off() {
	printf 'echo 0 >%s; exec "$@"\n' $SWITCH >off
	UNDER='on_target sh off' profile 'leaf_*' leaves 100
	expect_equal 'source and measured' "$(source_of cycles) $(cell leaf_long measured cycles)" 'read 100'
	expect_leaves_differ_by instructions 100
	pmshim report reports | tr '\n' ' ' | tr -s ' ' >table
	expect_text table 'sudo sysctl kernel.perf_user_access=1'
}

test_user_access_withdrawn() {
	local mode
	for mode in withdrawn withdrawn-handled; do
		profile 'leaf_*' leaves 100 $mode $SWITCH
		expect_one_line 'user-space reads have been switched off'
		expect_equal 'calls' "$(cell leaf_long calls)" 200
		expect_between 'measured' "$(cell leaf_long measured cycles)" 195 200
	done
}

# The first is L1D_CACHE, which QEMU lacks. Only a core's manual could tell of the second.
test_events_that_the_core_lacks() {
	profile 'leaf_*' PMSHIM_EVENTS=r4,r80,r8 leaves 10
	expect_one_line 'r4: not counted: this core does not implement it'
	expect_no_row leaf_long r4
	expect_no_row leaf_long r80
	expect_leaves_differ_by r8 100
	pmshim report reports >table
	expect_text table 'r80: not supported: it stayed at zero'
}
