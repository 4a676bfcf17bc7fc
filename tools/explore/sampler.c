#include "explore/sampler.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>
#include <utlist.h>

#include "rt/filter.h"
#include "rt/sys.h"
#include "tool.h"

#define RING_MAX (8 * PMS_MIB)
#define RING_MIN (128 * PMS_KIB)
#define ALL_RINGS_MAX (128 * PMS_MIB)
/* A record's size has 16 bits. Every sample takes the room of a whole stack in its ring. */
#define STACK_MAX (63 * PMS_KIB)
#define FEWEST_SAMPLES_IN_RING 32
#define QUEUE_MAX (32 * PMS_MIB)
#define SHORT_STACK 512
#define READ_EVERY_MS 10
#define RINGS_TOO_LARGE (-1)

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
};

struct sampler {
	uint64_t period_ns, cpu_ns;
	struct ring *rings;
	size_t ring_count, ring_size, stack_size;
	int *events;
	size_t event_count;

	/* The reader's own. */
	pthread_t reader;
	bool is_reading;
	int stop_fd;
	struct perf_record *unordered;
	uint64_t lost;
	uint64_t whole[(UINT16_MAX + 1) / sizeof(uint64_t)]; /* a record that wraps around */

	pthread_mutex_t lock;
	struct perf_record *queue;
	size_t queued_bytes;
};

static int open_event(struct perf_event_attr *attr, int tid, int cpu)
{
	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->exclude_kernel = attr->exclude_hv = attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	return (int)syscall(SYS_perf_event_open, attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static const char *explain_refusal(int error)
{
	switch (error) {
	case EACCES:
		return "kernel.perf_event_paranoid forbids sampling; run 'sudo sysctl kernel.perf_event_paranoid=2'";
	case EPERM:
	case ENOSYS:
		return "a system call filter forbids perf_event_open; give a container --cap-add PERFMON, or a service SystemCallFilter=perf_event_open";
	case EMFILE:
		return "sampling takes a descriptor for each thread and CPU, and there are too few; raise 'ulimit -n'";
	case RINGS_TOO_LARGE:
		return "the buffers for samples would pass the limit on locked memory; raise 'ulimit -l', or kernel.perf_event_mlock_kb";
	default:
		return "the kernel cannot sample cpu-clock; see 'pmshim doctor'";
	}
}

static void attempt_open(MAYBE_UNUSED void *unused)
{
	pms_sys(SYS_perf_event_open, NULL, 0, -1, -1, 0);
}

static void close_rings(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->ring_count; i++) {
		if (sampler->rings[i].page != MAP_FAILED)
			munmap(sampler->rings[i].page, getpagesize() + sampler->ring_size);
		close(sampler->rings[i].fd);
	}
	sampler->ring_count = 0;
}

/* Each ring belongs to an idle event of the tool's own, so that it outlasts any sampled thread.
 * Returns 0, an errno of perf_event_open, or RINGS_TOO_LARGE. */
static int open_rings(struct sampler *sampler, int cpus)
{
	for (int cpu = 0; cpu < cpus; cpu++) {
		struct perf_event_attr attr = {.config = PERF_COUNT_SW_DUMMY,
					       .disabled = true,
					       .watermark = true,
					       .wakeup_watermark = sampler->ring_size / 4};
		struct ring ring = {cpu, open_event(&attr, 0, cpu), NULL};

		if (ring.fd < 0 && errno == ENODEV) /* the CPU is offline */
			continue;
		if (ring.fd < 0)
			return errno;
		ring.page = mmap(NULL, getpagesize() + sampler->ring_size, PROT_READ | PROT_WRITE,
				 MAP_SHARED, ring.fd, 0);
		sampler->rings[sampler->ring_count++] = ring;
		if (ring.page == MAP_FAILED)
			return RINGS_TOO_LARGE;
	}
	return 0;
}

struct sampler *sampler_open(uint64_t period_ns, bool copies_stacks, const char **problem)
{
	struct sampler *sampler = checked(calloc(1, sizeof(*sampler)));
	int cpus = get_nprocs_conf(), error = EPERM;

	sampler->period_ns = period_ns;
	sampler->rings = checked(calloc(cpus, sizeof(*sampler->rings)));
	sampler->stop_fd = eventfd(0, EFD_CLOEXEC);
	pthread_mutex_init(&sampler->lock, NULL);
	sampler->ring_size = copies_stacks ? RING_MAX : RING_MIN;
	while (sampler->ring_size > RING_MIN && sampler->ring_size * cpus > ALL_RINGS_MAX)
		sampler->ring_size /= 2;
	if (pms_filter_survives(&(struct pms_filter_trial){.attempt = attempt_open}))
		error = open_rings(sampler, cpus);
	while (error == RINGS_TOO_LARGE && sampler->ring_size > RING_MIN) {
		close_rings(sampler);
		sampler->ring_size /= 2;
		error = open_rings(sampler, cpus);
	}
	if (copies_stacks)
		sampler->stack_size =
			PMS_MIN(STACK_MAX, sampler->ring_size / FEWEST_SAMPLES_IN_RING);
	if (!error)
		return sampler;
	*problem = explain_refusal(error);
	sampler_close(sampler);
	return NULL;
}

const char *sampler_add(struct sampler *sampler, int tid, bool from_exec)
{
	struct perf_event_attr attr = {
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = sampler->period_ns,
		.sample_type = RECORD_SAMPLE_TYPE,
		.sample_regs_user = REGISTER_MASK,
		.sample_stack_user = sampler->stack_size,
		.sample_id_all = true,
		.inherit = true,
		.disabled = from_exec,
		.enable_on_exec = from_exec,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
	};

	for (size_t i = 0; i < sampler->ring_count; i++) {
		int fd = open_event(&attr, tid, sampler->rings[i].cpu);

		if (fd < 0 && errno == ESRCH)
			return NULL;
		if (fd >= 0) {
			LENGTHEN(sampler->events, sampler->event_count, sampler->event_count + 1);
			sampler->events[sampler->event_count - 1] = fd;
		}
		if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->rings[i].fd) == 0)
			continue;
		return errno == EACCES
			       ? "it is another user's, or is not dumpable; run pmshim as root"
			       : explain_refusal(errno);
	}
	return NULL;
}

static void read_ring(struct sampler *sampler, struct perf_event_mmap_page *page)
{
	const char *data = (const char *)page + page->data_offset;
	uint64_t head = pms_acquire(&page->data_head), tail = page->data_tail;

	while (tail < head) {
		size_t at = tail % sampler->ring_size, room = sampler->ring_size - at;
		const struct perf_event_header *header = (const void *)(data + at);
		struct perf_record *record;

		if (header->size > room) {
			memcpy(sampler->whole, header, room);
			memcpy((char *)sampler->whole + room, data, header->size - room);
			header = (const void *)sampler->whole;
		}
		tail += header->size;
		record = record_parse(header, &sampler->lost);
		if (record)
			DL_APPEND(sampler->unordered, record);
	}
	pms_publish(&page->data_tail, tail);
}

static int earliest_first(const struct perf_record *a, const struct perf_record *b)
{
	return ASCENDING(a->time, b->time);
}

/* Queues the records from before `until`. A later one may follow one that is still in its ring. */
static void read_rings(struct sampler *sampler, uint64_t until)
{
	struct perf_record *record;

	for (size_t i = 0; i < sampler->ring_count; i++)
		read_ring(sampler, sampler->rings[i].page);
	DL_SORT(sampler->unordered, earliest_first);
	pthread_mutex_lock(&sampler->lock);
	while ((record = sampler->unordered) && record->time < until) {
		DL_DELETE(sampler->unordered, record);
		if (record->kind == RECORD_SAMPLE && sampler->queued_bytes > 2 * QUEUE_MAX) {
			sampler->lost++;
			free(record);
			continue;
		}
		/* A sample without its stack still counts for the function that it was in. */
		if (record->kind == RECORD_SAMPLE && sampler->queued_bytes > QUEUE_MAX) {
			record->size = PMS_MIN(record->size, SHORT_STACK);
			record = checked(realloc(record, sizeof(*record) + record->size));
		}
		sampler->queued_bytes += sizeof(*record) + record->size;
		DL_APPEND(sampler->queue, record);
	}
	pthread_mutex_unlock(&sampler->lock);
}

static void *read_until_stopped(void *argument)
{
	struct sampler *sampler = argument;
	size_t count = sampler->ring_count;
	struct pollfd *waits = checked(calloc(count + 1, sizeof(*waits)));

	for (size_t i = 0; i <= count; i++)
		waits[i] = (struct pollfd){i < count ? sampler->rings[i].fd : sampler->stop_fd,
					   POLLIN, 0};
	while (!waits[count].revents) {
		poll(waits, count + 1, READ_EVERY_MS);
		read_rings(sampler, pms_sys_clock_ns(CLOCK_MONOTONIC));
	}
	free(waits);
	return NULL;
}

void sampler_start(struct sampler *sampler)
{
	sampler->is_reading =
		pthread_create(&sampler->reader, NULL, read_until_stopped, sampler) == 0;
}

struct perf_record *sampler_take(struct sampler *sampler)
{
	struct perf_record *records;

	if (!sampler->is_reading)
		read_rings(sampler, pms_sys_clock_ns(CLOCK_MONOTONIC));
	pthread_mutex_lock(&sampler->lock);
	records = sampler->queue;
	sampler->queue = NULL;
	sampler->queued_bytes = 0;
	pthread_mutex_unlock(&sampler->lock);
	return records;
}

void sampler_stop(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->event_count; i++) {
		uint64_t count;

		if (read(sampler->events[i], &count, sizeof(count)) == sizeof(count))
			sampler->cpu_ns += count;
		close(sampler->events[i]);
	}
	sampler->event_count = 0;
	if (sampler->is_reading && eventfd_write(sampler->stop_fd, 1) == 0)
		pthread_join(sampler->reader, NULL);
	sampler->is_reading = false;
}

uint64_t sampler_cpu_ns(const struct sampler *sampler)
{
	return sampler->cpu_ns;
}

uint64_t sampler_lost(const struct sampler *sampler)
{
	return sampler->lost;
}

void sampler_close(struct sampler *sampler)
{
	struct perf_record *record, *next;

	sampler_stop(sampler);
	DL_CONCAT(sampler->queue, sampler->unordered);
	DL_FOREACH_SAFE(sampler->queue, record, next)
	{
		free(record);
	}
	close_rings(sampler);
	close(sampler->stop_fd);
	free(sampler->rings);
	free(sampler->events);
	free(sampler);
}
