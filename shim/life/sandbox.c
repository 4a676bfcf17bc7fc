#include "life/sandbox.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "counters/clock.h"
#include "counters/setup.h"
#include "life/ending.h"
#include "life/inherit.h"
#include "life/signals.h"
#include "probe/update.h"
#include "rt/child.h"
#include "rt/filter.h"
#include "rt/libc.h"
#include "rt/maps.h"
#include "rt/memory.h"
#include "rt/sys.h"
#include "segment/spool.h"
#include "thread/lent_stack.h"
#include "thread/slow_section.h"
#include "unwind/peek.h"

/* Address space, for when none can be mapped. It is less where that would count against a limit. */
#define SPARE_SPACE (128 * PMS_MIB)
#define SPARE_SPACE_UNDER_LIMIT (4 * PMS_MIB)
/* Pages of the segment, for when none can be allocated without the risk of SIGBUS. */
#define SPARE_PAGES (8 * PMS_MIB)
/* Under a lower limit, the library is likely to find no descriptor free. */
#define FEW_DESCRIPTORS 64

#define SPREAD_STEPS 1000
#define SPREAD_STEP_US 1000

/* What is about to be lost. */
struct loss {
	struct pms_seccomp_change *filter;
	bool files, memory, ticks;
	bool needs_thread; /* the calling thread should get its state and counters now */
};

static size_t spare_space(void)
{
	struct rlimit space = {0}, data = {0};

	pms_sys(SYS_prlimit64, 0, RLIMIT_AS, 0, &space);
	pms_sys(SYS_prlimit64, 0, RLIMIT_DATA, 0, &data);
	return (space.rlim_cur & data.rlim_cur) == RLIM_INFINITY ? SPARE_SPACE
								 : SPARE_SPACE_UNDER_LIMIT;
}

static void set_memory_aside(bool loses_memory)
{
	bool can_map = !loses_memory &&
		       pms_seccomp_all_allow(SYS_mmap, 0, PMS_MIB, PROT_READ | PROT_WRITE,
					     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
	bool can_extend =
		!loses_memory && pms_seccomp_all_allow(SYS_mremap, 1, 0, PMS_MIB, MREMAP_MAYMOVE);
	bool can_allocate = pms_seccomp_all_allow(SYS_rt_sigprocmask, SIG_BLOCK, 0, 1, 8);

	if (!can_map)
		pms_memory_set_aside(spare_space());
	pms_lock(&pms_process.arena_lock);
	if (!can_allocate)
		pms_arena_set_aside(&pms_arena, PMS_MIN(spare_space(), SPARE_PAGES), true);
	else if (!can_extend)
		pms_arena_set_aside(&pms_arena, spare_space() / 2, false);
	pms_unlock(&pms_process.arena_lock);
}

/* The threads must calibrate again, since the other clock costs more, or do without one. */
static void review_clock(bool loses_ticks)
{
	static bool told;

	if (!(loses_ticks && pms_clock_leave_ticks(pms_header)) && pms_clock_is_readable())
		return;
	pms_setup_renew();
	if (!pms_clock_is_readable() && !told) {
		told = true;
		pms_warn(
			"time: calls in the sandbox are counted but not measured: it leaves no clock to read; use a filter that allows clock_gettime, and not strict mode");
	}
}

/* A thread may be past the check of a call, or have signals blocked that it has yet to unblock. */
static void await_other_threads(void)
{
	for (int step = 0; step < SPREAD_STEPS && (!step || pms_sys_any_thread_blocks()); step++)
		pms_sys_sleep_us(SPREAD_STEP_US);
}

static bool will_allow_report(void)
{
	return pms_seccomp_will_allow(SYS_openat, AT_FDCWD, 1,
				      O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC | O_NOCTTY, 0666) &&
	       pms_seccomp_will_allow(SYS_rt_sigprocmask, SIG_BLOCK, 1, 1, 8) &&
	       pms_seccomp_will_allow(SYS_rt_sigtimedwait, 1, 0, 1, 8) &&
	       pms_seccomp_will_allow(SYS_write, 3, 1, 1) &&
	       pms_seccomp_will_allow(SYS_unlinkat, AT_FDCWD, 1);
}

/* By the time that the report is due, a message may be forbidden too. */
static void warn_of_lost_report(const struct pms_seccomp_change *filter)
{
	static uint64_t told_in;

	if (pms_settings.run_start || told_in == pms_process.fork_generation ||
	    !(filter->for_all_threads || pms_sys_tid() == pms_sys_pid()) || will_allow_report() ||
	    !pms_live_can_be_recovered())
		return;
	told_in = pms_process.fork_generation;
	pms_say("pid %d: its system call filter will keep it from writing a report; when it has ended, get that with 'pmshim recover %d -o OUT --remove'",
		pms_process.pid, pms_process.pid);
}

static void add_filter(struct pms_seccomp_change *filter)
{
	pms_filter_freeze(pms_filter_unseen());
	pms_seccomp_add(filter, pms_sys_map);
	pms_inherit_pass_on();
}

static void prepare_process(const struct loss *loss)
{
	/*
	 * Without an arena of its own a child measures nothing, but its returns still read the
	 * clock.
	 */
	if (!pms_process_adopt()) {
		if (loss->ticks)
			pms_clock_leave_ticks(NULL);
		return;
	}
	if (loss->files)
		pms_live_remove_reported();
	/* It is for the children that are forked in the sandbox, which can create no segment. */
	pms_spool_open(pms_settings.run_start, spare_space() / 2);
	set_memory_aside(loss->memory);
	review_clock(loss->ticks);
	if (loss->filter)
		warn_of_lost_report(loss->filter);
	if (pms_peek_may_fault() && !pms_seccomp_all_allow(SYS_rt_sigprocmask, -1, 1, 0, 8))
		pms_maps_remember();
}

static void prepare(const struct loss *loss)
{
	bool is_borrowed = pms_process_is_borrowed();
	struct pms_slow_section section;

	pms_slow_section_begin_muted(&section);
	pms_lock(&pms_process.ending_lock);
	/* A child that has yet to create its segment must do so before the filter has a say. */
	pms_process_adopt();
	if (loss->filter)
		add_filter(loss->filter);
	if (!is_borrowed)
		prepare_process(loss);
	if (!is_borrowed && loss->filter)
		pms_signals_review_all();
	pms_unlock(&pms_process.ending_lock);
	pms_slow_section_end(&section);
	if (!is_borrowed && loss->needs_thread && pms_self != &pms_thread_muted)
		pms_update_thread();
}

static void before_filter(struct pms_seccomp_change *filter, bool loses_ticks)
{
	filter->borrower = pms_process_is_borrowed() ? pms_sys_pid() : 0;
	prepare(&(struct loss){
		.filter = filter, .files = true, .ticks = loses_ticks, .needs_thread = true});
	if (!pms_process_is_borrowed() &&
	    !(pms_seccomp_all_allow(SYS_sigaltstack, 1) &&
	      pms_seccomp_all_allow(SYS_rt_sigprocmask, SIG_SETMASK, 1, 1, 8)))
		pms_lent_stack_withdraw();
	pms_seccomp_spread(filter);
	if (filter->synced && !pms_libc_is_single_threaded())
		await_other_threads();
	pms_seccomp_enforce();
}

static bool may_read(long address, size_t size)
{
	return address && pms_sys_may_be_readable(address) &&
	       pms_sys_may_be_readable(address + size - sizeof(uint64_t));
}

/* Libraries probe for features with calls that cannot succeed. Those are let through untouched. */
static void before_program(struct pms_sandbox_call *call, long address, long flags)
{
	const struct sock_fprog *program = (const struct sock_fprog *)address;

	if (!may_read(address, sizeof(*program)) || !program->len || program->len > BPF_MAXINSNS ||
	    !may_read((long)program->filter, program->len * sizeof(*program->filter)))
		return;
	call->filter = (struct pms_seccomp_change){
		.code = program->filter,
		.length = program->len,
		.for_all_threads = flags & SECCOMP_FILTER_FLAG_TSYNC,
		.has_listener = flags & SECCOMP_FILTER_FLAG_NEW_LISTENER};
	before_filter(&call->filter, false);
}

static void before_strict_mode(struct pms_sandbox_call *call)
{
	/* The kernel refuses it to a thread that has a filter. */
	if (pms_filter_present())
		return;
	call->filter = pms_seccomp_strict();
	before_filter(&call->filter, PMS_ARCH_STRICT_MODE_STOPS_TICKS);
}

static void before_seccomp(struct pms_sandbox_call *call)
{
	unsigned operation = call->arguments[0], flags = call->arguments[1];

	if (operation == SECCOMP_SET_MODE_FILTER)
		before_program(call, call->arguments[2], flags);
	else if (operation == SECCOMP_SET_MODE_STRICT && !flags && !call->arguments[2])
		before_strict_mode(call);
}

static void before_prctl(struct pms_sandbox_call *call)
{
	int option = (int)call->arguments[0], mode = (int)call->arguments[1], now = 0;

	if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER)
		before_program(call, call->arguments[2], 0);
	else if (option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT)
		before_strict_mode(call);
	else if (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV &&
		 pms_sys(SYS_prctl, PR_GET_TSC, &now) != -EINVAL)
		prepare(&(struct loss){.ticks = true, .needs_thread = true});
}

static void before_limit(long resource, long address)
{
	struct loss loss = {.needs_thread = true};
	uint64_t limit;

	if (!may_read(address, sizeof(struct rlimit)))
		return;
	limit = ((const struct rlimit *)address)->rlim_cur;
	loss.memory = ((int)resource == RLIMIT_AS || (int)resource == RLIMIT_DATA) && limit == 0;
	if (loss.memory || ((int)resource == RLIMIT_FSIZE && limit < PMS_ARENA_SIZE) ||
	    ((int)resource == RLIMIT_NOFILE && limit < FEW_DESCRIPTORS))
		prepare(&loss);
}

/* `flags` are those of unshare(). */
static void before_namespaces(long flags)
{
	if (flags & CLONE_NEWPID && !pms_process_is_borrowed())
		pms_child_suspect_namespace();
	if (flags & CLONE_NEWNS)
		prepare(&(struct loss){.files = true});
}

static void before_losing_rights(struct pms_sandbox_call *call, int owner)
{
	call->loses_rights = true;
	if (owner == -1)
		prepare(&(struct loss){.files = true});
	pms_ending_before_losing_rights(owner);
}

static void before_user(struct pms_sandbox_call *call, uid_t user)
{
	if (user && user != (uid_t)-1 && user != (uid_t)pms_sys(SYS_geteuid))
		before_losing_rights(call, (int)user);
}

bool pms_sandbox_watches(long number)
{
	static const short numbers[] = {
		SYS_chroot,	SYS_clone,     SYS_clone3,    SYS_landlock_restrict_self,
		SYS_pivot_root, SYS_prctl,     SYS_prlimit64, SYS_seccomp,
		SYS_setns,	SYS_setresuid, SYS_setreuid,  SYS_setrlimit,
		SYS_setuid,	SYS_unshare};

	for (size_t i = 0; i < PMS_COUNT(numbers); i++)
		if (number == numbers[i])
			return true;
	return false;
}

void pms_sandbox_before(struct pms_sandbox_call *call)
{
	const long *arguments = call->arguments;
	int saved_errno = errno;

	switch (pms_header ? call->number : -1) {
	case SYS_seccomp:
		before_seccomp(call);
		break;
	case SYS_prctl:
		before_prctl(call);
		break;
	case SYS_setrlimit:
		before_limit(arguments[0], arguments[1]);
		break;
	case SYS_prlimit64:
		if (!(int)arguments[0] || (int)arguments[0] == pms_sys_pid())
			before_limit(arguments[1], arguments[2]);
		break;
	case SYS_unshare:
		before_namespaces(arguments[0]);
		break;
	case SYS_setns:
		before_namespaces((int)arguments[1] ? arguments[1] : CLONE_NEWPID | CLONE_NEWNS);
		break;
	case SYS_chroot:
	case SYS_pivot_root:
	case SYS_landlock_restrict_self:
		before_losing_rights(call, -1);
		break;
	case SYS_setuid:
		before_user(call, arguments[0]);
		break;
	case SYS_setreuid:
	case SYS_setresuid:
		before_user(call, arguments[1]);
		break;
	case SYS_clone:
	case SYS_clone3:
		call->forks = true;
		break;
	default:
		break;
	}
	errno = saved_errno;
}

static void after_filter(const struct pms_seccomp_change *filter, long result)
{
	/* With TSYNC, a positive result names a thread that could not take the filter. */
	bool is_installed = result == 0 || (result > 0 && filter->has_listener);
	bool had_clock = pms_clock_is_readable();
	struct pms_slow_section section;

	pms_seccomp_finish(filter, is_installed);
	if (is_installed || pms_process_is_borrowed() || !pms_process.fork_generation)
		return;
	pms_slow_section_begin_muted(&section);
	pms_inherit_pass_on();
	pms_signals_review_all();
	if (!had_clock)
		pms_setup_renew();
	pms_slow_section_end(&section);
}

void pms_sandbox_in_child(long flags)
{
	pms_signals_after_fork();
	before_namespaces(flags & CLONE_NEWNS);
}

void pms_sandbox_after(const struct pms_sandbox_call *call, long result)
{
	int saved_errno = errno;

	if (call->filter.code)
		after_filter(&call->filter, result);
	if (call->loses_rights)
		pms_ending_after_losing_rights();
	if (call->forks && result == 0)
		pms_sandbox_in_child(call->number == SYS_clone3 ? *(const long *)call->arguments[0]
								: call->arguments[0]);
	errno = saved_errno;
}
