#include "syscalls.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

#include "control.h"

#define MOST_EVENTS 4096
#define PAGE 4096

#define TRACE(number)                                                                              \
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),                                         \
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE)

const char *syscalls_sysfs;

static struct event *events[MOST_EVENTS];
static unsigned event_count, mapped_pages;

void syscalls_install_filter(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		TRACE(SYS_perf_event_open),
		TRACE(SYS_openat),
		TRACE(SYS_newfstatat),
		TRACE(SYS_faccessat),
		TRACE(SYS_read),
		TRACE(SYS_ioctl),
		TRACE(SYS_fcntl),
		TRACE(SYS_close),
		TRACE(SYS_mmap),
		TRACE(SYS_munmap),
		TRACE(SYS_prctl),
		TRACE(SYS_clock_gettime),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {sizeof(rules) / sizeof(*rules), rules};

	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		err(125, "seccomp");
}

static bool copy_in(const struct thread *thread, void *to, uintptr_t from, size_t size)
{
	return process_vm_readv(thread->tid, &(struct iovec){to, size}, 1,
				&(struct iovec){(void *)from, size}, 1, 0) == (ssize_t)size;
}

static long copy_out(const struct thread *thread, uintptr_t to, void *from, size_t size)
{
	ssize_t done = process_vm_writev(thread->tid, &(struct iovec){from, size}, 1,
					 &(struct iovec){(void *)to, size}, 1, 0);

	return done == (ssize_t)size ? done : -EFAULT;
}

static const char *path_of(const struct thread *thread, int fd)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", thread->tid, fd);
	return path;
}

static struct event *event_at(const struct thread *thread, uint64_t fd)
{
	struct stat status;

	if (!event_count || (int)fd < 0 || stat(path_of(thread, (int)fd), &status) < 0 ||
	    status.st_nlink)
		return NULL;
	for (unsigned i = 0; i < event_count; i++)
		if (events[i]->inode == status.st_ino)
			return events[i];
	return NULL;
}

static void answer(struct user_regs_struct *regs, long result)
{
	regs->orig_rax = -1;
	regs->rax = result;
}

static void await(struct thread *thread, const struct user_regs_struct *regs, struct event *subject)
{
	thread->pending = (long)regs->orig_rax;
	thread->subject = subject;
	thread->arguments[0] = regs->rdi;
	thread->arguments[1] = regs->rsi;
}

/* A hardware event becomes a memfd, whose page the simulator fills in. */
static void enter_open(struct thread *thread, struct user_regs_struct *regs)
{
	struct perf_event_attr attr;
	struct event *event;
	int error;

	if (!copy_in(thread, &attr, regs->rdi, PERF_ATTR_SIZE_VER0) ||
	    (attr.type == PERF_TYPE_SOFTWARE && !machine.fails_software))
		return;
	if (event_count == MOST_EVENTS)
		errx(125, "more than %d events were opened", MOST_EVENTS);
	event = model_open(thread, &attr, event_at(thread, regs->r10), &error);
	if (!event) {
		answer(regs, -error);
		return;
	}
	await(thread, regs, event);
	/* The last byte of `type` is zero, and serves as the name. */
	regs->orig_rax = SYS_memfd_create;
	regs->rdi += sizeof(attr.type) - 1;
	regs->rsi = regs->r8 & PERF_FLAG_FD_CLOEXEC ? MFD_CLOEXEC : 0;
}

static void exit_open(struct thread *thread, struct user_regs_struct *regs)
{
	struct event *event = thread->subject;
	struct stat status;
	int fd;

	regs->rdi = thread->arguments[0];
	regs->rsi = thread->arguments[1];
	if ((long)regs->rax < 0)
		return;
	fd = open(path_of(thread, (int)regs->rax), O_RDWR);
	if (fd < 0 || ftruncate(fd, PAGE) < 0 || fstat(fd, &status) < 0)
		err(125, "the memfd of an event");
	event->inode = status.st_ino;
	event->page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	close(fd);
	events[event_count++] = event;
	model_attach(event);
}

static long obey(struct thread *thread, enum sim_order order)
{
	if (order == SIM_RETIRED)
		return (long)thread->retired;
	thread->half_off_pmu = order == SIM_HALF_OFF_PMU;
	if (order == SIM_DENY_USER_READS)
		machine.deny_user_reads = true;
	else if (order == SIM_MIGRATE)
		model_migrate(thread);
	else if (order == SIM_MIGRATE_AT_READ)
		thread->migrates_at_read = true;
	else if (order == SIM_HOLD_COUNTERS)
		model_hold_counters(thread);
	else if (order == SIM_STALL)
		thread->stalled = true;
	else
		model_set_off_pmu(thread, order != SIM_ON_PMU);
	return 0;
}

static long control(struct thread *thread, struct event *event, const struct user_regs_struct *regs)
{
	if (regs->rsi == PERF_EVENT_IOC_ID)
		return copy_out(thread, regs->rdx, &event->id, sizeof(event->id)) < 0 ? -EFAULT : 0;
	if (regs->rsi == PERF_EVENT_IOC_ENABLE || regs->rsi == PERF_EVENT_IOC_DISABLE)
		model_enable(event, regs->rsi == PERF_EVENT_IOC_ENABLE);
	else if (regs->rsi == PERF_EVENT_IOC_RESET)
		model_reset(event);
	else if (event->kind != UNCORE)
		errx(125, "ioctl %#llx on an event is not simulated", regs->rsi);
	return 0;
}

static void enter_on_event(struct thread *thread, struct event *event,
			   struct user_regs_struct *regs)
{
	uint64_t words[64], size;

	switch (regs->orig_rax) {
	case SYS_read:
		size = model_read(event, words) * sizeof(*words);
		answer(regs, size > regs->rdx ? -ENOSPC : copy_out(thread, regs->rsi, words, size));
		break;
	case SYS_ioctl:
		answer(regs, control(thread, event, regs));
		break;
	case SYS_close:
		event->descriptors -= event->process == thread->process;
		model_release_if_unused(event);
		break;
	case SYS_mmap:
		if (mapped_pages >= machine.page_limit)
			answer(regs, -EPERM);
		else
			await(thread, regs, event);
		break;
	default:
		await(thread, regs, event);
	}
}

/* Only root could go on reading the memory of a process that is not dumpable. */
static void enter_prctl(struct user_regs_struct *regs)
{
	if (regs->rdi == PR_SET_DUMPABLE)
		answer(regs, 0);
}

/* Once a thread has been stepped, its CPU time is the model's, as its events' times are. */
static void enter_clock(const struct thread *thread, struct user_regs_struct *regs)
{
	enum { OF_A_THREAD = 6, KIND_BITS = 3 }; /* below the complement of its id */
	int clock = (int)regs->rdi;
	const struct thread *owner = clock == CLOCK_THREAD_CPUTIME_ID ? thread : NULL;

	for (const struct thread *other = threads; other; other = other->next)
		if (clock == (int)(~(unsigned)other->tid << KIND_BITS | OF_A_THREAD))
			owner = other;
	if (owner && owner->cpu_time) {
		struct timespec now = {(time_t)(owner->cpu_time / 1000000000),
				       (long)(owner->cpu_time % 1000000000)};

		answer(regs, copy_out(thread, regs->rsi, &now, sizeof(now)) < 0 ? -EFAULT : 0);
	}
}

static void enter_unmap(const struct thread *thread, uintptr_t start, uint64_t size)
{
	for (unsigned i = 0; i < event_count; i++) {
		struct event *event = events[i];

		if (event->process == thread->process && event->mapped_at &&
		    event->mapped_at - start < size) {
			event->mapped_at = 0;
			mapped_pages--;
			model_release_if_unused(event);
		}
	}
}

/* The other path goes below the red zone, and the register is put back afterwards. */
static void enter_with_path(struct thread *thread, struct user_regs_struct *regs)
{
	static const char prefix[] = "/sys/bus/event_source";
	char path[256] = "", other[1024];
	int length;

	if (!syscalls_sysfs)
		return;
	for (size_t i = 0;
	     i + 1 < sizeof(path) && copy_in(thread, path + i, regs->rsi + i, 1) && path[i]; i++)
		if (i < strlen(prefix) && path[i] != prefix[i])
			return;
	if (strlen(path) < strlen(prefix))
		return;
	length = snprintf(other, sizeof(other), "%s%s", syscalls_sysfs, path + strlen(prefix));
	await(thread, regs, NULL);
	regs->rsi = regs->rsp - 256 - sizeof(other);
	copy_out(thread, regs->rsi, other, length + 1);
}

void syscalls_enter(struct thread *thread, struct user_regs_struct *regs)
{
	struct event *event;

	if (regs->orig_rax == SYS_perf_event_open)
		enter_open(thread, regs);
	else if (regs->orig_rax == SYS_openat || regs->orig_rax == SYS_newfstatat ||
		 regs->orig_rax == SYS_faccessat)
		enter_with_path(thread, regs);
	else if (regs->orig_rax == SYS_prctl)
		enter_prctl(regs);
	else if (regs->orig_rax == SYS_clock_gettime)
		enter_clock(thread, regs);
	else if (regs->orig_rax == SYS_munmap)
		enter_unmap(thread, regs->rdi, regs->rsi);
	else if (regs->orig_rax == SYS_ioctl && regs->rsi == SIM_REQUEST)
		answer(regs, obey(thread, (enum sim_order)regs->rdx));
	else if ((event = event_at(thread, regs->orig_rax == SYS_mmap ? regs->r8 : regs->rdi)))
		enter_on_event(thread, event, regs);
}

void syscalls_exit(struct thread *thread, struct user_regs_struct *regs)
{
	bool succeeded = (long)regs->rax >= 0;

	if (thread->pending == SYS_perf_event_open) {
		exit_open(thread, regs);
	} else if (!thread->subject) {
		regs->rsi = thread->arguments[1];
	} else if (thread->pending == SYS_mmap && succeeded) {
		thread->subject->mapped_at = regs->rax;
		mapped_pages++;
	} else if (thread->pending == SYS_fcntl && succeeded) {
		thread->subject->descriptors +=
			thread->arguments[1] == F_DUPFD || thread->arguments[1] == F_DUPFD_CLOEXEC;
	}
	thread->pending = -1;
}
