/* The stack of open calls, and what a call adds to its row when it returns. */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "random.h"
#include "stats/credit.h"

/* A reading has three columns: time, one hardware event and one software event. */
enum { TIME, HARDWARE, SOFTWARE, COLUMNS };
enum { ROWS = 4, LANE_WORDS = PMS_LANE_WORDS(1), STACK_SIZE = 8192 };

static const struct pms_row_shape shape = {
	.idle_offset = (size_t)COLUMNS * LANE_WORDS,
	.hardware_at = 1 + HARDWARE * LANE_WORDS,
	.software_at = 1 + SOFTWARE * LANE_WORDS,
	.hardware_count = 1,
	.software_count = 1,
	.software_column = SOFTWARE,
};

static struct pms_calls calls;
static struct pms_row *rows[ROWS];
static uint64_t now[COLUMNS];

/* The rows and the stack are separate blocks of exact sizes, so that ASan sees any overrun. */
static void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		abort();
	return memory;
}

static void set_up(void)
{
	for (int i = 0; i < ROWS; i++)
		rows[i] = zeroed(sizeof(struct pms_row) + 2 * shape.idle_offset * sizeof(uint64_t));
	pms_calls_init(&calls, zeroed(STACK_SIZE));
	CHECK(calls.top == calls.limit, "a stack without columns has room");
	pms_calls_set_columns(&calls, STACK_SIZE, COLUMNS);
	/* The readings wrap around early in each test. */
	for (int i = 0; i < COLUMNS; i++)
		now[i] = -5ULL;
}

static void tear_down(void)
{
	for (int i = 0; i < ROWS; i++)
		free(rows[i]);
	free(calls.bottom);
}

static struct pms_lane_sums *sums(int row, int column)
{
	return pms_row_lane(rows[row], 1 + column * LANE_WORDS);
}

/* Column i advances i + 1 times as fast as time. */
static void work(uint64_t time)
{
	for (int i = 0; i < COLUMNS; i++)
		now[i] += time * (i + 1);
}

static struct pms_call *enter_with(int row, union pms_call_traits traits)
{
	struct pms_call *call = pms_calls_prepare(&calls, rows[row], 0, 0, traits.any);

	for (int i = 0; i < COLUMNS; i++)
		call->columns[i] = (struct pms_call_column){.start = now[i]};
	calls.top = call;
	return call;
}

static struct pms_call *enter(int row)
{
	return enter_with(row, (union pms_call_traits){.any = 0});
}

/* Like the probe, this takes the short path for a call without traits. */
static void leave(uint64_t result)
{
	struct pms_call *call = calls.top, *parent = pms_call_below(&calls, call);
	struct pms_credit credit = call->traits.any ? pms_credit_any(call, parent, now, result)
						    : pms_credit_usual(call, parent, now);

	pms_credit_add(&credit, &shape, 1, 1);
	calls.top = parent;
}

#define CHECK_COSTS(row, column, wanted_self, wanted_total)                                        \
	CHECK(sums(row, column)->cells[0].self == (wanted_self) &&                                 \
		      sums(row, column)->cells[0].total == (wanted_total),                         \
	      "self %lu, total %lu", sums(row, column)->cells[0].self,                             \
	      sums(row, column)->cells[0].total)

static void test_recursion(void)
{
	for (int row = 0; row < 3; row++) {
		enter(row % 2);
		work(10);
	}
	while (pms_calls_any_open(&calls))
		leave(0);
	CHECK_COSTS(0, TIME, 20, 30);
	CHECK_COSTS(1, TIME, 10, 20);
	CHECK_COSTS(0, SOFTWARE, 60, 90);
	CHECK(sums(0, TIME)->measured == 2 && sums(0, TIME)->nested == 1, "wrong counts");
}

static void test_items(void)
{
	enum { RESULT = PMS_CALL_ITEMS_IN_RESULT, SIGNED = PMS_CALL_ITEMS_SIGNED };
	static const struct {
		uint8_t flags, spare_bits;
		uint64_t argument, result, items;
	} cases[] = {
		{0, 0, 7, 9, 7},
		{RESULT, 0, 7, 9, 9},
		{RESULT, 0, 7, 0, 0},
		{0, 48, 0xdead0005, 0, 5},
		{0, 48, 0xdead0000, 0, 0},
		{RESULT, 32, 0, 0xffffffff, 0xffffffff},
		{RESULT | SIGNED, 32, 0, 0xffffffff, 0},
		{RESULT | SIGNED, 32, 0, 0xffffffff00000003, 3},
	};

	for (size_t i = 0; i < PMS_COUNT(cases); i++) {
		const struct pms_lane_sums *busy = sums(0, TIME), *idle = sums(0, COLUMNS + TIME);
		union pms_call_traits traits = {.any = 0};

		traits.flags = PMS_CALL_HAS_ITEMS | cases[i].flags;
		traits.items_spare_bits = cases[i].spare_bits;
		memset(sums(0, TIME), 0, 2 * shape.idle_offset * sizeof(uint64_t));
		enter_with(0, traits)->argument = cases[i].argument;
		work(10);
		leave(cases[i].result);
		CHECK(busy->items == cases[i].items, "case %zu: %lu items", i, busy->items);
		CHECK((cases[i].items ? busy : idle)->cells[0].total == 10, "case %zu", i);
		CHECK((cases[i].items ? idle : busy)->measured == 0, "case %zu", i);
	}
}

static void test_missed_events(void)
{
	enter(0);
	work(10);
	pms_calls_miss(&calls, PMS_HARDWARE);
	enter(1);
	work(5);
	leave(0);
	leave(0);
	CHECK(sums(0, HARDWARE)->measured == 0, "a call that the event missed is measured");
	CHECK_COSTS(0, HARDWARE, 0, 0);
	CHECK_COSTS(0, SOFTWARE, 30, 45);
	CHECK_COSTS(1, HARDWARE, 10, 10);
	CHECK(sums(1, HARDWARE)->covered == 5, "%lu", sums(1, HARDWARE)->covered);
	CHECK(calls.bottom->columns[HARDWARE].in_children == 10, "the callee was not passed on");
}

/* A report in mid-run adds the open calls to their rows, and afterwards subtracts them. */
static void test_taking_back(void)
{
	struct pms_call *call = enter(0);
	struct pms_credit credit = pms_credit_any(call, calls.bottom, now, 0);

	work(10);
	pms_credit_add(&credit, &shape, 1, 1);
	CHECK_COSTS(0, TIME, 10, 10);
	credit.weight = -1ULL;
	pms_credit_add(&credit, &shape, 1, 1);
	for (size_t i = 1; i <= 2 * shape.idle_offset; i++)
		CHECK(pms_row_words(rows[0])[i] == 0, "word %zu", i);
	CHECK(rows[0]->calls == 1 && rows[0]->nesting.open == 1, "the call is no longer open");
}

static void test_full_stack(void)
{
	size_t size = 1 << 20;

	while (calls.top != calls.limit)
		enter(0);
	/* ASan checks that there is room for one more. */
	memset(pms_call_above(&calls, calls.top), 0, calls.call_size);
	while (pms_calls_any_open(&calls))
		pms_calls_drop_top(&calls);
	CHECK(!rows[0]->nesting.open && !sums(0, TIME)->measured, "dropped calls left a trace");

	free(calls.bottom);
	pms_calls_init(&calls, zeroed(size));
	pms_calls_set_columns(&calls, size, COLUMNS);
	while (calls.top != calls.limit)
		enter(1);
	CHECK(rows[1]->calls == PMS_DEPTH_MAX, "%lu", rows[1]->calls);
}

/*
 * The model takes no readings. It adds each piece of work to the self time of the innermost call,
 * and to the total time of every open call.
 */
static struct model_call {
	int row;
	uint64_t self, total, children, descendants;
} model[STACK_SIZE / sizeof(struct pms_call)];
static struct {
	uint64_t calls, measured, nested, self, total, children, descendants;
} expected[ROWS];
static unsigned depth; /* model[0] stands for the thread */

static void model_work(uint64_t time)
{
	model[depth].self += time;
	for (unsigned i = 0; i <= depth; i++)
		model[i].total += time;
}

static void model_leave(void)
{
	const struct model_call *call = &model[depth--];
	bool is_nested = false;

	for (unsigned i = 1; i <= depth; i++)
		is_nested |= model[i].row == call->row;
	expected[call->row].measured++;
	expected[call->row].nested += is_nested;
	expected[call->row].self += call->self;
	expected[call->row].total += is_nested ? 0 : call->total;
	expected[call->row].children += call->children;
	expected[call->row].descendants += is_nested ? 0 : call->descendants;
	model[depth].children++;
	for (unsigned i = 0; i <= depth; i++)
		model[i].descendants++;
}

/* It is as if the dropped function had not been hooked. */
static void model_drop(void)
{
	depth--;
	model[depth].self += model[depth + 1].self;
	model[depth].children += model[depth + 1].children;
}

static void compare_with_model(unsigned step)
{
	CHECK(pms_calls_descendants(&calls, calls.bottom) == model[0].descendants, "step %u", step);
	for (int row = 0; row < ROWS; row++) {
		unsigned open = 0;

		for (unsigned i = 1; i <= depth; i++)
			open += model[i].row == row;
		CHECK(rows[row]->nesting.open == open, "step %u", step);
		CHECK(rows[row]->calls == expected[row].calls, "step %u", step);
		for (int column = 0; column < COLUMNS; column++) {
			const struct pms_lane_sums *lane = sums(row, column);

			CHECK_COSTS(row, column, expected[row].self * (column + 1),
				    expected[row].total * (column + 1));
			CHECK(lane->measured == expected[row].measured, "step %u", step);
			CHECK(lane->nested == expected[row].nested, "step %u", step);
			CHECK(lane->children == expected[row].children, "step %u", step);
			CHECK(lane->descendants == expected[row].descendants, "step %u", step);
		}
	}
}

static void test_random_calls(void)
{
	for (unsigned step = 0; step < 50000 && !failed_checks; step++) {
		uint64_t time = random_below(1000), action = random_below(100);

		work(time);
		model_work(time);
		if (!depth || (action < 48 && calls.top != calls.limit)) {
			int row = (int)random_below(ROWS);

			enter(row);
			model[++depth] = (struct model_call){.row = row};
			expected[row].calls++;
		} else if (action < 92) {
			leave(0);
			model_leave();
		} else {
			pms_calls_drop_top(&calls);
			model_drop();
		}
		compare_with_model(step);
	}
}

int main(void)
{
	static void (*const tests[])(void) = {test_recursion,	test_items,	 test_missed_events,
					      test_taking_back, test_full_stack, test_random_calls};

	for (size_t i = 0; i < PMS_COUNT(tests); i++) {
		set_up();
		tests[i]();
		tear_down();
	}
	return failed_checks != 0;
}
