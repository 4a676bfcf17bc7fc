/* A thread's table of rows and its index, in a private arena. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "check.h"
#include "random.h"
#include "rt/sys.h"
#include "segment/process.h"
#include "stats/rows.h"

#define LANE_WORDS PMS_LANE_WORDS(1)

/* Stand-ins for segment/process.c and segment/live.c. */
struct pms_process pms_process;
struct pms_arena pms_arena;

void pms_process_check_segment(void)
{
}

void pms_process_lose(enum pms_loss loss, const char *line)
{
	CHECK(false, "loss %d: %s", loss, line);
}

static struct pms_pool pool;
static struct pms_list list;
static struct pms_row_table table;
static struct pms_row_index row_index;

static void start_a_thread(void)
{
	pms_pool_release(&pool);
	list = (struct pms_list){0};
	table = (struct pms_row_table){.list = &list, .pool = &pool};
	row_index = (struct pms_row_index){0};
	pms_index_clear(&row_index);
}

static struct pms_row *needed(struct pms_row *row)
{
	if (!row)
		abort();
	return row;
}

/* A key of 0 makes a row that has no key. */
static struct pms_row *add(struct pms_row model)
{
	struct pms_keys keys = {.part_count = model.key != 0, .parts = {{.value = model.key}}};

	return needed(pms_rows_add(&table, &model, LANE_WORDS, &keys, false));
}

static unsigned count_listed(void)
{
	const struct pms_row *row;
	unsigned count = 0;

	PMS_ARENA_EACH(&pms_arena, &list, row, sizeof(*row))
		count++;
	return count;
}

static void test_identity(void)
{
	static const struct pms_row models[] = {
		{.hook = 8},
		{.hook = 16},
		{.hook = 8, .key = 1},
		{.hook = 8, .key = 1ULL << 63},
		{.hook = 8, .setup = 8},
		{.hook = 8, .flags = PMS_ROW_OVERFLOW},
	};
	struct pms_row *rows[PMS_COUNT(models)], *totals;

	for (size_t i = 0; i < PMS_COUNT(models); i++) {
		CHECK(!pms_rows_find(&table, &models[i]), "model %zu matches an earlier row", i);
		rows[i] = add(models[i]);
	}
	for (size_t i = 0; i < PMS_COUNT(models); i++)
		CHECK(pms_rows_find(&table, &models[i]) == rows[i], "model %zu", i);
	CHECK(table.keyed_count == 2, "%u", table.keyed_count);

	totals = needed(pms_rows_add_totals(&table, 0, LANE_WORDS));
	CHECK(!pms_rows_find(&table, totals), "a search found the thread totals");
	CHECK(count_listed() == PMS_COUNT(models) + 1, "%u", count_listed());
}

/* A stand-in that reads no memory: the text repeats the low byte of its address. */
void pms_key_text_copy(struct pms_key_text text, char *out)
{
	memset(out, (char)text.address, text.length);
}

static void test_layout(void)
{
	struct pms_part frames[] = {{.value = 0x1000}, {.value = 0x2000}};
	struct pms_keys keys = {.part_count = 1,
				.parts = {{.value = 7}},
				.frame_count = PMS_COUNT(frames),
				.frames = frames,
				.name = {.address = 'n', .length = PMS_KEY_NAME_MAX - 1},
				.label = {.address = 'l', .length = PMS_KEY_NAME_MAX - 1}};
	struct pms_row model = {.hook = 8, .flags = PMS_ROW_IDLE | PMS_ROW_DETAIL}, *rows[2];

	rows[0] = needed(pms_rows_add(&table, &model, LANE_WORDS, &keys, false));
	model.hook = 16;
	model.calls = 5;
	rows[1] = needed(pms_rows_add_like(&table, &model, rows[0]));
	CHECK(rows[1]->calls == 0, "a new row has calls");

	for (int i = 0; i < 2; i++) {
		struct pms_row *row = rows[i];
		const struct pms_part *parts = pms_row_parts(row);

		CHECK((uintptr_t)row % PMS_CACHE_LINE == 0, "row %d is at %p", i, (void *)row);
		CHECK((void *)pms_row_unfinished(row, LANE_WORDS, true) ==
			      pms_row_lane(row, 1 + 2 * LANE_WORDS),
		      "row %d: the unfinished calls do not follow the idle lane", i);
		CHECK((void *)pms_row_baseline(row) ==
			      pms_row_unfinished(row, LANE_WORDS, true) + 1,
		      "row %d: the baseline does not follow the unfinished calls", i);
		memset(pms_row_words(row), 0xff, 2 * sizeof(uint64_t) * row->word_count);
		memset(pms_row_detail(row), 0xff, sizeof(struct pms_detail));
		CHECK(parts[0].value == 7 && parts[2].value == 0x2000, "row %d", i);
		CHECK(strspn(pms_row_name(row), "n") == keys.name.length &&
			      strspn(pms_row_name(row) + PMS_KEY_NAME_MAX, "l") ==
				      keys.label.length,
		      "row %d", i);
		CHECK(pms_row_name(row) + 2L * PMS_KEY_NAME_MAX <= (char *)row + pms_row_size(row),
		      "row %d: the name overflows it", i);
	}
}

static void test_recursive_paths(void)
{
	struct pms_row *outer = add((struct pms_row){.hook = 8, .key = 1});
	struct pms_row *between = add((struct pms_row){.hook = 16, .parent = outer->self});
	struct pms_row *same = add((struct pms_row){.hook = 8, .key = 1, .parent = between->self});
	struct pms_row *other = add((struct pms_row){.hook = 8, .key = 2, .parent = between->self});

	CHECK(!outer->nesting.any && !between->nesting.any, "a first call counts as recursion");
	CHECK(same->nesting.repeats_path, "indirect recursion is missed");
	CHECK(!other->nesting.any, "another key counts as recursion");

	same->nesting.open = 3;
	pms_row_begin_update(same);
	pms_rows_clear_open(&table);
	CHECK(!same->nesting.open && same->nesting.repeats_path, "%#x", same->nesting.any);
	CHECK(same->sequence == 2 && outer->sequence == 0, "%u", same->sequence);
}

static void test_reuse(void)
{
	struct pms_row *first = add((struct pms_row){.hook = 8}), *second;

	memset(pms_row_words(first), 0xff, 2 * sizeof(uint64_t) * first->word_count);
	start_a_thread();
	pms_rows_free(first);
	CHECK(add((struct pms_row){.hook = 8, .flags = PMS_ROW_DETAIL}) != first, "wrong size");
	second = add((struct pms_row){.hook = 16});
	CHECK(second == first, "the free row is not used");
	for (unsigned i = 0; i < 2U * second->word_count; i++)
		CHECK(pms_row_words(second)[i] == 0, "word %u is left over", i);

	start_a_thread();
	pms_rows_free(second);
	pms_rows_forget_free();
	CHECK(add((struct pms_row){.hook = 8}) != second, "a forgotten row is used");
}

static void test_slots(void)
{
	struct pms_row *row = add((struct pms_row){.hook = 8}), **old;

	CHECK(pms_index_reserve_slot(&row_index, &pool, 0), "no memory");
	old = row_index.slots;
	old[0] = row;
	CHECK(pms_index_reserve_slot(&row_index, &pool, 5000), "no memory");
	CHECK(row_index.slot_count > 5000, "%u", row_index.slot_count);
	CHECK(row_index.slots[0] == row && !row_index.slots[5000], "the slots were not copied");
	CHECK(old[0] == row, "an interrupted probe could not read the old array");
	pms_index_clear(&row_index);
	CHECK(!row_index.slots[0] && row_index.slot_count > 5000, "%u", row_index.slot_count);
}

/* The model is an array of the rows. The cache may miss, but must never give a wrong row. */
static void test_random_lookups(void)
{
	enum { HOOKS = 8, KEYS = 400, STEPS = 20000 };
	static struct pms_row *known[HOOKS][KEYS];
	unsigned count = 0, hits = 0;

	for (unsigned step = 0; step < STEPS && !failed_checks; step++) {
		unsigned hook = random_below(HOOKS), key = random_below(KEYS);
		struct pms_row model = {.hook = 8 * (hook + 1), .key = key};
		struct pms_row **row = &known[hook][key];
		struct pms_row *cached = pms_index_find(&row_index, model.hook, 0, model.key);

		CHECK(!cached || cached == *row, "step %u", step);
		CHECK(pms_rows_find(&table, &model) == *row, "step %u", step);
		hits += cached != NULL;
		if (!*row) {
			*row = add(model);
			count++;
		}
		if (pms_index_cache_is_crowded(&row_index, pms_rows_count(&table)))
			pms_index_grow_cache(&row_index, &pool);
		pms_index_cache(&row_index, *row);
		CHECK(pms_index_find(&row_index, model.hook, 0, model.key) == *row, "step %u",
		      step);
	}
	CHECK(count_listed() == count, "%u of %u", count_listed(), count);
	CHECK(hits > STEPS / 2, "only %u hits", hits);
}

int main(void)
{
	static void (*const tests[])(void) = {test_identity, test_layout, test_recursive_paths,
					      test_reuse,    test_slots,  test_random_lookups};

	pms_page_size = getpagesize();
	if (!pms_arena_create(&pms_arena, -1, ""))
		abort();
	for (size_t i = 0; i < PMS_COUNT(tests); i++) {
		start_a_thread();
		tests[i]();
	}
	return failed_checks != 0;
}
