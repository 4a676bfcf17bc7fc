#include "rt/seccomp.h"

#include <errno.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "arch/arch.h"

#define SLOTS 64
/* The last slot stands for any filter that could not be copied, and allows nothing. */
#define OVERFLOW_SLOT (SLOTS - 1)
#define BIT(slot) (1ULL << (slot))

static struct filter {
	const struct sock_filter *code;
	size_t length;
	bool can_be_inherited;
	unsigned users, syncs; /* installations that gave it to one thread, and to them all */
} filters[SLOTS];
static unsigned filter_count, spreading;
static bool is_used;

uint64_t pms_seccomp_restricted[PMS_SECCOMP_NUMBERS / 64];

static PMS_TLS struct {
	uint64_t filters, not_yet; /* the second has the one that the thread is about to install */
	/*
	 * A vfork child shares this struct with its parent, so its own filters are kept apart. They
	 * apply while `borrower` holds its pid, which the kernel zeroes at its exec or exit.
	 */
	uint64_t borrowed;
	int borrower;
	unsigned refusals;
	bool is_met, is_spreading;
} self;

static bool is_allowed(uint32_t action)
{
	action &= SECCOMP_RET_ACTION_FULL;
	return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

static struct pms_bpf_verdict judge(const struct filter *filter, long number, const long *arguments)
{
	struct seccomp_data call = {.nr = (int)number,
				    .arch = PMS_ARCH_ELF_MACHINE | __AUDIT_ARCH_64BIT |
					    __AUDIT_ARCH_LE,
				    .instruction_pointer = (uintptr_t)pms_seccomp_call_if_allowed};

	memcpy(call.args, arguments, sizeof(call.args));
	return pms_bpf_run(filter->code, filter->length, &call);
}

void pms_seccomp_meet_thread(void)
{
	if (self.is_met)
		return;
	for (unsigned slot = 0; slot < SLOTS && pms_load(&is_used); slot++)
		if (pms_acquire(&filters[slot].users) && filters[slot].can_be_inherited)
			self.filters |= BIT(slot);
	self.is_met = true;
}

static uint64_t own_filters(void)
{
	uint64_t set;

	pms_seccomp_meet_thread();
	set = self.filters | (pms_load(&self.borrower) ? self.borrowed : 0);
	for (unsigned slot = 0; slot < SLOTS; slot++)
		if (pms_acquire(&filters[slot].syncs))
			set |= BIT(slot);
	return set;
}

static bool all_allow(uint64_t set, long number, const long *arguments)
{
	for (; set; set &= set - 1)
		if (!is_allowed(judge(&filters[__builtin_ctzll(set)], number, arguments).action))
			return false;
	return true;
}

bool pms_seccomp_ask(enum pms_seccomp_scope scope, long number, const long *arguments)
{
	uint64_t set;

	if (!pms_seccomp_restricts(number))
		return true;
	set = own_filters() & ~(scope == PMS_SECCOMP_IN_FORCE ? self.not_yet : 0);
	for (unsigned slot = 0; scope == PMS_SECCOMP_ALL && slot < SLOTS; slot++)
		if (pms_acquire(&filters[slot].users))
			set |= BIT(slot);
	return all_allow(set, number, arguments);
}

long pms_seccomp_call_if_allowed(long number, long a, long b, long c, long d, long e, long f)
{
	if (pms_seccomp_ask(PMS_SECCOMP_IN_FORCE, PMS_SECCOMP_CALL(number, a, b, c, d, e, f)))
		return pms_arch_syscall(number, a, b, c, d, e, f);
	self.refusals++;
	return -EPERM;
}

unsigned pms_seccomp_refusals(void)
{
	return self.refusals;
}

bool pms_seccomp_is_used(void)
{
	return pms_load(&is_used);
}

int pms_seccomp_borrower(void)
{
	return pms_load(&self.borrower);
}

const struct sock_filter *pms_seccomp_own_filter(unsigned index, size_t *length)
{
	uint64_t set = own_filters();

	for (; set && index; index--)
		set &= set - 1;
	if (!set)
		return NULL;
	*length = filters[__builtin_ctzll(set)].length;
	return filters[__builtin_ctzll(set)].code;
}

struct pms_seccomp_change pms_seccomp_strict(void)
{
	static const struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_read, 4, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_write, 3, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit, 2, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 1, 0),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	return (struct pms_seccomp_change){.code = code, .length = PMS_COUNT(code)};
}

/* A call that is traced, or passed to a supervisor, may well be made. */
static bool could_succeed(struct pms_bpf_verdict verdict)
{
	uint32_t action = verdict.action & SECCOMP_RET_ACTION_FULL;

	return verdict.saw_arguments || is_allowed(action) || action == SECCOMP_RET_TRACE ||
	       action == SECCOMP_RET_USER_NOTIF;
}

static void study(struct filter *filter)
{
	filter->can_be_inherited = !filter->code ||
				   could_succeed(judge(filter, PMS_SECCOMP_CALL(SYS_clone, 0))) ||
				   could_succeed(judge(filter, PMS_SECCOMP_CALL(SYS_clone3, 0)));
	for (long number = 0; number < PMS_SECCOMP_NUMBERS; number++) {
		struct pms_bpf_verdict verdict = judge(filter, PMS_SECCOMP_CALL(number, 0));

		if (verdict.saw_arguments || !is_allowed(verdict.action))
			__atomic_fetch_or(&pms_seccomp_restricted[number / 64], BIT(number % 64),
					  __ATOMIC_SEQ_CST);
	}
}

/* The threads of a pool often install the same filter, one by one. They share a slot. */
static unsigned slot_for(const struct pms_seccomp_change *change, void *(*allocate)(size_t))
{
	size_t size = change->length * sizeof(*change->code);
	const struct sock_filter *code = allocate ? NULL : change->code;
	unsigned slot = 0;
	void *copy;

	for (; slot < filter_count; slot++)
		if (filters[slot].length == change->length &&
		    memcmp(filters[slot].code, change->code, size) == 0)
			return slot;
	if (slot < OVERFLOW_SLOT && allocate && (copy = allocate(size)))
		code = memcpy(copy, change->code, size);
	if (slot < OVERFLOW_SLOT && code)
		filters[filter_count++] = (struct filter){.code = code, .length = change->length};
	else
		slot = OVERFLOW_SLOT;
	study(&filters[slot]);
	return slot;
}

/*
 * Has the kernel zero `borrower` when this vfork child execs or exits. False if the kernel already
 * has another word to clear for it.
 */
static bool lend(int borrower)
{
	int *cleared = NULL;

	if (pms_load(&self.borrower))
		return true;
	pms_seccomp_call(SYS_prctl, PR_GET_TID_ADDRESS, (long)&cleared, 0, 0, 0, 0);
	if (cleared ||
	    pms_seccomp_call(SYS_set_tid_address, (long)&self.borrower, 0, 0, 0, 0, 0) < 0)
		return false;
	self.borrowed = 0;
	pms_publish(&self.borrower, borrower);
	return true;
}

void pms_seccomp_add(struct pms_seccomp_change *change, void *(*allocate)(size_t size))
{
	change->had = own_filters();
	change->slot = slot_for(change, allocate);
	pms_publish(&is_used, true);
	self.not_yet = BIT(change->slot) & ~change->had;
	if (change->borrower && lend(change->borrower)) {
		self.borrowed |= BIT(change->slot);
		return;
	}
	change->borrower = 0;
	self.filters |= BIT(change->slot);
	__atomic_fetch_add(&filters[change->slot].users, 1, __ATOMIC_SEQ_CST);
}

static void count_syncs(uint64_t set, int step)
{
	for (; set; set &= set - 1)
		__atomic_fetch_add(&filters[__builtin_ctzll(set)].syncs, step, __ATOMIC_SEQ_CST);
}

/* The kernel gives the other threads all of this one's filters, and not only the new one. */
void pms_seccomp_spread(struct pms_seccomp_change *change)
{
	if (!change->for_all_threads || change->borrower)
		return;
	self.is_spreading = true;
	__atomic_fetch_add(&spreading, 1, __ATOMIC_SEQ_CST);
	change->synced = own_filters();
	count_syncs(change->synced, 1);
}

bool pms_seccomp_is_spreading(void)
{
	return pms_load(&spreading);
}

void pms_seccomp_enforce(void)
{
	self.not_yet = 0;
	if (self.is_spreading)
		__atomic_fetch_sub(&spreading, 1, __ATOMIC_SEQ_CST);
	self.is_spreading = false;
}

void pms_seccomp_finish(const struct pms_seccomp_change *change, bool is_installed)
{
	if (is_installed)
		return;
	count_syncs(change->synced, -1);
	*(change->borrower ? &self.borrowed : &self.filters) &= change->had | ~BIT(change->slot);
	if (!change->borrower)
		__atomic_fetch_sub(&filters[change->slot].users, 1, __ATOMIC_SEQ_CST);
}
