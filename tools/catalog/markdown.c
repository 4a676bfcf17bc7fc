#include <stdio.h>

#include "catalog/catalog.h"
#include "config/files.h"
#include "events/bundle.h"
#include "tool.h"

static void print_names(uint32_t families, const char *before)
{
	for (unsigned i = 0; i < PMS_FAMILIES; i++) {
		const struct pms_family *family = &pms_families[i];
		uint32_t pair = pms_family_mask(family->server ? family->server : family->name);

		if (!(families >> i & 1) || (family->server && (families & pair) == pair))
			continue;
		printf("%s%s%s", before, family->name,
		       !family->server && (families & pair) != pair ? " servers" : "");
		before = ", ";
	}
}

static void print_families(uint32_t families)
{
	if (families == PMS_EVERY_FAMILY) {
		fputs("| all ", stdout);
		return;
	}
	fputs("| ", stdout);
	if (families >> PMS_FAMILY_GENERIC)
		print_names(~families, "all but ");
	else
		print_names(families, "");
	fputs(" ", stdout);
}

static bool same_entry(const struct pms_bundle_entry *a, const struct pms_bundle_entry *b)
{
	return a->is_metric == b->is_metric && strcmp(a->name, b->name) == 0 &&
	       strcmp(a->text, b->text) == 0;
}

/* The CPU families of this entry and of all identical ones. Returns 0 for all but the first of
 * those, so that they make one row. */
static uint32_t all_families(const struct pms_bundle *bundle, const struct pms_bundle_entry *entry)
{
	uint32_t families = 0;

	for (const struct pms_bundle_entry *other = bundle->entries; other; other = other->next) {
		if (same_entry(other, entry) && !families && other != entry)
			return 0;
		families |= same_entry(other, entry) ? other->families : 0;
	}
	return families;
}

static void print_entry(const struct pms_bundle_entry *entry, uint32_t families, bool is_first)
{
	if (!is_first)
		fputs("| ", stdout);
	else if (entry->is_metric)
		printf("| %s%s%s%s ", entry->name, *entry->unit ? " [" : "", entry->unit,
		       *entry->unit ? "]" : "");
	else
		printf("| `%s` ", entry->name);
	print_families(families);
	if (entry->is_metric)
		printf("| `%s` | %s |\n", entry->text, is_first ? entry->help : "");
	else /* Vendors name a generic event differently, so it has no reference. */
		printf("| `%s` | %s |\n", entry->text,
		       families >> PMS_FAMILY_GENERIC ? "" : entry->reference);
}

/* Prints every variant of this event or metric, unless an earlier entry has its name. */
static void print_variants(const struct pms_bundle *bundle, const struct pms_bundle_entry *first)
{
	bool reached = false;

	for (const struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next) {
		if (entry->is_metric != first->is_metric || strcmp(entry->name, first->name) != 0)
			continue;
		reached |= entry == first;
		if (!reached)
			return;
		if (all_families(bundle, entry))
			print_entry(entry, all_families(bundle, entry), entry == first);
	}
}

static void print_bundle(const struct pms_bundle *bundle)
{
	static const char *const heads[] = {"| Event | CPUs | Code | Vendor's name |",
					    "| Metric | CPUs | Formula | How to read it |"};

	printf("\n### %s\n\n%s\n", bundle->name, bundle->description);
	for (int metrics = 0; metrics < 2 && bundle->entries; metrics++) {
		printf("\n%s\n|---|---|---|---|\n", heads[metrics]);
		for (const struct pms_bundle_entry *entry = bundle->entries; entry;
		     entry = entry->next)
			if (entry->is_metric == metrics)
				print_variants(bundle, entry);
	}
}

int catalog_bundles_as_markdown(void)
{
	struct pms_pool pool = {0};
	struct pms_parser parser = {.pool = &pool, .complain = complain_line};
	struct pms_bundle bundle;

	puts("## Families\n\n| Family | CPUs |\n|---|---|");
	for (const struct pms_family *family = pms_families; family < pms_families + PMS_FAMILIES;
	     family++)
		printf("| `%s` | %s%s%s%s |\n", family->name, family->parts,
		       family->server ? "; `" : "", family->server ? family->server : "",
		       family->server ? "` includes them" : "");
	puts("\n## The built-in bundles");
	for (const struct pms_built_in *file = pms_built_in_bundles; file->name; file++)
		if (pms_bundle_load(&bundle, file->name, &(struct pms_bundle_path){0}, &parser) ==
		    PMS_BUNDLE_LOADED)
			print_bundle(&bundle);
	pms_pool_release(&pool);
	return parser.complaints ? STATUS_BAD_INPUT : 0;
}
