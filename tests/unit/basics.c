/* What the library does for itself because it cannot call libc, checked against libc. */
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "check.h"
#include "config/glob.h"
#include "config/parse.h"
#include "config/template.h"
#include "random.h"
#include "rt/sort.h"
#include "rt/text.h"
#include "segment/report.h"
#include "segment/row.h"

static void random_text(char *text, size_t most, const char *const *pieces, size_t count)
{
	for (size_t length = random_below(most); length--;)
		text = stpcpy(text, pieces[random_below(count)]);
	*text = '\0';
}

static void check_globs(void)
{
	static const char *const pattern_pieces[] = {"a",    "b",     "*",    "?",   "[ab]",
						     "[!a]", "[a-c]", "[]a]", "\\*", "]"};
	static const char *const text_pieces[] = {"a", "b", "c", "*", "]"};
	char pattern[64], text[16];
	int matches = 0;

	for (int round = 0; round < 200000; round++) {
		random_text(pattern, 6, pattern_pieces, PMS_COUNT(pattern_pieces));
		random_text(text, 7, text_pieces, PMS_COUNT(text_pieces));
		matches += pms_glob_match(pattern, text);
		CHECK(pms_glob_match(pattern, text) == !fnmatch(pattern, text, 0), "%s on %s",
		      pattern, text);
	}
	CHECK(matches > 5000, "only %d rounds matched", matches);
	CHECK(pms_glob_match("operator[]", "operator[]") && !pms_glob_has_wildcard("operator[]"),
	      "an open [");
}

static void check_formats(void)
{
	char ours[64], theirs[64];

#define SAME(...)                                                                                  \
	pms_format(ours, sizeof(ours), __VA_ARGS__);                                               \
	snprintf(theirs, sizeof(theirs), __VA_ARGS__);                                             \
	CHECK(strcmp(ours, theirs) == 0, "%s, not %s", ours, theirs)
	SAME("%d %ld %lu", INT_MIN, LONG_MIN, ULONG_MAX);
	SAME("%02x %04x %lx %zu %u", 5, 0x12345, ULONG_MAX, (size_t)0, UINT_MAX);
	SAME("%.*s|%.*s|%c%%%s", 2, "abc", 9, "abc", 'x', "");
	CHECK(!pms_format(ours, 4, "%s", "abcd") && strcmp(ours, "abc") == 0, "%s", ours);
}

static void check_utf8(void)
{
	static const uint8_t edges[] = {0x41, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc1,
					0xc2, 0xdf, 0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};

	CHECK(setlocale(LC_CTYPE, "C.UTF-8"), "no such locale");
	for (int round = 0; round < 200000; round++) {
		char text[5] = "";
		wchar_t point = 0;
		size_t length;

		for (int i = 0; i < 4; i++)
			text[i] = (char)edges[random_below(sizeof(edges))];
		length = mbrtowc(&point, text, 4, &(mbstate_t){0});
		if (length > 4 || point > 0x10ffff)
			length = 0;
		CHECK(pms_utf8_length(text) == length, "%hhx %hhx %hhx %hhx", text[0], text[1],
		      text[2], text[3]);
	}
}

static void check_times(void)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} times[] = {{"2", 2000000000},	    {"2.5ms", 2500000},	   {".25us", 250},
		     {"0.0000015", 1500},   {"1.5m", 90000000000}, {"0.0000001h", 360000},
		     {"1.9999999999ns", 1}, {"7.S", 7000000000}};
	uint64_t ns = 0;

	for (size_t i = 0; i < PMS_COUNT(times); i++)
		CHECK(pms_parse_time(times[i].text, &ns) && ns == times[i].ns, "%s is %lu",
		      times[i].text, ns);
	CHECK(!pms_parse_time("1.5.2s", &ns) && !pms_parse_time("9999999999h", &ns), "%lu", ns);
}

static void check_cut_template(void)
{
	char buffer[32];
	struct pms_text path = PMS_TEXT(buffer);

	pms_template_expand(&path, "%p%%%\0beyond", &(struct pms_template_values){"1", "a", "b"},
			    false);
	CHECK(strcmp(buffer, "1%%") == 0, "%s", buffer);
}

static void check_sort(void)
{
	static uint64_t items[1000][2];

	for (int round = 0; round < 200; round++) {
		size_t count = random_below(PMS_COUNT(items)), shift = random_below(56);

		for (size_t i = 0; i < count; i++) {
			items[i][0] = random_below(300) << shift;
			items[i][1] = i;
		}
		CHECK(pms_sort(items, count, sizeof(*items)), "no memory");
		for (size_t i = 1; i < count; i++) {
			bool tied = items[i - 1][0] == items[i][0];

			CHECK(items[i - 1][tied] < items[i][tied], "out of order at %zu", i);
			CHECK(tied || pms_rank(items, count, sizeof(*items), items[i - 1][0]) == i,
			      "rank %zu", i);
		}
	}
}

static void fill_arena(struct pms_arena *arena)
{
	struct pms_header *header = pms_arena_header(arena);
	struct pms_hook_record hook = {.name = pms_arena_add_text(arena, "name")};
	struct pms_setup_record setup = {.words = 2 * PMS_LANE_WORDS(1), .lane_count = 3};
	static _Alignas(8) char bytes[16384];
	struct pms_row *row = (struct pms_row *)bytes;

	header->event_count = 2;
	header->events[0].source = header->events[1].source = header->events[1].if_still =
		hook.name;
	setup.lanes[0] = (struct pms_lane){.at = 1, .count = 1};
	setup.lanes[2] = (struct pms_lane){1 + PMS_LANE_WORDS(1), 1, 1, {1}};
	*row = (struct pms_row){.calls = 1, .part_count = 2};
	row->hook = pms_arena_add(arena, &header->hooks, &hook, sizeof(hook));
	row->setup = pms_arena_add(arena, &header->setups, &setup, sizeof(setup));
	pms_arena_add(arena, &header->modules, &(struct pms_module_record){0},
		      sizeof(struct pms_module_record));
	for (int i = 0; i < 20; i++) {
		struct pms_thread_record thread = {.state = PMS_THREAD_LIVE};

		pms_arena_add_line(arena, &header->notes, "a note");
		row->flags = i ? PMS_ROW_IDLE : PMS_ROW_DETAIL;
		row->word_count = pms_row_words_for(row->flags, setup.words);
		row->lines = (pms_row_name(row) - bytes) / PMS_CACHE_LINE + 1;
		pms_arena_add(arena, &thread.rows, row, pms_row_size(row));
		pms_arena_add(arena, &header->threads, &thread, sizeof(thread));
	}
}

/* The writer has to come to an end, and stay inside the arena, whatever is in it. */
static void check_damaged_arenas(void)
{
	int sink = open("/dev/null", O_WRONLY);

	for (int round = 0; round < 300; round++) {
		struct pms_arena arena;
		uint32_t used, *words;

		if (!pms_arena_create(&arena, -1, ""))
			abort();
		fill_arena(&arena);
		used = pms_arena_header(&arena)->used;
		words = (uint32_t *)arena.chunks[0];
		for (int i = 0; i < 100; i++)
			words[random_below(used / 4)] = random_below(2) ? random_below(used) & ~7U
									: random_below(UINT32_MAX);
		CHECK(pms_report_write(&arena, sink,
				       &(struct pms_report_options){.resets = round % 2}) == 0,
		      "round %d", round);
	}
}

static char report[8192];

static int add_to_report(const char *text, size_t length)
{
	strncat(report, text, PMS_MIN(length, sizeof(report) - 1 - strlen(report)));
	return 0;
}

/* A lane holds 0 for an event that the header had no room for. Its cost is not that of time. */
static void check_unlisted_event(void)
{
	struct pms_setup_record setup = {.lane_count = 2};
	struct pms_header *header;
	struct pms_arena arena;
	const char *first;

	if (!pms_arena_create(&arena, -1, ""))
		abort();
	header = pms_arena_header(&arena);
	header->event_count = 1;
	header->events[0].name = pms_arena_add_text(&arena, "time");
	setup.lanes[PMS_LANE_TIME].count = setup.lanes[PMS_LANE_SOFTWARE].count = 1;
	pms_arena_add(&arena, &header->setups, &setup, sizeof(setup));
	pms_report_write(&arena, -1, &(struct pms_report_options){.sink = add_to_report});
	first = strstr(report, "\"event\":\"time\"");
	CHECK(first && !strstr(first + 1, "\"event\":"), "%s", report);
}

static void check_arena_growth(void)
{
	static char text[50000];
	struct pms_arena arena;
	pms_ref refs[100];

	if (!pms_arena_create(&arena, -1, ""))
		abort();
	for (size_t i = 0; i < PMS_COUNT(refs); i++) {
		memset(text, (int)('A' + i), sizeof(text) - 1);
		refs[i] = pms_arena_add_text(&arena, text);
	}
	for (size_t i = 0; i < PMS_COUNT(refs); i++) {
		memset(text, (int)('A' + i), sizeof(text) - 1);
		CHECK(strcmp(pms_arena_text(&arena, refs[i]), text) == 0, "text %zu", i);
	}
	CHECK(!pms_arena_take(&arena, 1024 * PMS_MIB, 8), "past the limit");
}

int main(void)
{
	check_globs();
	check_formats();
	check_utf8();
	check_times();
	check_cut_template();
	check_sort();
	check_unlisted_event();
	check_arena_growth();
	check_damaged_arenas();
	return failed_checks != 0;
}
