# shellcheck shell=bash
# pmshim doctor, here and on the simulated PMU.

# examine [FLAG...]
examine() {
	needs simulator
	capture pmu-sim "$@" pmshim doctor
	expect_status 0
	expect_silence
}

# expect_known_function SOURCE
expect_known_function() {
	grep -qE "^ok +known function +(99\.[5-9]|100\.[0-4])[0-9] instructions a call, of 100, .* is right" out ||
		fail "the function is not measured: $(cat out)"
	expect_text out "with instructions and cycles by $1"
}

test_every_check_is_made() {
	local subject
	capture pmshim doctor
	expect_status 0
	for subject in PMU hypervisor container 'system call filter' perf_event_paranoid 'user reads' watchdog clock limits; do
		grep -qE "^(ok|note|warn) +$subject " out || fail "no line on $subject: $(cat out)"
	done
	(ulimit -n 256 && pmshim doctor) >low
	expect_text low 'fix: ulimit -n'
}

test_locked_memory_includes_the_allowance() {
	local page allowance
	[ "$(cat /proc/sys/kernel/perf_event_paranoid)" -ge 0 ] || skip "perf's pages have no limit here"
	page=$(($(getconf PAGESIZE) / 1024))
	allowance=$(($(cat /proc/sys/kernel/perf_event_mlock_kb) / page))
	(ulimit -l 64 && pmshim doctor) >out
	expect_text out " $((allowance * $(getconf _NPROCESSORS_ONLN) + 64 / page)) pages of locked"
}

test_known_loop() {
	examine
	expect_text out '10000 instructions counted, of 10000: the counter is right'
	expect_text out '5000 branches counted, of 5000: the counter is right'
	expect_text out 'rdpmc works'
	expect_known_function rdpmc
}

test_a_stripped_installation_describes_the_machine_and_times_a_hook() {
	mkdir -p 'my tools'/{bin,lib}
	strip -o 'my tools/bin/pmshim' "$BUILT/pmshim"
	cp "$LIBRARY" 'my tools/lib'
	capture env PMSHIM_START=off PMSHIM_OUTPUT=unwanted.json 'my tools/bin/pmshim' doctor
	expect_status 0
	expect_silence
	expect_text out "Linux $(uname -r) on $(uname -m), $(getconf GNU_LIBC_VERSION)"
	grep -qE "^(ok|note) +pmshim +$(pmshim --version | cut -d' ' -f2)" out || fail "no version: $(cat out)"
	grep -qE '^ok +CPU +.*(stepping|revision) [0-9]' out || fail "no CPU: $(cat out)"
	grep -qE '^ok +known function +([1-9][0-9]*) calls counted, of \1$' out || fail "no calls: $(cat out)"
	grep -qE '^ok +cost of a hook +[1-9][0-9]* ns a call' out || fail "no cost: $(cat out)"
	expect_equal 'files' "$(echo *)" 'err my tools out'
}

test_trapped_reads() {
	examine --trap 2000
	grep -qE 'rdpmc works, in 2[0-9]{3} ns' out || fail "the time of a read is wrong: $(cat out)"
}

test_user_reads_are_off() {
	examine --deny-user-reads
	expect_text out 'fix: echo 1 | sudo tee /sys/bus/event_source/devices/cpu*/rdpmc'
	expect_text out '10000 instructions counted'
	expect_known_function read
}

test_failures_to_open() {
	examine --fail 2
	expect_text out 'there is none, so only time and software events'
	expect_text out "'pmshim run --valgrind'"
	examine --fail 13 --fail-software
	expect_text out 'fix: sudo sysctl kernel.perf_event_paranoid=2'
	examine --fail 1 --fail-software
	expect_text out 'SystemCallFilter=perf_event_open'
	examine --held 4
	expect_text out 'instructions: not counted: other users'
	expect_text out 'instructions: not measured: '
}

test_under_a_filter_that_kills() {
	subject confine
	./confine true || skip "seccomp is not allowed here"
	capture ./confine pmshim doctor
	expect_status 0
	expect_text out 'it kills for perf_event_open'
	expect_text out 'MemoryDenyWriteExecute=no'
	expect_text out 'it was not hooked: '
	capture ./confine pmshim list bundles inst-and-clock
	expect_status 0
	expect_text out 'a system call filter would kill'
}
