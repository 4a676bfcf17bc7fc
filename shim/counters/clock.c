#include "counters/clock.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <time.h>

#include "counters/valgrind.h"
#include "elf/dynamic.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "segment/process.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"

struct instant {
	uint64_t ticks, ns;
};

bool pms_clock_uses_ticks;
/* Called directly: libc's wrapper may be hooked. The vDSO uses no vector registers. */
static int (*vdso_clock)(clockid_t, struct timespec *);
static struct instant origin;
static const char *not_ticks;
/* If the ticks were given up midway: when, and the nanoseconds in 2^32 of them until then. */
static struct instant departure;
static uint64_t last_rate;

static void find_vdso_clock(void)
{
	const uint8_t *start = (const uint8_t *)getauxval(AT_SYSINFO_EHDR);
	struct pms_dynamic dynamic;
	const Elf64_Sym *symbol;
	struct pms_image image;

	if (!pms_image_of_file(&image, start, 16 * pms_page_size))
		return;
	pms_dynamic_read(&dynamic, &image);
	symbol = pms_dynamic_find(&dynamic, &image, PMS_ARCH_VDSO_CLOCK, NULL);
	if (symbol)
		vdso_clock = (void *)pms_image_code(&image, symbol->st_value).data;
}

uint64_t pms_clock_from_kernel(void)
{
	int (*read_clock)(clockid_t, struct timespec *) = pms_load(&vdso_clock);
	struct timespec now;

	/* With some clock sources the vDSO makes the system call itself. */
	if (!read_clock || !pms_clock_is_readable() || read_clock(CLOCK_MONOTONIC_RAW, &now) != 0)
		return pms_sys_clock_ns(CLOCK_MONOTONIC_RAW);
	return now.tv_sec * PMS_NS_PER_SECOND + now.tv_nsec;
}

bool pms_clock_is_readable(void)
{
	return pms_clock_uses_ticks ||
	       pms_seccomp_will_allow(SYS_clock_gettime, CLOCK_MONOTONIC_RAW, 1);
}

uint64_t pms_clock_without_ticks(void)
{
	uint64_t ns = pms_clock_from_kernel();

	if (!pms_acquire(&last_rate))
		return ns;
	return departure.ticks + pms_clock_span_of(ns - PMS_MIN(ns, departure.ns));
}

/*
 * Reads the ticks and the system clock together. Of several tries, keeps the one that took least
 * time.
 */
static struct instant both_clocks(void)
{
	uint64_t narrowest = UINT64_MAX;
	struct instant best = {0};

	for (int i = 0; i < 4; i++) {
		uint64_t before = pms_arch_ticks(), ns = pms_clock_from_kernel();
		uint64_t width = pms_arch_ticks() - before;

		if (width <= narrowest) {
			narrowest = width;
			best = (struct instant){before + width / 2, ns};
		}
	}
	return best;
}

/* Why the CPU's tick counter cannot be the clock, or NULL if it can. */
static const char *why_not_ticks(void)
{
	int mode = PR_TSC_ENABLE;
	char source[32];

	pms_sys(SYS_prctl, PR_GET_TSC, &mode);
	if (mode != PR_TSC_ENABLE)
		return "PR_SET_TSC forbids reading the CPU's ticks";
	find_vdso_clock();
	if (pms_file_read(CLOCKSOURCE, source, sizeof(source)) < 0 ||
	    strcmp(pms_trim(source), PMS_ARCH_CLOCKSOURCE) != 0)
		return "the kernel's clock source is not known to be " PMS_ARCH_CLOCKSOURCE
		       ", so the CPU's ticks may be unsteady";
	return NULL;
}

void pms_clock_init(void)
{
	not_ticks = pms_valgrind_counts ? NULL : why_not_ticks();
	pms_clock_uses_ticks = !not_ticks;
	if (!pms_clock_uses_ticks)
		return;
	origin = both_clocks();
	pms_sys_vdso_clock = vdso_clock;
}

static uint64_t rate_until(struct instant now)
{
	return ((unsigned __int128)(now.ns - origin.ns) << 32) /
	       PMS_MAX(now.ticks - origin.ticks, 1);
}

bool pms_clock_leave_ticks(struct pms_header *header)
{
	if (pms_valgrind_counts || (!pms_clock_uses_ticks && !vdso_clock))
		return false;
	if (pms_clock_uses_ticks) {
		departure = both_clocks();
		pms_publish(&last_rate, PMS_MAX(rate_until(departure), 1));
	}
	pms_publish(&vdso_clock, NULL);
	pms_publish(&pms_sys_vdso_clock, NULL);
	pms_publish(&pms_clock_uses_ticks, false);
	not_ticks = "the program forbade reading the CPU's ticks while it ran";
	if (header && header->event_count) {
		pms_clock_describe(&header->events[0]);
		pms_process_remember_events();
	}
	return true;
}

void pms_clock_describe(struct pms_event_record *record)
{
	if (pms_valgrind_counts) {
		*record = (struct pms_event_record){
			.name = pms_process_add_text("instructions"),
			.source = pms_process_add_text(PMS_VALGRIND_SOURCE)};
		return;
	}
	*record = (struct pms_event_record){
		.name = pms_process_add_text("time"),
		.source = pms_process_add_text(not_ticks ? "clock_gettime" : PMS_ARCH_CLOCKSOURCE),
		.reason = pms_process_add_text(not_ticks),
		.in_nanoseconds = true,
		.in_ticks = pms_clock_uses_ticks || last_rate,
	};
}

uint64_t pms_clock_span_of(uint64_t nanoseconds)
{
	struct instant now;

	if (!pms_clock_uses_ticks)
		return last_rate ? ((unsigned __int128)nanoseconds << 32) / last_rate : nanoseconds;
	now = both_clocks();
	return (unsigned __int128)nanoseconds * (now.ticks - origin.ticks) /
	       PMS_MAX(now.ns - origin.ns, 1);
}

/*
 * Computes the clock's value at the process's start from the current time, because the library is
 * not always notified of a fork.
 */
static void store_origin(struct pms_header *header)
{
	uint64_t now = pms_sys_clock_ns(CLOCK_REALTIME), clock = pms_clock_now();

	header->origin_clock = clock - pms_clock_span_of(now - PMS_MIN(now, header->origin_ns));
}

void pms_clock_publish(struct pms_header *header)
{
	if (pms_valgrind_counts)
		return;
	if (!header->origin_clock && pms_clock_is_readable())
		store_origin(header);
	header->clock_counts_ticks = pms_clock_uses_ticks;
	pms_publish(&header->clock_rate,
		    pms_clock_uses_ticks ? rate_until(both_clocks()) : last_rate);
}
