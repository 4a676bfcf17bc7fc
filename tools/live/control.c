#include "live/control.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tool.h"

#define LOCK_TRIES 10000
#define LOCK_TRY_US 1000

bool control_pack(struct pms_request *request, const struct pms_event_list *list,
		  const char *bundles)
{
	if (pms_request_pack(request, list, bundles ? bundles : ""))
		return true;
	complain("bundles: their metrics are too many to hand to a running process; name fewer");
	return false;
}

bool control_prepare(struct pms_request *request, const char *bundles, const char *events)
{
	struct pms_event_list *list = checked(malloc(sizeof(*list)));
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .directory = ".", .complain = complain_line};
	bool good;

	pms_events_parse(list, bundles, events, environ, &parser);
	for (unsigned i = 0; i < list->note_count; i++)
		complain_line(list->notes[i]);
	good = !parser.complaints && control_pack(request, list, bundles);
	pms_pool_release(&pool);
	free(list);
	return good;
}

static bool set_lock(const struct segment *segment, short type)
{
	return fcntl(segment->fd, F_OFD_SETLK, &(struct flock){.l_type = type}) == 0;
}

const char *control_lock(const struct segment *segment)
{
	for (int tries = 0; tries < LOCK_TRIES; tries++, usleep(LOCK_TRY_US))
		if (set_lock(segment, F_WRLCK))
			return NULL;
	return "another pmshim has held its segment for ten seconds; end or continue that one";
}

void control_unlock(const struct segment *segment)
{
	set_lock(segment, F_UNLCK);
}

void control_notify(const struct segment *segment)
{
	__atomic_add_fetch(&segment->header->control.commands, PMS_COMMAND, __ATOMIC_SEQ_CST);
}

static const char *hand_over(struct segment *segment, const struct pms_request *request)
{
	struct pms_control *control = &segment->header->control;
	struct pms_request *place =
		pms_arena_at(&segment->arena, pms_load(&control->request), sizeof(*place));
	uint32_t serial = pms_load(&control->request_serial) | 1;

	if (!place || control->is_partial)
		return "its segment is not whole, because /dev/shm was full; free some space there and restart it";
	__atomic_store_n(&control->request_serial, serial, __ATOMIC_SEQ_CST);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	memcpy(place, request, sizeof(*place));
	pms_publish(&control->request_serial, serial + 1);
	return NULL;
}

static const char *send_command(struct segment *segment, const struct pms_request *request,
				bool stopped)
{
	const char *problem = control_lock(segment);

	if (!problem && request)
		problem = hand_over(segment, request);
	if (!problem) {
		pms_publish(&segment->header->control.stopped, stopped);
		control_notify(segment);
	}
	control_unlock(segment);
	return problem;
}

const char *control_start(struct segment *segment, const struct pms_request *request)
{
	return send_command(segment, request, false);
}

const char *control_stop(struct segment *segment)
{
	return send_command(segment, NULL, true);
}
