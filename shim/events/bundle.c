#include "events/bundle.h"

#include "config/files.h"
#include "events/formula.h"
#include "events/spelling.h"
#include "rt/sys.h"

#define LINE_BYTES_MAX 1024
#define ENTRIES_MAX 512
#define INCLUDES_MAX 16

/* State that a bundle shares with the bundles that it includes. */
struct loader {
	const struct pms_bundle_path *path;
	struct pms_parser *parser;
	unsigned includes, entries;
};

struct reader {
	struct loader *loader;
	struct pms_bundle *bundle;
	struct pms_bundle_entry **end, *metric;
	unsigned line;
	uint32_t section, named;
};

static const char no_memory[] = "out of memory; shorten the file";

static enum pms_bundle_result load(struct pms_bundle *bundle, const char *name, bool only_built_in,
				   struct loader *loader);

static void reject(const struct reader *reader, unsigned line, const char *subject,
		   const char *problem)
{
	const struct pms_bundle *bundle = reader->bundle;

	pms_parse_complain(reader->loader->parser, "%.*s:%u: '%.*s': %s", 300,
			   bundle->file ? bundle->file : bundle->name, line, 100, subject, problem);
}

static const char *append(struct reader *reader, struct pms_bundle_entry entry)
{
	struct pms_bundle_entry *copy;

	if (++reader->loader->entries > ENTRIES_MAX)
		return "there are more than 512 events and metrics; split the bundle";
	copy = PMS_POOL_NEW(reader->loader->parser->pool, struct pms_bundle_entry, 1);
	if (!copy)
		return no_memory;
	*copy = entry;
	copy->next = NULL;
	copy->section = reader->section;
	*reader->end = copy;
	reader->end = &copy->next;
	reader->metric = entry.is_metric ? copy : NULL;
	return NULL;
}

static struct pms_bundle_entry new_entry(const struct reader *reader)
{
	return (struct pms_bundle_entry){.families = PMS_EVERY_FAMILY,
					 .reference = "",
					 .unit = "",
					 .help = "",
					 .file = reader->bundle->file,
					 .line = reader->line};
}

static const char *join(const char **text, const char *more, struct pms_pool *pool)
{
	size_t size = strlen(*text) + strlen(more) + 2;
	char *joined;

	if (size > 2UL * LINE_BYTES_MAX)
		return "the text is longer than 2048 bytes in all; shorten it";
	joined = pms_pool_take(pool, size);
	if (!joined)
		return no_memory;
	pms_format(joined, size, "%s%s%s", *text, **text ? " " : "", more);
	*text = joined;
	return NULL;
}

static const char *read_description(struct reader *reader, char *text)
{
	return join(&reader->bundle->description, text, reader->loader->parser->pool);
}

static const char *read_help(struct reader *reader, char *text)
{
	return reader->metric ? join(&reader->metric->help, text, reader->loader->parser->pool)
			      : "it follows no metric; put it on the line after its metric";
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as for every keyword. */
static const char *read_count_only(struct reader *reader, char *text)
{
	reader->bundle->count_only = true;
	return *text ? "count-only takes no value; leave it alone on its line" : NULL;
}

static const char *read_cpu(struct reader *reader, char *text)
{
	uint32_t wanted = 0, unwanted = 0;
	bool all = false;

	while (text) {
		const char *word = pms_parse_cut(&text, " \t,");
		uint32_t mask = pms_family_mask(word + (*word == '!'));

		if (pms_equal_nocase(word, "all"))
			all = true;
		else if (*word && !mask)
			return "there is no such family; use skx, skl, icx, icl, spr, adl, gnr, tremont, zen2, zen3, zen4, zen5, arm, generic or all";
		*(*word == '!' ? &unwanted : &wanted) |= mask;
	}
	/*
	 * `all` also sets the bit above the families. That tells resolve_sections() that this is
	 * not a `generic` section, which would take the excluded families back in.
	 */
	reader->section = (all ? PMS_EVERY_FAMILY | 1U << PMS_FAMILIES : wanted) & ~unwanted;
	reader->named |= wanted & ~unwanted;
	return reader->section ? NULL : "it names no family; write it as in 'cpu icx spr'";
}

static size_t alias_length(const char *text)
{
	size_t length = 0;

	while (pms_word_length(text + length) || text[length] == '-' || text[length] == '.')
		length++;
	return length;
}

/* Parses [ALIAS =] SPELLING [NAME_IN_LIBPFM]. */
static const char *read_event(struct reader *reader, char *text)
{
	struct pms_bundle_entry entry = new_entry(reader);
	char *alias_end = text + alias_length(text), *at = alias_end;

	entry.name = text;
	while (pms_is_space(*at))
		at++;
	if (*at == '=') {
		*alias_end = '\0';
		text = pms_trim(at + 1);
	}
	at = text + pms_spelling_length(text, " \t");
	if (*at) {
		*at = '\0';
		entry.reference = pms_trim(at + 1);
	}
	entry.text = text;
	if (!*text || !*entry.name ||
	    entry.reference[pms_spelling_length(entry.reference, " \t")] ||
	    text[pms_spelling_length(text, ",{}")] || (*entry.reference && entry.name == text))
		return "it is not one event; write 'event ALIAS = EVENT', as in 'event taken = r20c4'";
	if (strlen(entry.name) >= PMS_EVENT_NAME_MAX || strlen(text) >= PMS_SPELLING_MAX)
		return "the alias or the event is too long; keep them under 128 and 512 bytes";
	if (!pms_is_letter(*entry.name) || pms_equal_nocase(entry.name, "time") ||
	    pms_equal_nocase(entry.name, "items"))
		return "an alias begins with a letter, and is neither time nor items; choose another";
	return append(reader, entry);
}

/* Parses NAME = FORMULA, or NAME [UNIT] = FORMULA with literal brackets. */
static const char *read_metric(struct reader *reader, char *text)
{
	struct pms_bundle_entry entry = new_entry(reader);
	char *unit = pms_parse_cut(&text, "="), *rest = NULL;

	entry.is_metric = true;
	entry.name = pms_trim(pms_parse_cut(&unit, "["));
	if (unit) {
		rest = unit;
		entry.unit = pms_trim(pms_parse_cut(&rest, "]"));
	}
	if (!text || !*entry.name || (unit && (!rest || *pms_trim(rest))))
		return "it is not a metric; write it as in 'metric Missed [%] = 100 * misses / loads'";
	entry.text = pms_trim(text);
	return append(reader, entry);
}

/* NOLINTBEGIN(misc-no-recursion): INCLUDES_MAX bounds it. */
static const char *read_include(struct reader *reader, char *name)
{
	const char *problem = NULL;
	struct pms_bundle other;

	if (++reader->loader->includes > INCLUDES_MAX)
		return "more than 16 bundles are included; do two include each other?";
	if (load(&other, name, pms_equal_nocase(name, reader->bundle->name), reader->loader) ==
	    PMS_BUNDLE_MISSING)
		return "there is no such bundle; see 'pmshim list bundles'";
	for (const struct pms_bundle_entry *entry = other.entries; entry && !problem;
	     entry = entry->next)
		problem = append(reader, *entry);
	reader->metric = NULL;
	return problem;
}

static const char *read_line(struct reader *reader, char *text)
{
	static const struct {
		const char *word;
		const char *(*read)(struct reader *, char *);
	} keywords[] = {
		{"description", read_description}, {"cpu", read_cpu},	{"event", read_event},
		{"metric", read_metric},	   {"help", read_help}, {"include", read_include},
		{"count-only", read_count_only},
	};
	char *rest = text, nothing[] = "";
	const char *word = pms_parse_cut(&rest, " \t:");

	for (size_t i = 0; i < PMS_COUNT(keywords); i++)
		if (pms_equal_nocase(word, keywords[i].word))
			return keywords[i].read(reader, rest ? pms_trim(rest) : nothing);
	return "the keyword is not known; begin a line with description, cpu, event, metric, help, include or #";
}

static void read_lines(struct reader *reader, char *text)
{
	for (reader->line = 1; text && reader->loader->entries <= ENTRIES_MAX; reader->line++) {
		char *line = pms_trim(pms_files_cut_line(&text)), start[101];
		const char *problem = NULL;

		pms_format(start, sizeof(start), "%s", line);
		if (strlen(line) > LINE_BYTES_MAX)
			problem = "the line is longer than 1024 bytes; shorten it";
		else if (*line)
			problem = read_line(reader, line);
		if (problem)
			reject(reader, reader->line, start, problem);
	}
}
/* NOLINTEND(misc-no-recursion) */

/* The families for which a formula may use this name. */
static uint32_t families_of(const struct pms_bundle *bundle, const char *text, size_t length)
{
	char name[PMS_EVENT_NAME_MAX];
	uint32_t families = 0;

	if (!pms_format(name, sizeof(name), "%.*s", (int)length, text))
		return 0;
	if (pms_equal_nocase(name, "time") || pms_equal_nocase(name, "items"))
		return PMS_EVERY_FAMILY;
	for (const struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next)
		if (!entry->is_metric && pms_equal_nocase(entry->name, name))
			families |= entry->families;
	return families;
}

static bool is_known_name(void *bundle, const char *name, size_t length)
{
	return families_of(bundle, name, length);
}

/* Checks a metric's formula, and limits the metric to the CPU families that have all its events. */
static void check_formula(const struct reader *reader, struct pms_bundle_entry *metric)
{
	struct pms_formula formula;
	const char *problem =
		pms_formula_parse(&formula, metric->text, is_known_name, reader->bundle);

	if (problem) {
		reject(reader, metric->line,
		       *formula.stopped_at ? formula.stopped_at : metric->text, problem);
		return;
	}
	for (const struct pms_term *term = formula.terms; term < formula.terms + formula.count;
	     term++)
		if (term->kind == PMS_TERM_NAME)
			metric->families &= families_of(reader->bundle, term->text, term->length);
	if (!metric->families)
		reject(reader, metric->line, metric->name,
		       "none of its CPUs has all its events; check the cpu lines");
}

static void check_duplicates(const struct reader *reader, struct pms_bundle_entry *entry)
{
	for (const struct pms_bundle_entry *earlier = reader->bundle->entries; earlier != entry;
	     earlier = earlier->next) {
		if (earlier->is_metric != entry->is_metric ||
		    !pms_equal_nocase(earlier->name, entry->name))
			continue;
		if (!*entry->help)
			entry->help = earlier->help;
		if (pms_equal_nocase(earlier->text, entry->text)) {
			entry->families &= ~earlier->families;
		} else if (earlier->families & entry->families) {
			reject(reader, entry->line, entry->name,
			       "it is defined twice for one CPU; rename one, or mend the cpu lines");
			return;
		}
	}
}

/* `generic` stands for each family that no cpu line of the file names. */
static void resolve_sections(const struct reader *reader)
{
	for (struct pms_bundle_entry **link = &reader->bundle->entries, *entry; (entry = *link);) {
		bool falls_back = entry->section >> PMS_FAMILY_GENERIC == 1;

		entry->families &= entry->section | (falls_back ? ~reader->named : 0);
		if (entry->families)
			link = &entry->next;
		else
			*link = entry->next;
	}
}

static void check_entries(const struct reader *reader)
{
	const struct pms_bundle *bundle = reader->bundle;

	resolve_sections(reader);
	for (struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next)
		if (entry->is_metric)
			check_formula(reader, entry);
	for (struct pms_bundle_entry *entry = bundle->entries; entry; entry = entry->next)
		check_duplicates(reader, entry);
	if (!bundle->entries == !bundle->count_only)
		reject(reader, 1, bundle->name,
		       bundle->count_only ? "count-only reads nothing; drop it, or the events"
					  : "it has no events; add a line such as 'event cycles'");
}

size_t pms_bundle_stem(const char *file_name)
{
	const char *dot = strrchr(file_name, '.');

	return dot && pms_equal_nocase(dot, PMS_BUNDLE_SUFFIX) ? dot - file_name : 0;
}

struct search {
	const char *name;
	char found[256];
};

/* Of files whose names differ only in case, takes the last in byte order, to be repeatable. */
static void consider_file(void *context, const char *file_name)
{
	struct search *search = context;
	char stem[256];

	pms_format(stem, sizeof(stem), "%.*s", (int)pms_bundle_stem(file_name), file_name);
	if (*stem && pms_equal_nocase(stem, search->name) && strcmp(file_name, search->found) > 0)
		pms_format(search->found, sizeof(search->found), "%s", file_name);
}

static void find_file(struct pms_bundle *bundle, const struct loader *loader)
{
	struct search search = {.name = bundle->name};

	for (unsigned i = 0; i < loader->path->count && !*search.found; i++) {
		const char *directory = loader->path->directories[i];

		pms_files_list(directory, consider_file, &search);
		if (*search.found)
			bundle->file =
				pms_parse_format(loader->parser, "%s/%s", directory, search.found);
	}
}

/* Returns the file's text, or NULL after reporting why it cannot be read. */
static char *read_file(const char *file, struct pms_parser *parser)
{
	char cause[128];
	struct pms_text problem = PMS_TEXT(cause);
	char *text = pms_files_read_text(file, PMS_MIB, parser->pool, &problem);

	if (!text)
		pms_parse_complain(parser, "%.*s: %s", 300, file, cause);
	return text;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static enum pms_bundle_result load(struct pms_bundle *bundle, const char *name, bool only_built_in,
				   struct loader *loader)
{
	const struct pms_built_in *built_in = pms_built_in_find(pms_built_in_bundles, name);
	struct reader reader = {.loader = loader,
				.bundle = bundle,
				.end = &bundle->entries,
				.section = PMS_EVERY_FAMILY};
	struct pms_parser *parser = loader->parser;
	unsigned complaints = parser->complaints;
	char *text;

	*bundle = (struct pms_bundle){.name = built_in ? built_in->name : name, .description = ""};
	if (!only_built_in)
		find_file(bundle, loader);
	if (!bundle->file && !built_in)
		return PMS_BUNDLE_MISSING;
	text = bundle->file ? read_file(bundle->file, parser)
			    : pms_pool_copy(parser->pool, built_in->text);
	read_lines(&reader, text);
	if (text && parser->complaints == complaints)
		check_entries(&reader);
	if (text && parser->complaints == complaints)
		return PMS_BUNDLE_LOADED;
	bundle->entries = NULL;
	return PMS_BUNDLE_WRONG;
}

enum pms_bundle_result pms_bundle_load(struct pms_bundle *bundle, const char *name,
				       const struct pms_bundle_path *path,
				       struct pms_parser *parser)
{
	return load(bundle, name, false, &(struct loader){.path = path, .parser = parser});
}

static void ignore_file(void *context, const char *name)
{
	(void)context;
	(void)name;
}

void pms_bundle_path_parse(struct pms_bundle_path *path, const char *text,
			   struct pms_parser *parser)
{
	path->count = 0;
	for (char *rest = text ? pms_pool_copy(parser->pool, text) : NULL; rest;) {
		const char *item = pms_trim(pms_parse_cut(&rest, ":,\n"));
		const char *directory =
			*item == '/' || strcmp(parser->directory, ".") == 0
				? item
				: pms_parse_format(parser, "%s/%s", parser->directory, item);
		int error = *item ? pms_files_list(directory, ignore_file, NULL) : 0;

		if (error)
			pms_parse_complain(
				parser,
				"PMSHIM_BUNDLE_PATH: '%.*s': %s; name a directory of NAME.bundle files",
				200, item, pms_error_text(error));
		else if (*item && path->count == PMS_COUNT(path->directories))
			pms_parse_complain(
				parser,
				"PMSHIM_BUNDLE_PATH: '%.*s': at most 32 directories are searched; shorten the list",
				200, item);
		else if (*item)
			path->directories[path->count++] = directory;
	}
}
