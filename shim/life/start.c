/*
 * The library's constructor. Linked with -z initfirst, it runs before those of the program's
 * libraries, whose calls would otherwise be missed. That is before libc's own, too: getenv() and
 * the program's name do not work yet.
 *
 * When `pmshim attach` loads the library, the constructor does next to nothing, and the tool's
 * first call starts it.
 */
#include "life/start.h"

#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

#include "config/glob.h"
#include "config/template.h"
#include "counters/valgrind.h"
#include "life/checkers.h"
#include "life/ending.h"
#include "life/inherit.h"
#include "life/interpose.h"
#include "life/signals.h"
#include "modules/loader.h"
#include "modules/modules.h"
#include "modules/orders.h"
#include "plan/special.h"
#include "probe/calibrate.h"
#include "rt/libc.h"
#include "rt/sys.h"
#include "segment/name.h"
#include "segment/remote.h"
#include "thread/lent_stack.h"
#include "thread/slow_section.h"
#include "thread/thread.h"
#include "unwind/peek.h"

struct launch {
	char **arguments, **environment;
	const char *path; /* the path that was passed to exec */
};

static struct pms_event_list events;
static char **attached_arguments; /* NULL unless the tool loaded the library */

static void complain(const char *line)
{
	pms_warn("%s", line);
}

static const char *started_by(char **arguments)
{
	const char *path = (const char *)getauxval(AT_EXECFN);
	bool by_descriptor =
		!path || pms_starts_with(path, "/dev/fd/") || pms_starts_with(path, "/proc/");

	return by_descriptor && arguments[0] ? arguments[0] : path ? path : "";
}

/*
 * Go programs are not profiled, because Go's runtime must control all signals, threads and stacks.
 */
static bool is_go_program(void)
{
	struct pms_image file;
	bool go = pms_elf_open(&file, "/proc/self/exe") && pms_special_is_go(&file, &file);

	pms_elf_close(&file);
	return go;
}

static bool is_wanted(const char *name)
{
	const char *wanted = pms_settings.values[PMS_SET_PROGRAM];

	if (wanted && !pms_glob_match(wanted, name))
		return false;
	if (!is_go_program())
		return true;
	pms_say("%s: not profiled: it is a Go program, whose runtime walks and moves its own stacks; use Go's pprof, or perf",
		name);
	return false;
}

static void describe_settings(const char *bundle)
{
	char sample[16];

	pms_header->run = pms_settings.run_start;
	pms_header->symbols = pms_process_add_text(pms_settings.values[PMS_SET_SYMBOLS]);
	pms_header->bundle = pms_process_add_text(bundle);
	pms_format(sample, sizeof(sample), "%u", pms_settings.sample);
	pms_header->sample = pms_process_add_text(pms_settings.sample_auto ? "auto" : sample);
	pms_header->output = pms_process_add_text(pms_settings.output);
	pms_header->callgraph = pms_settings.callgraph;
	pms_header->samples_automatically = pms_settings.sample_auto;
}

static void describe_process(const struct launch *launch)
{
	struct utsname system = {0};

	pms_sys(SYS_uname, &system);
	pms_header->program = pms_process_add_text(pms_base_name(launch->path));
	pms_header->host = pms_process_add_text(system.nodename);
	pms_header->kernel = pms_process_add_text(system.release);
	pms_header->arch = pms_process_add_text(PMS_ARCH_NAME);
	pms_header->rank = pms_process_add_text(pms_environment_rank(launch->environment));
	for (char **argument = launch->arguments; *argument; argument++)
		pms_arena_add_line(&pms_arena, &pms_header->command, *argument);
}

static bool starts_stopped(void)
{
	const char *window = pms_settings.values[PMS_SET_WINDOW];
	uint64_t from, until;

	if (window && (window = pms_parse_number(window, 10, &from)) && *window == ':' &&
	    pms_parse_number(window + 1, 10, &until))
		return !pms_within(pms_header->origin_ns, from, until - from);
	return pms_settings.starts_off;
}

static bool prepare(const struct launch *launch, struct pms_parser *parser)
{
	pms_clock_init();
	if (!pms_process_start())
		return false;
	pms_elf_find_cache(launch->environment);
	pms_settings_parse(&pms_settings, launch->environment, parser);
	pms_events_from_settings(&events, &pms_settings, launch->environment, parser);
	pms_header->control.stopped = starts_stopped();
	describe_settings(events.chosen ? pms_settings.values[PMS_SET_BUNDLE] : PMS_DEFAULT_BUNDLE);
	describe_process(launch);
	pms_process_check_segment();
	return pms_settings.output && pms_settings.fallback_output && pms_setup_choose(&events) &&
	       pms_modules_init(launch->path, launch->arguments[0] ? launch->arguments[0] : "");
}

static void name_any_tracer(void)
{
	pms_sys(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY);
}

/* Yama forgets this in a forked child. The kernel's usual checks of the user still apply. */
static void allow_attach(void)
{
	if (!pms_settings.allows_attach)
		return;
	name_any_tracer();
	pthread_atfork(NULL, NULL, name_any_tracer);
}

static void set_up(const struct launch *launch)
{
	struct pms_parser parser = {.pool = &pms_module_pool, .complain = complain};

	pms_settings_read(&pms_settings, launch->environment, &parser);
	if (!is_wanted(pms_base_name(launch->path)))
		return;
	/* Valgrind's launcher gets the same environment as the program. */
	if (pms_settings.values[PMS_SET_VALGRIND] &&
	    !pms_valgrind_start(pms_base_name(launch->path)))
		return;
	pms_checkers_tell_valgrind(launch->environment);
	if (!prepare(launch, &parser) || !pms_loader_init() || !pms_ending_map_stack() ||
	    !pms_threads_init()) {
		if (pms_header)
			pms_live_discard();
		pms_header = NULL;
		pms_say("%s: not profiled: out of memory or address space; raise 'ulimit -v'",
			launch->path);
		return;
	}
	pms_calibrate_init();
	if (pms_selectors_read_memory(&pms_settings.selectors) ||
	    pms_settings.callgraph == PMS_CALLGRAPH_FULL)
		pms_peek_expect_faults();
	allow_attach();
	pms_ending_init();
	pms_signals_init();
	pms_loader_start(&pms_ending_actions);
	pms_ending_avoid_hooks();
}

static bool start_attached(void)
{
	static char *none[] = {NULL};
	struct launch launch = {attached_arguments, none, started_by(attached_arguments)};
	const char *name = launch.arguments[0] ? launch.arguments[0] : "";

	/* A server may overwrite its arguments to set its title. */
	launch.path = pms_pool_copy(&pms_module_pool, launch.path);
	name = pms_pool_copy(&pms_module_pool, name);
	pms_clock_init();
	if (!launch.path || !name || !pms_process_start())
		return false;
	describe_process(&launch);
	if (!pms_arena.shared || !pms_modules_init(launch.path, name) || !pms_loader_init() ||
	    !pms_ending_map_stack() || !pms_threads_init())
		return false;
	pms_lent_stack_withdraw();
	pms_orders_unhook_all();
	pms_loader_start(&pms_ending_actions);
	return true;
}

bool pms_start_is_attached(void)
{
	return attached_arguments;
}

bool pms_start_attach(char **environment, const struct pms_event_list *list, const char *bundle)
{
	struct pms_parser parser = {.pool = &pms_module_pool, .complain = complain};
	struct pms_settings settings;
	bool is_first = !pms_header;

	pms_elf_find_cache(environment);
	pms_settings_read(&settings, environment, &parser);
	pms_settings_parse(&settings, environment, &parser);
	/* The items have decided the sampling. They are hooked as an order. */
	settings.selectors = (struct pms_selectors){0};
	pms_settings = settings;
	if (settings.output && settings.fallback_output && (!is_first || start_attached()) &&
	    pms_setup_choose(list)) {
		pms_calibrate_init();
		describe_settings(list->chosen ? bundle : PMS_DEFAULT_BUNDLE);
		pms_header->control.stopped = settings.starts_off;
		pms_process_bump_epoch();
		return true;
	}
	pms_say("it cannot create its segment in " PMS_SEGMENT_DIRECTORY
		": %s; give it a tmpfs with free space there, and raise 'ulimit -f' and 'ulimit -v'",
		pms_error_text(pms_process.segment_error ? pms_process.segment_error : ENOMEM));
	if (is_first && pms_header) {
		pms_live_discard();
		pms_header = NULL;
	}
	return false;
}

/* Returns 1 if it was, and -1 if it was not. */
static int was_loaded_by_tool(struct dl_phdr_info *info, size_t size, void *unused)
{
	struct pms_image image = {info->dlpi_phdr, info->dlpi_phnum, info->dlpi_addr, NULL, 0};

	(void)size;
	(void)unused;
	if (!pms_image_segment_at(&image, (uintptr_t)was_loaded_by_tool - image.base))
		return 0;
	return strstr(info->dlpi_name, PMS_REMOTE_PATH_MARK) ? 1 : -1;
}

/* An exit handler that is registered during an attach would run before the program's own. */
__attribute__((destructor)) static void end_attached(void)
{
	if (attached_arguments)
		pms_ending_before_exit();
}

static bool has_started;

__attribute__((constructor(101))) static void start(int count, char **arguments, char **environment)
{
	struct pms_slow_section section;
	int saved_errno = errno;

	(void)count;
	if (has_started)
		return;
	has_started = true;
	pms_page_size = getauxval(AT_PAGESZ);
	pms_arch_init();
	pms_checkers_start_sanitizer();
	if (dl_iterate_phdr(was_loaded_by_tool, NULL) > 0) {
		attached_arguments = arguments;
		return;
	}
	pms_inherit_take();
	pms_interpose_init();
	pms_process_remember_stderr();
	pms_slow_section_begin_muted(&section);
	/*
	 * Start up on the thread's own stack: our first call to libc may initialize a sanitizer,
	 * which records the current stack as the thread's.
	 */
	pms_lock(&pms_process.module_lock);
	set_up(&(struct launch){arguments, environment, started_by(arguments)});
	pms_unlock(&pms_process.module_lock);
	errno = saved_errno;
	pms_slow_section_end(&section);
}

/*
 * Only one module can be initialized first, and before glibc 2.34 that is libpthread. The start
 * files of the next module then call this before its constructors, with the loader's arguments
 * still in their registers.
 */
/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
PMS_EXPORT void __gmon_start__(int count, char **arguments, char **environment)
{
	if (!has_started && pms_libc_is_before_2_34())
		start(count, arguments, environment);
	pms_loader_note_relocated();
}
