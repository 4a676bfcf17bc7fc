#include "life/inherit.h"

#include <string.h>
#include <sys/mman.h>

#include "rt/file.h"
#include "rt/filter.h"
#include "rt/sys.h"

#define DESCRIPTOR 1023 /* the last under the usual limit */
#define MAGIC "pmshim filters 1"
/* The kernel allows a thread 32,768 instructions in all, and charges each filter 4 more. */
#define MOST_WORDS 32768

/* The contents of the memory file. */
struct saved_filters {
	char magic[sizeof(MAGIC)];
	uint64_t unseen; /* as pms_filter_unseen() gave it */
	/*
	 * For each filter, a word whose `k` is its length, and then its code. A length of 0 ends
	 * them.
	 */
	struct sock_filter words[MOST_WORDS + 1];
};

static struct pms_held_file held = {.fd = -1};

/* Whether the filters allow an exec, but not every call that the library makes as it starts. */
static bool is_needed(void)
{
	static const short calls[] = {
		SYS_clock_gettime, SYS_clone,	       SYS_faccessat,	SYS_futex,
		SYS_getcwd,	   SYS_getdents64,     SYS_getpid,	SYS_getppid,
		SYS_gettid,	   SYS_madvise,	       SYS_newfstatat,	SYS_prctl,
		SYS_prlimit64,	   SYS_readlinkat,     SYS_renameat2,	SYS_rt_sigaction,
		SYS_rt_sigpending, SYS_rt_sigprocmask, SYS_sigaltstack, SYS_tgkill,
		SYS_uname,	   SYS_unlinkat,       SYS_utimensat,	SYS_wait4};
	bool allows_all = true;

	for (size_t i = 0; i < PMS_COUNT(calls); i++)
		allows_all &= pms_seccomp_will_allow(calls[i]);
	return !allows_all &&
	       (pms_seccomp_will_allow(SYS_execve, 1) || pms_seccomp_will_allow(SYS_execveat, 1));
}

static void fill(struct saved_filters *saved)
{
	const struct sock_filter *code;
	size_t at = 0, length;

	memcpy(saved->magic, MAGIC, sizeof(MAGIC));
	saved->unseen = pms_filter_unseen();
	for (unsigned i = 0;
	     (code = pms_seccomp_own_filter(i, &length)) && length < MOST_WORDS - at; i++) {
		saved->words[at++].k = length;
		memcpy(&saved->words[at], code, length * sizeof(*code));
		at += length;
	}
}

void pms_inherit_pass_on(void)
{
	bool is_ours = pms_file_still_held(&held);
	struct saved_filters *saved;
	int fd;

	if (!is_needed()) {
		pms_file_close(is_ours ? held.fd : -1);
		return;
	}
	if (!pms_seccomp_allows(SYS_close, DESCRIPTOR) ||
	    (!is_ours && pms_sys(SYS_fcntl, DESCRIPTOR, F_GETFD) != -EBADF))
		return;
	saved = pms_sys_map(sizeof(*saved));
	fd = saved ? (int)pms_sys(SYS_memfd_create, "pmshim-filters", MFD_CLOEXEC) : -1;
	if (fd >= 0) {
		fill(saved);
		if (pms_file_write(fd, saved, sizeof(*saved)) == 0 &&
		    pms_sys(SYS_dup3, fd, DESCRIPTOR, 0) == DESCRIPTOR)
			held = pms_file_hold(DESCRIPTOR);
	}
	pms_file_close(fd);
	pms_sys_unmap(saved, sizeof(*saved));
}

void pms_inherit_take(void)
{
	const struct saved_filters *saved;
	struct stat status;
	long mapped;

	/*
	 * libc's fstat() makes the same system call as the loader, which differs between versions.
	 */
	if (fstat(DESCRIPTOR, &status) < 0 || !S_ISREG(status.st_mode) || status.st_nlink ||
	    status.st_size != sizeof(*saved))
		return;
	mapped = pms_sys(SYS_mmap, 0, sizeof(*saved), PROT_READ, MAP_PRIVATE, DESCRIPTOR, 0);
	saved = (const struct saved_filters *)mapped;
	if (mapped <= 0 || memcmp(saved->magic, MAGIC, sizeof(MAGIC)) != 0)
		return;
	held = (struct pms_held_file){DESCRIPTOR, status.st_dev, status.st_ino};
	pms_filter_freeze(saved->unseen);
	for (size_t at = 0, length; (length = saved->words[at++].k) && length <= MOST_WORDS - at;
	     at += length) {
		pms_seccomp_add(
			&(struct pms_seccomp_change){.code = &saved->words[at], .length = length},
			NULL);
		pms_seccomp_enforce();
	}
}
