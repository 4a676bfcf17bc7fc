# shellcheck shell=bash
# PMSHIM_EVENTS: the codes of perf's spellings, sysfs, and events of the whole machine.
# shellcheck source=tests/cli/sysfs.bash
. "$TESTS/cli/sysfs.bash"

# What `pmshim list events` left in ./out, without whether each works.
codes() {
	sed -n '2,/^$/s/ \+\(yes\|no\)\( \[[0-9]*\]\)\? */ /p' out | paste -sd';'
}

# expect_codes [COMMAND...]: reads lines of a list of events and what it comes to.
expect_codes() {
	local events want
	while read -r events want; do
		"${@:-capture}" pmshim list events "$events" </dev/null
		expect_status 0
		expect_equal "$events" "$(codes | sed 's/ any-core//g')" "$want"
	done
}

test_names_of_the_kernel() {
	expect_codes <<-'END'
		Cycles:UK,cycles:uk cycles:uk core type=0 config=0x0 user kernel
		branch-misses:kppD branch-misses:kppD core type=0 config=0x5 kernel
		l1-DCACHE-load-misses L1-dcache-load-misses core type=3 config=0x10000 user
		llc-stores:u LLC-stores:u core type=3 config=0x102 user
		dtlb-prefetch-misses dTLB-prefetch-misses core type=3 config=0x10203 user
		R01C2,time,duration_time r01c2 core type=4 config=0x1c2 user
		cs cs thread type=1 config=0x3 user kernel
		{faults,cycles}:k faults:k thread type=1 config=0x2 kernel;cycles:k core type=0 config=0x0 kernel
	END
}

test_terms_without_sysfs() {
	needs simulator
	mkdir -p sys/devices
	expect_codes on_sysfs <<-'END'
		cpu/event=0xc0,umask=1/ cpu/event=0xc0,umask=1/ core type=4 config=0x1c0 user
		cpu/event=0x1a0,umask=0x1e,name=be/k be core type=4 config=0x100001ea0 kernel
		cpu/event=0x9c,cmask=5,inv,edge,name=a/,r1 a core type=4 config=0x584009c user;r1 core type=4 config=0x1 user
		cpu/r1b7,offcore_rsp=0x10,period=9,name=o/ o core type=4 config=0x1b7 config1=0x10 user
		cpu/instructions/u cpu/instructions/u core type=0 config=0x1 user
		r8200 r8200 core type=4 config=0x8200 user share;slots core type=4 config=0x400 user slots
		{slots,topdown-retiring} slots core type=4 config=0x400 user slots;topdown-retiring core type=4 config=0x8000 user share
	END
}

test_names_of_libpfm() {
	needs arch:x86_64
	LIBPFM_FORCE_PMU=spr expect_codes <<-'END'
		mem_load_retired.l1_hit:uk mem_load_retired.l1_hit:uk core type=4 config=0x1d1 user kernel
		IDQ:MS_UOPS:c=2:k IDQ:MS_UOPS:c=2:k core type=4 config=0x2002079 kernel
		TOPDOWN:BAD_SPEC_SLOTS TOPDOWN:BAD_SPEC_SLOTS core type=4 config=0x4a4 user
	END
	LIBPFM_FORCE_PMU=spr capture pmshim list events '*:store_forw*'
	expect_text out LD_BLOCKS:STORE_FORWARD
}

test_tracepoint() {
	local id=/sys/kernel/tracing/events/sched/sched_switch/id
	[ -r $id ] || skip "tracefs is not mounted, or may not be read"
	expect_codes <<<"sched:sched_switch sched:sched_switch thread type=2 config=$(printf 0x%x "$(cat $id)") user kernel"
}

test_mistakes() {
	local events cause
	while read -r events cause; do
		capture pmshim run -e "$events" -- true
		expect_status 125
		expect_one_line "$cause"
	done <<-END
		cycles:x the modifier is not known
		cycles:G a hypervisor or guest alone
		cpu/event=0xc0 is not of the form
		cpu/evnt=1/ no such term
		cpu/event=0x100000/ too large
		cpu/event=x/ is not a number
		{cycles,faults a group is not closed
		{$(printf 'r%x,' {1..13})} at most 12 events
		cpu/r1,name=a/,cpu/r2,name=A/ another event has that name
		mem:0x1000 breakpoint
		$(printf 'x%.0s' {1..600}) too long
	END
	capture pmshim run -e absent_pmu/event=1/ -- true
	expect_status 0
}

test_hybrid() {
	needs simulator
	pmu cpu_core 4 cpus=0 events/cpu-cycles=event=0x3c events/mem-loads=event=0xcd,umask=1
	pmu cpu_atom 10 cpus=1 events/cpu-cycles=event=0x3c events/mem-loads=event=0xd0,umask=5
	on_sysfs --hybrid pmshim list events 'cycles,r10,cpu_atom/cycles/,cpu_atom/cpu-cycles/,mem-loads'
	expect_equal 'codes' "$(codes)" 'cycles core type=0 config=0x0 user any-core;r10 core type=4 config=0x10 user any-core;cpu_atom/cycles/ core type=0 config=0xa00000000 user;cpu_atom/cpu-cycles/ core type=10 config=0x3c user;mem-loads core type=4 config=0x1cd user'
	LIBPFM_FORCE_PMU=adl_glc on_sysfs --hybrid pmshim list bundles stall
	expect_text out '= 100 * stall-backend / cpu_core.cycles'
}

uncore_machine() {
	needs simulator program:python3
	pmu uncore_imc_0 100 cpumask=0 events/cas_count_read=event=0x04,umask=0x0f
	pmu uncore_imc_1 101 cpumask=0 events/cas_count_read=event=0x04,umask=0x0f
	pmu uncore_imc_free_running_0 102 cpumask=0
	subject names
}

test_uncore_units() {
	uncore_machine
	LIBPFM_FORCE_PMU=icx on_sysfs pmshim run -b memory-bandwidth -e CAS_count_read -s items -o r.json -- ./names
	expect_status 0
	expect_equal 'units' "$(json r.json '[(u["name"], u["time"] > 0, list(u["events"].values())) for u in r["system"]]')" \
		"[('uncore_imc_0', True, [1000, 1000, 1000]), ('uncore_imc_1', True, [1000, 1000, 1000])]"
	expect_equal 'events' "$(json r.json '[e["name"] for e in r["events"] if e["source"] == "system" and e["supported"]]')" \
		"['dram-reads', 'dram-writes', 'cas_count_read']"
	load r.json
	expect_equal 'calls' "$(cell items calls)" 5
}

test_uncore_is_forbidden() {
	uncore_machine
	on_sysfs --fail 13 pmshim run -q -e imc/cas_count_read/ -o r.json -- ./names
	expect_status 0
	json r.json '[e["reason"] for e in r["events"] if not e["supported"]], r["system"]' >reasons
	expect_text reasons "kernel.perf_event_paranoid=0'\"], [])"
}
