/* A report's figures begin at started_ns, which only a reset moves. So two reports of one process
 * share calls exactly when they share that time, and then the longer holds all of the shorter. Each
 * process in an input file makes a "claim" on that identity. */
#include "model/overlap.h"

#include "model/hash.h"
#include "tool.h"

struct claim {
	UT_hash_handle hh;
	uint64_t duration_ns;
	struct input *input;
	size_t covered; /* in an input's first claim: how many of them the new input contains */
	struct claim *first;
	char identity[];
};

static struct claim *make_claim(struct input *input, const struct document *report,
				const struct json *process)
{
	char *identity = format_text(
		"%lu %lu %s %s", document_count(report, document_member(report, process, "pid")),
		document_count(report, document_member(report, process, "started_ns")),
		document_text(report, document_member(report, process, "rank")),
		document_text(report, document_member(report, process, "host")));
	struct claim *claim = checked(calloc(1, sizeof(*claim) + strlen(identity) + 1));

	memcpy(claim->identity, identity, strlen(identity) + 1);
	claim->duration_ns =
		document_count(report, document_member(report, process, "duration_ns"));
	claim->input = input;
	free(identity);
	return claim;
}

static struct claim *rival_of(const struct overlaps *overlaps, const struct claim *claim)
{
	struct claim *rival;

	HASH_FIND_STR(overlaps->claims, claim->identity, rival);
	return rival && !rival->input->is_left_out ? rival : NULL;
}

static void leave_out(struct overlaps *overlaps, struct input *input, const struct input *holder)
{
	input->is_left_out = overlaps->left_some_out = true;
	complain("%s: its calls are in %s too, and are counted once", input->path, holder->path);
}

static bool is_held_already(struct overlaps *overlaps, struct claim **claims, size_t count)
{
	struct claim *rival = NULL;

	for (size_t i = 0; i < count; i++) {
		rival = rival_of(overlaps, claims[i]);
		if (!rival || rival->duration_ns < claims[i]->duration_ns)
			return false;
	}
	if (rival)
		leave_out(overlaps, claims[0]->input, rival->input);
	return rival != NULL;
}

static bool drop_rivals(struct overlaps *overlaps, struct claim **claims, size_t count)
{
	struct claim *rival;

	for (size_t i = 0; i < count; i++)
		if ((rival = rival_of(overlaps, claims[i])))
			rival->first->covered += rival->duration_ns <= claims[i]->duration_ns;
	for (size_t i = 0; i < count; i++) {
		if (!(rival = rival_of(overlaps, claims[i])))
			continue;
		if (rival->first->covered < rival->input->process_count) {
			complain(
				"%s: some of its calls are in %s too, and cannot be told from the rest; give the reports that they were merged from",
				claims[i]->input->path, rival->input->path);
			return false;
		}
		leave_out(overlaps, rival->input, claims[i]->input);
	}
	return true;
}

/* An older claim of the same identity is made unfindable, and is freed later. */
static void add_claim(struct overlaps *overlaps, struct claim *claim)
{
	struct claim *old;

	HASH_FIND_STR(overlaps->claims, claim->identity, old);
	if (old)
		old->identity[0] = '\0';
	HASH_ADD_KEYPTR(hh, overlaps->claims, claim->identity, strlen(claim->identity), claim);
}

bool overlaps_judge(struct overlaps *overlaps, struct input *input, const struct document *report)
{
	const struct json *merged = document_member(report, document_root(report), "processes");
	struct claim **claims = checked(calloc(json_length(merged) + 1, sizeof(void *)));
	bool is_new, agreed;
	size_t count = 0;

	JSON_EACH(merged, process)
		claims[count++] = make_claim(input, report, process);
	if (!merged)
		claims[count++] = make_claim(input, report, document_root(report));
	input->process_count = count;
	for (size_t i = 0; i < count; i++)
		claims[i]->first = claims[0];
	is_new = !is_held_already(overlaps, claims, count);
	agreed = !is_new || drop_rivals(overlaps, claims, count);
	for (size_t i = 0; i < count; i++)
		if (is_new)
			add_claim(overlaps, claims[i]);
		else
			free(claims[i]);
	free(claims);
	return agreed;
}

void overlaps_free(struct overlaps *overlaps)
{
	FREE_TABLE(overlaps->claims, (void)0);
}
