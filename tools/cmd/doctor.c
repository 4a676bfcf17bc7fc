/* 'pmshim doctor': check what this machine can measure, and how to mend it. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arch/arch.h"
#include "cli/flags.h"
#include "counters/group.h"
#include "events/family.h"
#include "launch/valgrind.h"
#include "machine/identity.h"
#include "machine/known_function.h"
#include "machine/selftest.h"
#include "rt/file.h"
#include "rt/filter.h"
#include "rt/text.h"
#include "tool.h"

#define CLOCKS "/sys/devices/system/clocksource/clocksource0/"
#define ENOUGH_DESCRIPTORS 8192
#define ENOUGH_PAGES 1000 /* for 250 threads with four events */
/* Some CPUs count an instruction for each interrupt. */
#define TOLERATED_INSTRUCTIONS 1.0

enum grade { OK, NOTE, WARN, FAIL };

struct findings {
	struct selftest_opening opening;
	struct selftest_loop loop;
	char *hypervisor, *container; /* or NULL */
	enum grade worst;
};

PMS_PRINTF(4)
static void say(struct findings *findings, enum grade grade, const char *subject,
		const char *format, ...)
{
	static const char *const grades[] = {"ok", "note", "warn", "FAIL"};
	char buffer[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(buffer, sizeof(buffer), format, arguments);
	va_end(arguments);
	print_line("%-4s  %-20s %s", grades[grade], subject, buffer);
	findings->worst = PMS_MAX(findings->worst, grade);
}

static void fix(const char *command)
{
	print_line("%-4s  %-20s fix: %s", "", "", command);
}

/* The file's trimmed text, valid until the next call. Empty if it cannot be read. */
static const char *contents(const char *path)
{
	static char text[256];

	return pms_file_read(path, text, sizeof(text)) > 0 ? pms_trim(text) : "";
}

static bool is_filtered(const struct selftest_opening *opening)
{
	return opening->is_fatal || opening->hardware == -EPERM || opening->hardware == -ENOSYS;
}

static void check_valgrind(struct findings *findings)
{
	const char *problem = valgrind_problem();

	if (problem)
		say(findings, NOTE, "Valgrind", "'pmshim run --valgrind' needs no PMU, but %s",
		    problem);
	else
		say(findings, OK, "Valgrind",
		    "'pmshim run --valgrind' counts instructions without a PMU");
}

static void check_pmu(struct findings *findings)
{
	const struct selftest_count *instructions = &findings->loop.instructions;
	int error = findings->opening.hardware;

	if (!error || instructions->source) {
		say(findings, OK, "PMU", "it opens; bundles take this CPU for the family %s",
		    pms_families[pms_family_here(environ)].name);
	} else if (is_filtered(&findings->opening) || error == -EACCES) {
		say(findings, WARN, "PMU",
		    "it may not be opened, so only time is measured; see below");
		check_valgrind(findings);
	} else if (error != -ENOENT && error != -EOPNOTSUPP && error != -ENODEV) {
		say(findings, WARN, "PMU", "it does not open: %s", instructions->reason);
	} else {
		say(findings, WARN, "PMU",
		    "there is none, so only time and software events are measured");
		fix(findings->hypervisor
			    ? "on the host, 'virt-xml GUEST --edit --cpu host-passthrough' or QEMU's '-cpu host,pmu=on'; in a cloud, an instance type that has a PMU"
			    : "sudo dmesg | grep -iE 'perf|pmu'   (it says why the driver did not start)");
		check_valgrind(findings);
	}
}

static void check_hypervisor(struct findings *findings)
{
	const struct selftest_loop *loop = &findings->loop;

	if (!findings->hypervisor) {
		say(findings, OK, "hypervisor", "none was found");
	} else if (!loop->user_reads) {
		say(findings, NOTE, "hypervisor",
		    "%s; given a PMU, it may trap every " PMS_ARCH_COUNTER_READ,
		    findings->hypervisor);
	} else if (loop->read_ns < PMS_TRAPPED_NS) {
		say(findings, OK, "hypervisor", "%s; it does not trap " PMS_ARCH_COUNTER_READ,
		    findings->hypervisor);
	} else {
		say(findings, WARN, "hypervisor",
		    "%s; it traps every " PMS_ARCH_COUNTER_READ ", at %lu ns each",
		    findings->hypervisor, loop->read_ns);
		fix("export PMSHIM_SAMPLE=100   (or use bare metal, or a host that passes its PMU through)");
	}
}

static void check_container(struct findings *findings)
{
	bool is_in_the_way = findings->container && is_filtered(&findings->opening);

	if (!findings->container)
		say(findings, OK, "container", "none was found");
	else
		say(findings, is_in_the_way ? WARN : OK, "container", "%s; it %s perf_event_open",
		    findings->container, is_in_the_way ? "denies" : "allows");
	if (is_in_the_way)
		fix("docker run --cap-add PERFMON ...   (in Kubernetes, add PERFMON to the securityContext's capabilities)");
}

static void check_filter(struct findings *findings)
{
	const struct selftest_opening *opening = &findings->opening;

	if (is_filtered(opening)) {
		say(findings, WARN, "system call filter", "%s",
		    opening->is_fatal ? "it kills for perf_event_open, so pmshim will not call that"
				      : "perf_event_open is denied, or not in this kernel");
		fix("sudo systemctl edit SERVICE, and add SystemCallFilter=perf_event_open; in a container, --cap-add PERFMON");
	} else {
		say(findings, OK, "system call filter", "%s",
		    pms_filter_present() ? "it allows perf_event_open" : "there is none");
	}
}

static void check_patching(struct findings *findings)
{
	if (selftest_can_patch()) {
		say(findings, OK, "patching", "new code may be made");
		return;
	}
	say(findings, WARN, "patching",
	    "new code is forbidden, so only calls between modules are seen");
	fix("sudo systemctl edit SERVICE, and add MemoryDenyWriteExecute=no");
}

static void check_paranoid(struct findings *findings)
{
	static const char subject[] = "perf_event_paranoid";
	const struct selftest_opening *opening = &findings->opening;
	const char *text = contents("/proc/sys/kernel/perf_event_paranoid");
	long level = strtol(text, NULL, 10);

	if (!*text)
		text = "unknown";
	if (opening->software == -EACCES || opening->hardware == -EACCES) {
		say(findings, WARN, subject, "it is %s, and this user may not count", text);
		fix("sudo sysctl kernel.perf_event_paranoid=2");
	} else if (level > 2) {
		say(findings, NOTE, subject, "it is %s, so users without CAP_PERFMON may not count",
		    text);
		fix("sudo sysctl kernel.perf_event_paranoid=2");
	} else if (opening->in_kernel == -EACCES) {
		say(findings, NOTE, subject,
		    "it is %s: user space can be counted, but not :k or uncore units", text);
		fix("sudo sysctl kernel.perf_event_paranoid=1   (0 for uncore units)");
	} else {
		say(findings, OK, subject, "it is %s", text);
	}
}

static void check_user_reads(struct findings *findings)
{
	static const char subject[] = "user reads";
	const struct selftest_loop *loop = &findings->loop;

	if (loop->faulted) {
		say(findings, FAIL, subject,
		    PMS_ARCH_COUNTER_READ " faults although the kernel offers it");
		fix(PMS_ARCH_USER_READS_COMMAND);
	} else if (loop->user_reads) {
		say(findings, OK, subject, PMS_ARCH_COUNTER_READ " works, in %lu ns",
		    loop->read_ns);
	} else if (loop->instructions.was_read || pms_arch_user_reads_are_off()) {
		say(findings, WARN, subject,
		    PMS_ARCH_COUNTER_READ
		    " is off, or has no page, so each reading is a system call");
		fix(PMS_ARCH_USER_READS_COMMAND);
	} else {
		say(findings, NOTE, subject,
		    PMS_ARCH_COUNTER_READ " was not tried, for want of a counter");
	}
}

static void check_watchdog(struct findings *findings)
{
	if (strcmp(contents("/proc/sys/kernel/nmi_watchdog"), "1") != 0) {
		say(findings, OK, "watchdog", "the NMI watchdog holds no counter");
		return;
	}
	say(findings, NOTE, "watchdog",
	    "the NMI watchdog holds a counter, so a full group is split and takes turns");
	fix("sudo sysctl kernel.nmi_watchdog=0");
}

static void check_clock(struct findings *findings)
{
	bool is_available = strstr(contents(CLOCKS "available_clocksource"), PMS_ARCH_CLOCKSOURCE);
	const char *source = contents(CLOCKS "current_clocksource");

	if (strcmp(source, PMS_ARCH_CLOCKSOURCE) == 0) {
		say(findings, OK, "clock", "it is %s, which is read directly", source);
		return;
	}
	say(findings, NOTE, "clock", "it is %s, so time is read by the slower clock_gettime",
	    *source ? source : "unknown");
	fix(is_available ? "echo " PMS_ARCH_CLOCKSOURCE " | sudo tee " CLOCKS "current_clocksource"
			 : "sudo dmesg | grep -i clocksource   (it says why " PMS_ARCH_CLOCKSOURCE
			   " is not trusted)");
}

static void check_descriptors(struct findings *findings)
{
	struct rlimit files = {0};

	getrlimit(RLIMIT_NOFILE, &files);
	say(findings, files.rlim_cur < ENOUGH_DESCRIPTORS ? NOTE : OK, "limits",
	    "%lu descriptors; pmshim takes at most an eighth, for threads that use read()",
	    files.rlim_cur);
	if (files.rlim_cur < ENOUGH_DESCRIPTORS)
		fix("ulimit -n 8192   (in a unit, LimitNOFILE=8192)");
}

/* The kernel first charges a page to an allowance of the user's, which grows with the CPUs. */
static void check_locked_memory(struct findings *findings)
{
	uint64_t allowance =
		strtoul(contents("/proc/sys/kernel/perf_event_mlock_kb"), NULL, 10) * PMS_KIB;
	uint64_t page = sysconf(_SC_PAGESIZE), pages;
	struct rlimit locked = {0};

	getrlimit(RLIMIT_MEMLOCK, &locked);
	if (locked.rlim_cur == RLIM_INFINITY ||
	    strcmp(contents("/proc/sys/kernel/perf_event_paranoid"), "-1") == 0) {
		say(findings, OK, "limits", "locked memory has none");
		return;
	}
	pages = allowance / page * sysconf(_SC_NPROCESSORS_ONLN) + locked.rlim_cur / page;
	say(findings, pages < ENOUGH_PAGES ? NOTE : OK, "limits",
	    "%lu pages of locked memory; each thread takes one for each event", pages);
	if (pages < ENOUGH_PAGES)
		fix("sudo prlimit --pid $$ --memlock=67108864   (in a unit, LimitMEMLOCK=64M)");
}

static void check_count(struct findings *findings, const char *event,
			const struct selftest_count *result, uint64_t expected)
{
	uint64_t error =
		result->count > expected ? result->count - expected : expected - result->count;

	if (!result->was_read) {
		say(findings, WARN, "known loop", "%s: not counted: %s", event,
		    result->reason ? result->reason : "other users keep it off the PMU; stop them");
	} else if (error <= expected / 1000) {
		say(findings, OK, "known loop", "%lu %s counted, of %lu: the counter is right",
		    result->count, event, expected);
	} else {
		say(findings, FAIL, "known loop", "%lu %s counted, of %lu: the counter is wrong",
		    result->count, event, expected);
		fix("export PMSHIM_EVENTS=time   (and profile on another machine for counts)");
	}
}

static void check_instructions(struct findings *findings, const struct known_function *function)
{
	bool is_right = fabs(function->instructions - KNOWN_FUNCTION_INSTRUCTIONS) <=
			TOLERATED_INSTRUCTIONS;

	if (isnan(function->instructions)) {
		say(findings, WARN, "known function", "instructions: not measured: %s",
		    *function->reason ? function->reason
				      : "other users keep them off the PMU; stop them");
		return;
	}
	say(findings, is_right ? OK : FAIL, "known function",
	    "%.2f instructions a call, of %d, in %lu calls: the library's count is %s",
	    function->instructions, KNOWN_FUNCTION_INSTRUCTIONS, function->calls_measured,
	    is_right ? "right" : "wrong");
	if (!is_right)
		fix("export PMSHIM_EVENTS=time   (and report this output as a bug)");
	else if (!isnan(function->cycles))
		say(findings, OK, "known function", "%.1f cycles a call", function->cycles);
}

static void check_library(struct findings *findings, bool has_pmu)
{
	struct known_function function = known_function_measure();

	if (*function.problem) {
		say(findings, function.signal ? FAIL : WARN, "known function", "%s",
		    function.problem);
		return;
	}
	say(findings, function.calls_counted == function.calls_made ? OK : FAIL, "known function",
	    "%lu calls counted, of %lu", function.calls_counted, function.calls_made);
	if (has_pmu)
		check_instructions(findings, &function);
	if (function.calls_measured)
		say(findings, OK, "cost of a hook",
		    "%.0f ns a call, with time, and with instructions and cycles by %s",
		    function.added_ns, function.source);
	else
		say(findings, OK, "cost of a hook", "%.0f ns a call, with time alone",
		    function.added_ns);
}

static void check_all(struct findings *findings)
{
	const struct selftest_loop *loop = &findings->loop;
	bool has_pmu = !loop->faulted && (!findings->opening.hardware || loop->instructions.source);

	check_pmu(findings);
	check_hypervisor(findings);
	check_container(findings);
	check_filter(findings);
	check_paranoid(findings);
	check_user_reads(findings);
	check_watchdog(findings);
	check_patching(findings);
	check_clock(findings);
	check_descriptors(findings);
	check_locked_memory(findings);
	if (has_pmu) {
		check_count(findings, "instructions", &loop->instructions,
			    2UL * SELFTEST_ITERATIONS);
		check_count(findings, "branches", &loop->branches, SELFTEST_ITERATIONS);
	}
	if (!loop->faulted)
		check_library(findings, has_pmu);
}

static void describe_machine(struct findings *findings)
{
	char *system = identity_system(), *cpu = identity_cpu();

#ifdef PMS_LEFT_OUT
	say(findings, NOTE, "pmshim", PACKAGE_VERSION ", built without " PMS_LEFT_OUT);
#else
	say(findings, OK, "pmshim", PACKAGE_VERSION);
#endif
	say(findings, OK, "system", "%s", system);
	say(findings, OK, "CPU", "%s", cpu);
	free(system);
	free(cpu);
}

static int doctor_main(MAYBE_UNUSED int count, MAYBE_UNUSED char **operands)
{
	struct findings findings = {.hypervisor = identity_hypervisor(),
				    .container = identity_container()};

	findings.opening = selftest_open_events();
	findings.loop = selftest_count_loop();
	describe_machine(&findings);
	check_all(&findings);
	free(findings.hypervisor);
	free(findings.container);
	return findings.worst == FAIL;
}

static const char usage[] =
	"usage: pmshim doctor\n"
	"\n"
	"Checks what this machine lets pmshim measure, and gives the command that lifts each limit.\n"
	"It hooks a function of known length, checks its counts, and times the hook. It changes\n"
	"nothing, and its output is what a bug report needs.\n"
	"\n"
	"The exit status is 1 if a count is wrong or cannot be read safely, and otherwise 0.\n";

const struct command doctor_command = {
	.name = "doctor",
	.summary = "check what this machine can measure, and how to mend it",
	.usage = usage,
	.example = "sudo -u redis pmshim doctor",
	.run = doctor_main,
};
