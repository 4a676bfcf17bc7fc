#include "explore/inlines.h"

#include <dwarf.h>
#include <stdlib.h>

#include "model/hash.h"
#include "rt/sort.h"
#include "tool.h"

#define DEPTH_MAX 64

struct range {
	uint64_t low, high;
	Dwarf_Die die;
};

/* Sorted by `low`, once they are all there. */
struct ranges {
	struct range *items;
	size_t count, room;
};

struct indexed_unit {
	UT_hash_handle hh;
	const void *identity;

	struct ranges functions;
};

/* Not every compiler writes .debug_aranges, so the units' own ranges are used. */
struct inlines {
	struct ranges units;
	struct indexed_unit *indexed;
};

static void add_ranges(struct ranges *ranges, Dwarf_Die *die)
{
	Dwarf_Addr base, low, high;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &low, &high)) > 0;) {
		/* The linker leaves the ranges of discarded code at or near 0. */
		if (low <= 1 || low >= high)
			continue;
		if (ranges->count == ranges->room)
			LENGTHEN(ranges->items, ranges->room, 2 * ranges->room + 16);
		ranges->items[ranges->count++] = (struct range){low, high, *die};
	}
}

static int lowest_first(const void *a, const void *b)
{
	return ASCENDING(((const struct range *)a)->low, ((const struct range *)b)->low);
}

static void sort_ranges(struct ranges *ranges)
{
	if (ranges->count)
		qsort(ranges->items, ranges->count, sizeof(*ranges->items), lowest_first);
}

static Dwarf_Die *die_at(const struct ranges *ranges, uint64_t address)
{
	size_t after = pms_rank(ranges->items, ranges->count, sizeof(*ranges->items), address);

	return after && address < ranges->items[after - 1].high ? &ranges->items[after - 1].die
								: NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it. */
static void add_functions(struct ranges *ranges, Dwarf_Die *parent, unsigned depth)
{
	Dwarf_Die die;

	if (depth == DEPTH_MAX || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			add_ranges(ranges, &die);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_module ||
			 tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			add_functions(ranges, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

struct inlines *inlines_open(Dwarf *dwarf)
{
	struct inlines *inlines = checked(calloc(1, sizeof(*inlines)));
	Dwarf_Die top;

	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL) == 0;)
		add_ranges(&inlines->units, &top);
	sort_ranges(&inlines->units);
	return inlines;
}

void inlines_close(struct inlines *inlines)
{
	if (!inlines)
		return;
	FREE_TABLE(inlines->indexed, free(element->functions.items));
	free(inlines->units.items);
	free(inlines);
}

static Dwarf_Die *function_at(struct inlines *inlines, uint64_t address)
{
	Dwarf_Die *top = die_at(&inlines->units, address), split;
	struct indexed_unit model = {.identity = top ? top->addr : NULL}, *unit;
	uint8_t kind;

	if (!top)
		return NULL;
	unit = TABLE_FIND(inlines->indexed, model, identity);
	if (!unit) {
		unit = TABLE_GET(inlines->indexed, model, identity);
		if (dwarf_cu_info(top->cu, NULL, &kind, NULL, &split, NULL, NULL, NULL) == 0 &&
		    kind == DW_UT_skeleton && split.addr)
			top = &split;
		add_functions(&unit->functions, top, 0);
		sort_ranges(&unit->functions);
	}
	return die_at(&unit->functions, address);
}

/* Replaces `scope` by its child that holds the address. */
static bool descend(Dwarf_Die *scope, uint64_t address)
{
	if (dwarf_child(scope, scope) != 0)
		return false;
	do {
		int tag = dwarf_tag(scope);

		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
		    dwarf_haspc(scope, address) > 0)
			return true;
	} while (dwarf_siblingof(scope, scope) == 0);
	return false;
}

static const char *name_of(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return symbol ? symbol : dwarf_diename(die);
}

size_t inlines_at(struct inlines *inlines, uint64_t address, const char *names[INLINES_MAX])
{
	const Dwarf_Die *function = function_at(inlines, address);
	size_t count = 0;
	Dwarf_Die scope;

	if (!function)
		return 0;
	scope = *function;
	while (count < INLINES_MAX && descend(&scope, address))
		if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine &&
		    (names[count] = name_of(&scope)))
			count++;
	return count;
}
