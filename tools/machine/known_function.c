#include "machine/known_function.h"

#include <errno.h>
#include <link.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "config/settings.h"
#include "launch/launch.h"
#include "model/load.h"
#include "model/rollup.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

#define BATCH_NS 1000000
#define BATCHES 10

/* One instruction, 49 turns of two, and the return. */
#ifdef __x86_64__
#define BODY "mov $49, %ecx; 1: dec %ecx; jnz 1b; ret"
#else
#define BODY "mov w9, #49; 1: subs w9, w9, #1; b.ne 1b; ret"
#endif
#define DEFINE_FUNCTION(name)                                                                      \
	void name(void);                                                                           \
	__asm__(".pushsection .text; .balign 64; .globl " #name "; .type " #name                   \
		", %function\n" #name ": .cfi_startproc; " BODY "; .cfi_endproc\n"                 \
		".size " #name ", . - " #name "; .popsection")

DEFINE_FUNCTION(known_function_hooked);
DEFINE_FUNCTION(known_function_plain);

/* What the child writes to its standard output. */
struct outcome {
	uint64_t calls;
	double added_ns;
};

static uint64_t time_calls(bool hooked, uint64_t count)
{
	uint64_t start = pms_sys_clock_ns(CLOCK_MONOTONIC);

	for (uint64_t i = 0; i < count; i++) {
		if (hooked)
			known_function_hooked();
		else
			known_function_plain();
	}
	return pms_sys_clock_ns(CLOCK_MONOTONIC) - start;
}

/* The first call opens the counters. Other work only ever slows a batch, so the quickest counts. */
int known_function_main(void)
{
	uint64_t count = 1, hooked = UINT64_MAX, plain = UINT64_MAX;
	struct outcome outcome = {.calls = 1};

	known_function_hooked();
	for (unsigned batches = 0; batches < BATCHES;) {
		uint64_t with_hook = time_calls(true, count), without = time_calls(false, count);

		outcome.calls += count;
		hooked = PMS_MIN(hooked, with_hook);
		plain = PMS_MIN(plain, without);
		batches++;
		if (hooked < BATCH_NS) {
			count *= 2;
			batches = 0;
			hooked = plain = UINT64_MAX;
		}
	}
	outcome.added_ns = (double)(hooked - PMS_MIN(hooked, plain)) / (double)count;
	return write(STDOUT_FILENO, &outcome, sizeof(outcome)) != sizeof(outcome);
}

/* The program comes first among the modules. */
static int take_bias(struct dl_phdr_info *module, MAYBE_UNUSED size_t size, void *bias)
{
	*(uintptr_t *)bias = module->dlpi_addr;
	return 1;
}

/* The function is named by its address, because an installed tool may be stripped. */
static _Noreturn void run_preloaded(int report, int output)
{
	char *tool = realpath("/proc/self/exe", NULL);
	uintptr_t bias = 0;

	dl_iterate_phdr(take_bias, &bias);
	for (enum pms_setting setting = 0; setting < PMS_SETTINGS; setting++)
		unsetenv(pms_setting_name(setting));
	setenv(pms_setting_name(PMS_SET_SYMBOLS),
	       format_text("0x%lx", (uintptr_t)known_function_hooked - bias), 1);
	setenv(pms_setting_name(PMS_SET_OUTPUT), format_text("/proc/self/fd/%d", dup(report)), 1);
	setenv(pms_setting_name(PMS_SET_LOG), "quiet", 1);
	if (tool && dup2(output, STDOUT_FILENO) >= 0 && launch_preload())
		execl(tool, tool, KNOWN_FUNCTION_FLAG, NULL);
	_exit(STATUS_RUN_FAILED);
}

static double per_call(const struct rollup *rollup, const struct line *line, int event)
{
	return event < 0 ? NAN : line_self(rollup, line, event) / (double)line->figures.calls;
}

static void take_counts(struct known_function *result, const struct rollup *rollup,
			const struct line *line)
{
	const struct profile *profile = rollup->profile;
	int instructions = profile_find_event(profile, "instructions");
	const struct event *event;

	if (instructions < 0)
		return;
	event = &profile->events[instructions];
	result->calls_measured = figures_sums(&line->figures, instructions).measured;
	pms_format(result->source, sizeof(result->source), "%s",
		   event->source ? event->source : "");
	pms_format(result->reason, sizeof(result->reason), "%s",
		   event->reason ? event->reason : "");
	if (event->is_uncalibrated)
		return;
	result->instructions = per_call(rollup, line, instructions);
	result->cycles = per_call(rollup, line, profile_find_event(profile, "cycles"));
}

static void take_figures(struct known_function *result, const struct profile *profile)
{
	struct rollup rollup = rollup_make(profile, (struct query){0});

	if (rollup.sections && rollup.sections->line_count) {
		result->calls_counted = rollup.sections->lines[0]->figures.calls;
		take_counts(result, &rollup, rollup.sections->lines[0]);
	} else if (!profile->hooks || *profile->hooks->reason) {
		pms_format(result->problem, sizeof(result->problem), "it was not hooked: %s",
			   profile->hooks ? profile->hooks->reason : "the library did not find it");
	}
	rollup_free(&rollup);
}

static void await_result(struct known_function *result, pid_t child, int report, int output)
{
	struct profile profile = {0};
	struct outcome outcome;
	int status = 0;

	waitpid(child, &status, 0);
	result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	if (result->signal) {
		pms_format(result->problem, sizeof(result->problem), "its process died: %s",
			   strsignal(result->signal));
	} else if (pread(output, &outcome, sizeof(outcome), 0) != sizeof(outcome) ||
		   lseek(report, 0, SEEK_END) <= 0 || lseek(report, 0, SEEK_SET) != 0 ||
		   !load_descriptor(&profile, report, "the known function's report")) {
		pms_format(result->problem, sizeof(result->problem),
			   "the library wrote no report; see why with 'pmshim run -v -- true'");
	} else {
		result->calls_made = outcome.calls;
		result->added_ns = outcome.added_ns;
		take_figures(result, &profile);
	}
	profile_free(&profile);
}

struct known_function known_function_measure(void)
{
	int report = memfd_create("pmshim-report", MFD_CLOEXEC);
	int output = memfd_create("pmshim-output", MFD_CLOEXEC);
	struct known_function result = {.instructions = NAN, .cycles = NAN};
	pid_t child;

	signal(SIGCHLD, SIG_DFL);
	child = report >= 0 && output >= 0 ? fork() : -1;
	if (child == 0)
		run_preloaded(report, output);
	if (child < 0)
		pms_format(result.problem, sizeof(result.problem),
			   "its process cannot be started: %s; check 'ulimit -a'", strerror(errno));
	else
		await_result(&result, child, report, output);
	pms_file_close(report);
	pms_file_close(output);
	return result;
}
