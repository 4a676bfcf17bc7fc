#include "machine/system.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counters/group.h"
#include "events/pmus.h"
#include "rt/file.h"
#include "rt/sys.h"
#include "rt/text.h"
#include "tool.h"

#define CPUS_MAX 8192

struct system_counter {
	unsigned event;
	char *unit;
	int fd;
	struct {
		uint64_t value, enabled, running;
	} reading;
};

const char system_never_ran[] =
	"it never got a counter of its unit; stop other users of the unit, or run for longer";

static const char *explain(long error)
{
	switch (-error) {
	case EACCES:
		return "counting for the whole machine is forbidden; run as root, or run 'sudo sysctl kernel.perf_event_paranoid=0'";
	case EPERM:
	case ENOSYS:
		return "a container or system call filter denies perf_event_open; allow it, or add CAP_PERFMON";
	case EMFILE:
	case ENFILE:
		return "no descriptor is free; raise the limit with 'ulimit -n'";
	case EBUSY:
		return "another program has the unit to itself; stop that program";
	default:
		return "its unit does not take this event; check it with 'perf stat -a'";
	}
}

/* The PMU's name, with the socket added if its cpumask has several CPUs. */
static char *unit_name(const struct pms_pmu *pmu, uint64_t cpu, bool is_alone)
{
	char path[96], socket[16];

	if (is_alone)
		return format_text("%s", pmu->name);
	pms_format(path, sizeof(path),
		   "/sys/devices/system/cpu/cpu%lu/topology/physical_package_id", cpu);
	return pms_file_read(path, socket, sizeof(socket)) > 0
		       ? format_text("%s socket %s", pmu->name, pms_trim(socket))
		       : format_text("%s cpu %lu", pmu->name, cpu);
}

static const char *open_counter(struct system_counts *counts, unsigned index,
				const struct pms_pmu *pmu, uint64_t cpu, bool is_alone)
{
	const struct pms_event_code *code = &counts->list->events[index].code;
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = pms_pmu_type(pmu),
		.config = code->config,
		.config1 = code->config1,
		.config2 = code->config2,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = true,
		.exclude_user = !code->user,
		.exclude_kernel = !code->kernel,
	};
	long fd = pms_sys(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return explain(fd);
	counts->counters = checked(
		reallocarray(counts->counters, counts->count + 1, sizeof(*counts->counters)));
	counts->counters[counts->count++] = (struct system_counter){
		.event = index, .unit = unit_name(pmu, cpu, is_alone), .fd = (int)fd};
	return NULL;
}

/* A mask is a list such as 0,28 or 0-3. */
static const char *open_unit(struct system_counts *counts, unsigned index,
			     const struct pms_pmu *pmu)
{
	const char *problem = NULL;
	char mask[4096];
	uint64_t cpu, last;

	if (!pms_pmu_read(pmu, "cpumask", mask, sizeof(mask)) || !pms_parse_number(mask, 10, &cpu))
		return "sysfs names no CPU for its unit; check that the socket is online";
	for (const char *at = mask; !problem && at && (at = pms_parse_number(at, 10, &cpu));) {
		last = cpu;
		if (*at == '-')
			at = pms_parse_number(at + 1, 10, &last);
		for (; cpu <= last && cpu < CPUS_MAX && !problem; cpu++)
			problem = open_counter(counts, index, pmu, cpu, !strpbrk(mask, ",-"));
		at = at && *at == ',' ? at + 1 : NULL;
	}
	return problem;
}

static bool is_system_wide(const struct pms_event *event)
{
	return !event->problem && event->code.scope == PMS_SCOPE_SYSTEM;
}

void system_start(struct system_counts *counts, const struct pms_event_list *list)
{
	struct pms_pool pool = {0};
	struct pms_pmus pmus = {.pool = &pool};

	*counts = (struct system_counts){.list = list};
	for (unsigned i = 0; i < list->count; i++) {
		if (!is_system_wide(&list->events[i]))
			continue;
		counts->wanted = true;
		counts->problems[i] = pms_group_may_open() ? NULL : explain(-EPERM);
		for (const struct pms_pmu *pmu = pms_pmus_list(&pmus); pmu && !counts->problems[i];
		     pmu = pmu->next)
			if (pms_pmu_is_unit_of(pmu, list->events[i].pmu))
				counts->problems[i] = open_unit(counts, i, pmu);
	}
	for (size_t i = 0; i < counts->count; i++)
		if (!counts->problems[counts->counters[i].event])
			ioctl(counts->counters[i].fd, PERF_EVENT_IOC_ENABLE, 0);
	pms_pool_release(&pool);
}

void system_stop(struct system_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++) {
		struct system_counter *counter = &counts->counters[i];
		bool has_run = read(counter->fd, &counter->reading, sizeof(counter->reading)) ==
				       sizeof(counter->reading) &&
			       counter->reading.running;

		if (!has_run && !counts->problems[counter->event])
			counts->problems[counter->event] = system_never_ran;
		close(counter->fd);
	}
}

static struct json_object *member(struct json_object *object, const char *name)
{
	struct json_object *found = NULL;

	json_object_object_get_ex(object, name, &found);
	return found;
}

static struct json_object *find_named(struct json_object *array, const char *name)
{
	for (size_t i = 0;
	     json_object_is_type(array, json_type_array) && i < json_object_array_length(array);
	     i++) {
		struct json_object *item = json_object_array_get_idx(array, i);
		const char *own = json_object_get_string(member(item, "name"));

		if (own && strcmp(own, name) == 0)
			return item;
	}
	return NULL;
}

static void set(struct json_object *object, const char *name, struct json_object *value)
{
	json_object_object_add(object, name, checked(value));
}

/* Readings with the same unit name, such as the dies of one socket, are summed. */
static void add_reading(struct json_object *units, const struct system_counter *counter,
			const char *event)
{
	struct json_object *unit = find_named(units, counter->unit);
	uint64_t scaled = (unsigned __int128)counter->reading.value * counter->reading.enabled /
			  counter->reading.running;

	if (!unit) {
		unit = checked(json_object_new_object());
		json_object_array_add(units, unit);
		set(unit, "name", json_object_new_string(counter->unit));
		set(unit, "time", json_object_new_uint64(counter->reading.enabled));
		set(unit, "events", json_object_new_object());
	}
	unit = member(unit, "events");
	set(unit, event,
	    json_object_new_uint64(scaled + json_object_get_uint64(member(unit, event))));
}

void system_describe(const struct system_counts *counts, struct json_object *report)
{
	struct json_object *units = checked(json_object_new_array());
	const struct pms_event *events = counts->list->events;

	for (size_t i = 0; i < counts->count; i++)
		if (!counts->problems[counts->counters[i].event])
			add_reading(units, &counts->counters[i],
				    events[counts->counters[i].event].name);
	set(report, "system", units);

	for (unsigned i = 0; i < counts->list->count; i++) {
		struct json_object *event = find_named(member(report, "events"), events[i].name);
		const char *problem = counts->problems[i];

		if (!event || !is_system_wide(&events[i]))
			continue;
		set(event, "supported", json_object_new_boolean(!problem));
		set(event, "source", json_object_new_string(problem ? "" : "system"));
		set(event, "reason", json_object_new_string(problem ? problem : ""));
	}
}

void system_free(struct system_counts *counts)
{
	for (size_t i = 0; i < counts->count; i++)
		free(counts->counters[i].unit);
	free(counts->counters);
}
