#include "thread/stacks.h"

#include <link.h>
#include <pthread.h>
#include <sys/resource.h>

#include "rt/sys.h"

/* Linux keeps at least 128 MiB below the main stack free of other mappings. */
#define MAIN_STACK_LEAST (120 * PMS_MIB)
#define MAIN_STACK_MOST (4096 * PMS_MIB)
/* glibc's thread descriptor is at least this large. */
#define DESCRIPTOR_WORDS 224
/*
 * Two frames outside the thread's own stack are taken to be on one stack when they are this near.
 */
#define FOREIGN_FRAME_MOST (12 * PMS_KIB)

extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier) */

static uintptr_t main_thread_pointer, descriptor_offset, main_stack_size;
/* How near the top of its stack a descriptor lies. Thread-local variables may lie above it. */
static size_t descriptor_reach = 64 * PMS_KIB;
static PMS_TLS uintptr_t signal_stack, signal_stack_size;

static int allow_for_variables(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size;
	(void)unused;
	for (size_t i = 0; i < info->dlpi_phnum; i++)
		if (info->dlpi_phdr[i].p_type == PT_TLS)
			descriptor_reach += info->dlpi_phdr[i].p_memsz;
	return 0;
}

/* After an attach, the library may have been started on any thread. */
static bool is_on_main_stack(void)
{
	return pms_within((uintptr_t)__builtin_frame_address(0),
			  (uintptr_t)__libc_stack_end - main_stack_size, main_stack_size);
}

void pms_stacks_init(void)
{
	struct rlimit limit = {0};

	dl_iterate_phdr(allow_for_variables, NULL);
	pms_sys(SYS_prlimit64, 0, RLIMIT_STACK, 0, &limit);
	main_stack_size = PMS_MIN(PMS_MAX(limit.rlim_cur, MAIN_STACK_LEAST), MAIN_STACK_MOST);
	descriptor_offset = (uintptr_t)pthread_self() - pms_arch_thread_pointer();
	if (is_on_main_stack())
		main_thread_pointer = pms_arch_thread_pointer();
}

/*
 * pthread_getattr_np() allocates and locks. The descriptor that it reads lies at the top of the
 * stack, and holds the stack's start and size side by side: the only pair that ends just above it.
 */
static uintptr_t find_stack_start(const uintptr_t *descriptor)
{
	uintptr_t here = (uintptr_t)descriptor;

	for (size_t i = 0; i + 1 < DESCRIPTOR_WORDS; i++) {
		uintptr_t start = descriptor[i], size = descriptor[i + 1];

		if (start > size && start < here && size >= 8 * PMS_KIB &&
		    pms_within(start + size, here + DESCRIPTOR_WORDS * sizeof(uintptr_t),
			       descriptor_reach))
			return start;
	}
	return UINTPTR_MAX;
}

void pms_stacks_learn(struct pms_stacks *stacks)
{
	if (main_thread_pointer ? pms_arch_thread_pointer() == main_thread_pointer
				: is_on_main_stack()) {
		stacks->own_end = __libc_stack_end;
		stacks->own_low = (uintptr_t)stacks->own_end - main_stack_size;
	} else {
		stacks->own_end =
			(const uintptr_t *)(pms_arch_thread_pointer() + descriptor_offset);
		stacks->own_low = find_stack_start(stacks->own_end);
	}
}

static bool is_near(uintptr_t address, uintptr_t low, uintptr_t size)
{
	return pms_within(address, low - FOREIGN_FRAME_MOST, size + 2 * FOREIGN_FRAME_MOST);
}

bool pms_stacks_share_foreign(const struct pms_stacks *stacks, uintptr_t first, uintptr_t second)
{
	return is_near(first, second, 0) ||
	       (pms_within(first, stacks->foreign_low, stacks->foreign_size) &&
		pms_within(second, stacks->foreign_low, stacks->foreign_size));
}

void pms_stacks_see_foreign(struct pms_stacks *stacks, uintptr_t frame)
{
	uintptr_t low = frame, high = frame + 1;

	if (is_near(frame, stacks->foreign_low, stacks->foreign_size)) {
		low = PMS_MIN(low, stacks->foreign_low);
		high = PMS_MAX(high, stacks->foreign_low + stacks->foreign_size);
	}
	stacks->foreign_low = low;
	stacks->foreign_size = high - low;
}

void pms_stacks_join_foreign(struct pms_stacks *stacks, uintptr_t low, uintptr_t high)
{
	pms_stacks_see_foreign(stacks, high);
	high = stacks->foreign_low + stacks->foreign_size;
	stacks->foreign_low = PMS_MIN(low, stacks->foreign_low);
	stacks->foreign_size = high - stacks->foreign_low;
}

void pms_stacks_set_signal_stack(const stack_t *stack)
{
	signal_stack_size = 0;
	pms_barrier();
	signal_stack = (uintptr_t)stack->ss_sp;
	pms_barrier();
	signal_stack_size = stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size;
}

bool pms_stacks_is_signal_stack(uintptr_t address)
{
	return pms_within(address, signal_stack, signal_stack_size);
}
