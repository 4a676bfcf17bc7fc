#include "segment/process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/name.h"
#include "segment/spool.h"

#define MOST_NOTES 200

struct pms_process pms_process;
struct pms_settings pms_settings;

/*
 * This is outside pms_process and so survives a fork: a child's epochs then differ from any that
 * its inherited thread has seen.
 */
static uint64_t last_epoch;
/* The header's events as this process left them. Unlike the header, they are copied at a fork. */
static struct pms_event_record own_events[PMS_EVENTS_MAX];
static unsigned own_event_count;

static struct pms_held_file standard_error = {.fd = -1};
static struct pms_text *diverted;
static int diverted_thread;

void pms_process_remember_stderr(void)
{
	standard_error = pms_file_hold(2);
}

void pms_process_divert_messages(struct pms_text *lines)
{
	pms_lock(&pms_process.arena_lock);
	diverted = lines;
	diverted_thread = pms_sys_tid();
	pms_unlock(&pms_process.arena_lock);
}

void pms_process_bump_epoch(void)
{
	if (pms_process.fork_generation)
		pms_publish(&pms_process.epoch,
			    __atomic_add_fetch(&last_epoch, 1, __ATOMIC_SEQ_CST));
}

static void begin_fork_generation(void)
{
	long parent = pms_sys(SYS_getppid);

	pms_header->pid = pms_process.pid = pms_sys_pid();
	pms_header->parent = parent > 0 ? (int)parent : 0;
	pms_header->origin_ns = pms_header->started_ns = pms_sys_clock_ns(CLOCK_REALTIME);
	pms_header->origin_cpu_ns = pms_sys_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	pms_header->cpu_ns = pms_header->origin_clock = 0;
	pms_publish(&pms_process.fork_generation, last_epoch + 1);
	pms_process_bump_epoch();
}

/*
 * Runs in a child of fork(). Records its pid, so that a later vfork child can be recognized, and
 * clears pms_process on kernels without MADV_WIPEONFORK.
 */
static void after_fork(void)
{
	int pid;

	pms_sys_after_fork();
	pid = pms_sys_pid();
	if (pms_process.pid != pid)
		memset(&pms_process, 0, sizeof(pms_process));
	pms_process.pid = pid;
}

bool pms_process_start(void)
{
	if (!pms_live_begin(false, &pms_process.segment_error))
		return false;
	pms_sys(SYS_madvise, &pms_process, sizeof(pms_process), MADV_WIPEONFORK);
	pthread_atfork(NULL, NULL, after_fork);
	begin_fork_generation();
	return true;
}

bool pms_process_is_borrowed(void)
{
	return pms_process.pid && pms_process.pid != pms_sys_pid();
}

void pms_process_remember_events(void)
{
	pms_lock(&pms_process.arena_lock);
	memcpy(own_events, pms_header->events, sizeof(own_events));
	pms_publish(&own_event_count, PMS_MIN(pms_header->event_count, PMS_EVENTS_MAX));
	pms_unlock(&pms_process.arena_lock);
}

static void forget_if_newer(pms_ref *ref)
{
	if (*ref >= pms_arena.used)
		*ref = 0;
}

/*
 * A forked child copies the shared arena some time after the fork. This removes the parent's
 * threads from the copy, and all references to records that the parent has added since. The events
 * go back to what they were at the fork.
 */
static void forget_parent(void)
{
	struct pms_list *lists[] = {&pms_header->notes,	  &pms_header->metrics,
				    &pms_header->setups,  &pms_header->mappings,
				    &pms_header->modules, &pms_header->hooks};
	struct pms_pattern_record *pattern;
	struct pms_setup_record *setup;
	struct pms_hook_record *hook;

	pms_header->threads = (struct pms_list){0};
	memset(pms_header->traces, 0, sizeof(pms_header->traces));
	for (size_t i = 0; i < PMS_COUNT(lists); i++) /* NOLINT(bugprone-sizeof-expression) */
		pms_arena_trim(&pms_arena, lists[i]);
	PMS_ARENA_EACH(&pms_arena, &pms_header->hooks, hook, sizeof(*hook)) {
		if (hook->unattributed)
			hook->unattributed = hook->unattributed_baseline = 0;
		if (hook->hooked_ns)
			hook->hooked_ns = 0;
		forget_if_newer(&hook->reason);
	}
	PMS_ARENA_EACH(&pms_arena, &pms_header->patterns, pattern, sizeof(*pattern))
		forget_if_newer(&pattern->advice);
	PMS_ARENA_EACH(&pms_arena, &pms_header->setups, setup, sizeof(*setup))
		for (unsigned lane = 0; lane < PMS_LANES_MAX; lane++)
			forget_if_newer(&setup->costs[lane]);
	forget_if_newer(&pms_header->bundle);
	forget_if_newer(&pms_header->symbols);
	forget_if_newer(&pms_header->sample);
	forget_if_newer(&pms_header->output);
	memcpy(pms_header->events, own_events, sizeof(own_events));
	pms_header->event_count = own_event_count;
}

/* NOLINTBEGIN(misc-no-recursion): adopting may warn, but then the warning has nothing to adopt. */
bool pms_process_adopt(void)
{
	if (pms_acquire(&pms_process.fork_generation))
		return true;
	if (pms_process_is_borrowed())
		return false;
	pms_lock(&pms_process.arena_lock);
	if (!pms_process.fork_generation && !pms_process.stopped) {
		pms_process.stopped = !pms_live_begin(true, &pms_process.segment_error);
		if (!pms_process.stopped) {
			forget_parent();
			begin_fork_generation();
			pms_process_check_segment();
		} else {
			pms_spool_count_unmeasured();
		}
	}
	pms_unlock(&pms_process.arena_lock);
	return pms_process.fork_generation;
}

void pms_process_check_segment(void)
{
	int error = pms_process.segment_error;

	pms_process.segment_error = 0;
	/* If the program's own limits are the cause, only the report mentions it. */
	if (error)
		(error == -EFBIG || error == -EMFILE || error == -EPERM ? pms_note : pms_warn)(
			PMS_SEGMENT_DIRECTORY
			": %s, so this process cannot be watched or recovered, and reports only when it ends; mount a tmpfs with free space there",
			pms_error_text(error));
	if (pms_arena.shared && pms_header->control.is_partial)
		pms_process_lose(
			PMS_LOSS_SEGMENT, PMS_SEGMENT_DIRECTORY
			": it is full enough that the rest is left to the program, so this process can no longer be watched or recovered, and reports only when it ends; make it larger, as with docker's --shm-size");
}

pms_ref pms_process_add_text(const char *text)
{
	pms_ref ref;

	pms_lock(&pms_process.arena_lock);
	ref = pms_arena_add_text(&pms_arena, text);
	pms_unlock(&pms_process.arena_lock);
	return ref;
}

static void print(const char *line)
{
	static char buffer[4096];
	struct pms_text text = pms_text_over(buffer, sizeof(buffer) - 1);

	/* The program may have closed stderr and reused descriptor 2 for a file of its own. */
	if (!pms_file_still_held(&standard_error))
		return;
	pms_text_add(&text, "pmshim: ");
	pms_text_add_printable(&text, line);
	buffer[text.length] = '\n';
	pms_file_write(standard_error.fd, buffer, text.length + 1);
}

/*
 * Prints a message, and adds it to the report if `kept`. The buffers are static, and guarded by the
 * arena lock, because a probe may have little stack.
 */
static void tell(enum pms_log_level printed_at, bool kept, const char *format, va_list arguments)
{
	static char line[2048];
	static unsigned notes;
	uint64_t mask = pms_sys_block_signals();
	struct pms_text text;

	kept = kept && pms_header && pms_process_adopt();
	pms_lock(&pms_process.arena_lock);
	text = PMS_TEXT(line);
	pms_text_vadd(&text, format, arguments);
	if (diverted && diverted_thread == pms_sys_tid()) {
		if (printed_at == PMS_LOG_WARN || pms_settings.log >= printed_at)
			pms_text_add(diverted, "%s\n", line);
	} else if (pms_settings.log >= printed_at) {
		print(line);
	}
	if (kept && notes++ < MOST_NOTES)
		pms_arena_add_line(&pms_arena, &pms_header->notes, line);
	pms_unlock(&pms_process.arena_lock);
	pms_sys_restore_signals(mask);
}

#define DEFINE_MESSAGE(name, printed_at, kept)                                                     \
	void name(const char *format, ...)                                                         \
	{                                                                                          \
		va_list arguments;                                                                 \
                                                                                                   \
		va_start(arguments, format);                                                       \
		if ((kept) || diverted || pms_settings.log >= (printed_at))                        \
			tell(printed_at, kept, format, arguments);                                 \
		va_end(arguments);                                                                 \
	}

DEFINE_MESSAGE(pms_warn, PMS_LOG_WARN, true)
DEFINE_MESSAGE(pms_say, PMS_LOG_WARN, false)
DEFINE_MESSAGE(pms_note, PMS_LOG_DEBUG, true)
DEFINE_MESSAGE(pms_debug, PMS_LOG_DEBUG, false)

void pms_process_lose(enum pms_loss loss, const char *line)
{
	static bool losses[PMS_LOSSES];

	if (!pms_load(&losses[loss]) && !__atomic_exchange_n(&losses[loss], true, __ATOMIC_RELAXED))
		pms_warn("%s", line);
}
/* NOLINTEND(misc-no-recursion) */
