#include "process.h"

#include <pthread.h>
#include <sys/mman.h>
#include <time.h>

#include "counters/clock.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"

#define MOST_NOTES 200

struct pms_process pms_process;
struct pms_settings pms_settings;
struct pms_arena pms_arena;
struct pms_header *pms_header;

/* Not wiped, so that a child's epochs are new to the threads that it inherits. */
static uint64_t last_epoch;
static struct pms_held_file standard_error = {.fd = -1};

void pms_process_remember_stderr(void)
{
	standard_error = pms_file_hold(2);
}

void pms_process_bump_epoch(void)
{
	if (pms_process.lineage)
		pms_publish(&pms_process.epoch,
			    __atomic_add_fetch(&last_epoch, 1, __ATOMIC_SEQ_CST));
}

static void begin_lineage(void)
{
	pms_header->pid = pms_process.pid = pms_sys_pid();
	pms_header->parent = (int)pms_sys(SYS_getppid);
	pms_header->origin_ns = pms_header->started_ns = pms_sys_clock_ns(CLOCK_REALTIME);
	pms_header->origin_clock = pms_clock_now();
	pms_process.lineage = last_epoch + 1;
	pms_process_bump_epoch();
}

/* Lets a child of fork() tell itself from a vfork child of its own, and wipes where Linux cannot.
 */
static void after_fork(void)
{
	int pid = pms_sys_pid();

	if (pms_process.pid != pid)
		memset(&pms_process, 0, sizeof(pms_process));
	pms_process.pid = pid;
}

bool pms_process_start(void)
{
	if (!pms_arena_create(&pms_arena))
		return false;
	pms_header = pms_arena_header(&pms_arena);
	pms_sys(SYS_madvise, &pms_process, sizeof(pms_process), MADV_WIPEONFORK);
	pthread_atfork(NULL, NULL, after_fork);
	pms_clock_init();
	begin_lineage();
	return true;
}

bool pms_process_is_borrowed(void)
{
	return pms_process.pid && pms_process.pid != pms_sys_pid();
}

void pms_process_adopt(void)
{
	struct pms_hook_record *hook;

	pms_header->threads = (struct pms_list){0};
	PMS_ARENA_EACH(&pms_arena, &pms_header->hooks, hook, sizeof(*hook))
		if (hook->strays)
			hook->strays = hook->strays_baseline = 0;
	begin_lineage();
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

	/* The program may have closed descriptor 2 and opened its own data there. */
	if (!pms_file_still_held(&standard_error))
		return;
	pms_text_add(&text, "pmshim: ");
	pms_text_add_printable(&text, line);
	buffer[text.length] = '\n';
	pms_file_write(standard_error.fd, buffer, text.length + 1);
}

/* The buffers are static, under the lock, because a probe has little stack. */
static void tell(enum pms_log_level printed_at, bool kept, const char *format, va_list arguments)
{
	static char line[2048];
	static unsigned notes;
	uint64_t mask = pms_sys_block_signals();
	struct pms_text text;

	pms_lock(&pms_process.arena_lock);
	text = PMS_TEXT(line);
	pms_text_vadd(&text, format, arguments);
	if (pms_settings.log >= printed_at)
		print(line);
	if (kept && pms_header && notes++ < MOST_NOTES)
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
		if ((kept) || pms_settings.log >= (printed_at))                                    \
			tell(printed_at, kept, format, arguments);                                 \
		va_end(arguments);                                                                 \
	}

DEFINE_MESSAGE(pms_warn, PMS_LOG_WARN, true)
DEFINE_MESSAGE(pms_say, PMS_LOG_WARN, false)
DEFINE_MESSAGE(pms_note, PMS_LOG_DEBUG, true)
DEFINE_MESSAGE(pms_debug, PMS_LOG_DEBUG, false)

void pms_process_lose(enum pms_loss loss, const char *line)
{
	if (!pms_load(&pms_header->losses[loss]) &&
	    !__atomic_exchange_n(&pms_header->losses[loss], true, __ATOMIC_RELAXED))
		pms_warn("%s", line);
}
