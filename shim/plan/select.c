#include "plan/select.h"

#include "config/glob.h"
#include "elf/names.h"
#include "rt/hash.h"
#include "rt/sort.h"

/* Language runtimes. A glob matches in them only if it names the module. */
static const char *const runtimes[] = {
	"libc.so*",	  "libc-[0-9]*",     "ld-linux*",   "ld-[0-9]*",
	"libm.so*",	  "libpthread.so*",  "libdl.so*",   "librt.so*",
	"libgcc_s.so*",	  "libstdc++.so*",   "libc++.so*",  "libc++abi.so*",
	"libunwind*.so*", "libgfortran.so*", "libstd-*.so", "lib[alt]san.so*",
	"libubsan.so*",	  "libclang_rt.*",   NULL,
};

/* Words that a demangler writes although the mangled name does not hold them. */
static const char demangler_words[] =
	"operator new delete std allocator basic_string basic_istream basic_ostream basic_iostream "
	"char_traits anonymous namespace lambda unnamed type unsigned long short bool void float "
	"double wchar_t char8_t char16_t char32_t __int128 const volatile decltype nullptr auto "
	"true false non virtual thunk to covariant return TLS init wrapper function for "
	"closure shim";

struct pms_matcher_name {
	const char *name;
	struct pms_selector *selector;
	struct pms_matcher_name *same_name; /* another item with the same name */
	UT_hash_handle hh;
};

/* The items that match one symbol. The matches of a function's aliases are merged afterwards. */
struct match {
	uint64_t address;
	struct pms_symbol symbol; /* a copy, since the symbols are sorted later */
	struct pms_selector *asked_by, *options_from;
	const struct pms_selector *excludes;
	bool wanted;
};

struct search {
	const struct pms_matcher *matcher;
	const bool *covers; /* whether each item, by its position, applies to this module */
	struct match *match;
};

static bool is_word_byte(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || (pms_lower(c) >= 'a' && pms_lower(c) <= 'z');
}

/* The longest word of the pattern that a matching mangled name has to hold, or NULL. */
static const char *find_hint(const char *pattern, struct pms_pool *pool)
{
	const char *best = NULL;
	size_t longest = 0;

	for (size_t length; *pattern && *pattern != '['; pattern += length ? length : 1) {
		const char *word;

		for (length = 0; is_word_byte(pattern[length]);)
			length++;
		if (length <= longest || *pattern <= '9')
			continue;
		word = pms_pool_copy_part(pool, pattern, length);
		if (word && !strstr(demangler_words, word)) {
			best = word;
			longest = length;
		}
	}
	return best;
}

static void add_hint(struct pms_matcher *matcher, const char *pattern)
{
	const char *hint;

	if (matcher->demangles_all || pms_name_is_mangled(pattern) || strcmp(pattern, "*") == 0)
		return;
	hint = matcher->hint_count < PMS_HINTS_MAX && !strchr(pattern, '.')
		       ? find_hint(pattern, matcher->pool)
		       : NULL;
	if (hint)
		matcher->hints[matcher->hint_count++] = hint;
	else
		matcher->demangles_all = true;
}

static struct pms_matcher_name *find_name(struct pms_matcher_name *table, const char *name,
					  size_t length)
{
	struct pms_matcher_name *entry;

	HASH_FIND(hh, table, name, length, entry);
	return entry;
}

static bool add_name(struct pms_matcher_name **table, const char *name,
		     struct pms_selector *selector, struct pms_pool *hash_pool)
{
	struct pms_matcher_name *first = find_name(*table, name, strlen(name));
	struct pms_matcher_name *entry = PMS_POOL_NEW(hash_pool, struct pms_matcher_name, 1);

	if (!entry)
		return false;
	*entry = (struct pms_matcher_name){.name = name, .selector = selector};
	if (first) {
		entry->same_name = first->same_name;
		first->same_name = entry;
		return true;
	}
	HASH_ADD_KEYPTR(hh, *table, name, strlen(name), entry);
	return entry->hh.tbl;
}

bool pms_matcher_init(struct pms_matcher *matcher, struct pms_selectors *list,
		      struct pms_pool *pool)
{
	*matcher = (struct pms_matcher){.list = list, .pool = pool};
	matcher->globs = PMS_POOL_NEW(pool, struct pms_selector *, list->count);
	if (!matcher->globs)
		return false;
	for (struct pms_selector *selector = list->first; selector; selector = selector->next) {
		if (selector->kind == PMS_PATTERN_ADDRESS)
			continue;
		add_hint(matcher, selector->pattern);
		if (selector->kind == PMS_PATTERN_GLOB)
			matcher->globs[matcher->glob_count++] = selector;
		else if (!add_name(&matcher->names, selector->pattern, selector, pool))
			return false;
	}
	return true;
}

bool pms_selector_covers(const struct pms_selector *selector, const struct pms_module_names *module)
{
	if (selector->module)
		return pms_glob_match(selector->module, module->name) ||
		       pms_glob_match(selector->module, module->real_name);
	if (selector->kind == PMS_PATTERN_ADDRESS)
		return module->is_program;
	return selector->kind == PMS_PATTERN_NAME || selector->excludes || module->is_program ||
	       !pms_glob_match_any(runtimes, module->name);
}

bool pms_matcher_covers(const struct pms_matcher *matcher, const struct pms_module_names *module)
{
	for (const struct pms_selector *item = matcher->list->first; item; item = item->next)
		if (!item->excludes && pms_selector_covers(item, module))
			return true;
	return !matcher->list->names_functions && (module->is_program || matcher->imports);
}

/* A name takes precedence over a glob, and an earlier item over a later one. NULL comes last. */
static bool outranks(const struct pms_selector *a, const struct pms_selector *b)
{
	if (!a || !b)
		return a;
	if ((a->kind == PMS_PATTERN_GLOB) != (b->kind == PMS_PATTERN_GLOB))
		return b->kind == PMS_PATTERN_GLOB;
	return a->position < b->position;
}

/* A function takes its options from the last matching item that has any. */
static void take_options(struct match *match, struct pms_selector *selector)
{
	if (selector && selector->has_options &&
	    (!match->options_from || selector->position > match->options_from->position))
		match->options_from = selector;
}

static void record_match(struct match *match, struct pms_selector *selector)
{
	selector->matched = true;
	if (selector->excludes) {
		if (outranks(selector, match->excludes))
			match->excludes = selector;
		return;
	}
	match->wanted = true;
	if (outranks(selector, match->asked_by))
		match->asked_by = selector;
	take_options(match, selector);
}

static void match_names(const struct search *search, const char *spelling, size_t length)
{
	for (struct pms_matcher_name *entry = find_name(search->matcher->names, spelling, length);
	     entry; entry = entry->same_name)
		if (search->covers[entry->selector->position])
			record_match(search->match, entry->selector);
}

/* Matches one spelling of a symbol, of `length` bytes, against the names and the globs. */
static void match_spelling(const struct search *search, const char *spelling, size_t length)
{
	const struct pms_matcher *matcher = search->matcher;
	char copy[PMS_NAME_MAX];

	match_names(search, spelling, length);
	if (matcher->glob_count && spelling[length]) {
		pms_format(copy, sizeof(copy), "%.*s", (int)length, spelling);
		spelling = copy;
	}
	for (size_t i = 0; i < matcher->glob_count; i++)
		if (search->covers[matcher->globs[i]->position] &&
		    pms_glob_match(matcher->globs[i]->pattern, spelling))
			record_match(search->match, matcher->globs[i]);
}

static bool worth_demangling(const struct pms_matcher *matcher, const char *name)
{
	if (!pms_name_is_mangled(name))
		return false;
	for (size_t i = 0; i < matcher->hint_count && !matcher->demangles_all; i++)
		if (strstr(name, matcher->hints[i]))
			return true;
	return matcher->demangles_all;
}

static void match_symbol(const struct search *search, const struct pms_symbol *symbol)
{
	size_t whole = pms_name_unversioned(symbol->name), stem = pms_name_stem(symbol->name);
	char buffer[PMS_NAME_MAX];
	struct pms_text plain = PMS_TEXT(buffer);

	/*
	 * Labels and cold parts cannot be hooked. Globs skip them, but an exact name matches, so
	 * that the user is told why.
	 */
	if (symbol->type == STT_NOTYPE || (stem != whole && pms_name_is_cold(symbol->name))) {
		match_names(search, symbol->name, whole);
		return;
	}
	match_spelling(search, symbol->name, whole);
	if (stem != whole)
		match_spelling(search, symbol->name, stem);
	if (!worth_demangling(search->matcher, symbol->name) ||
	    !pms_name_demangle(&plain, symbol->name, false))
		return;
	match_spelling(search, buffer, plain.length);
	if (stem != whole) {
		pms_text_put(&plain, symbol->name + stem, whole - stem);
		match_spelling(search, buffer, plain.length);
	}
}

static bool remember_imports(struct pms_matcher *matcher, const struct pms_symbol_table *table)
{
	for (size_t i = 1; i < table->count; i++)
		if (table->symbols[i].st_shndx == SHN_UNDEF &&
		    !add_name(&matcher->imports, pms_table_string(table, table->symbols[i].st_name),
			      NULL, matcher->pool))
			return false;
	return true;
}

/*
 * With no item that names functions, the default is all of the program's own; or, if it is
 * stripped, those that it imports.
 */
static bool wanted_by_default(const struct pms_matcher *matcher, const struct pms_object *object,
			      bool is_program, const struct pms_symbol *symbol)
{
	if (matcher->list->names_functions || symbol->type == STT_NOTYPE)
		return false;
	if (is_program)
		return !object->stripped && !pms_name_is_cold(symbol->name);
	return symbol->global && find_name(matcher->imports, symbol->name, strlen(symbol->name));
}

static void merge_alias(struct match *into, const struct match *alias)
{
	bool better = outranks(alias->asked_by, into->asked_by) ||
		      (alias->asked_by == into->asked_by && into->symbol.name &&
		       alias->symbol.name && pms_symbol_is_plainer(&alias->symbol, &into->symbol));

	if (alias->wanted && (!into->wanted || better)) {
		into->symbol = alias->symbol;
		into->asked_by = alias->asked_by;
		into->wanted = true;
	}
	take_options(into, alias->options_from);
	if (outranks(alias->excludes, into->excludes))
		into->excludes = alias->excludes;
}

/* MPI_Send,!PMPI_* keeps MPI_Send, though the two are one function. */
static bool is_excluded(const struct match *match)
{
	return match->excludes && (match->excludes->kind != PMS_PATTERN_GLOB || !match->asked_by ||
				   match->asked_by->kind == PMS_PATTERN_GLOB);
}

static void collect_targets(struct pms_targets *targets, struct match *matches, size_t count)
{
	for (size_t first = 0, next; first < count; first = next) {
		struct match *match = &matches[first];

		for (next = first + 1; next < count && matches[next].address == match->address;)
			merge_alias(match, &matches[next++]);
		if (!match->wanted || is_excluded(match))
			continue;
		targets->items[targets->count++] = (struct pms_target){
			.address = match->address,
			.symbol = match->symbol.name ? &match->symbol : NULL,
			.selector = match->asked_by,
			.options = match->options_from ? match->options_from->options
						       : (struct pms_options){.count_only = false},
		};
	}
}

/*
 * Fills an array, from search.match on, with what any item selects or excludes. Returns how many.
 */
static size_t match_module(struct search search, const struct pms_object *object, bool is_program)
{
	struct match *first = search.match;

	for (size_t i = 0; i < object->symbol_count; i++) {
		const struct pms_symbol *symbol = &object->symbols[i];

		*search.match = (struct match){
			.address = symbol->address,
			.symbol = *symbol,
			.wanted = wanted_by_default(search.matcher, object, is_program, symbol),
		};
		match_symbol(&search, symbol);
		search.match->wanted &= !search.match->excludes;
		search.match += search.match->wanted || search.match->excludes;
	}
	for (struct pms_selector *item = search.matcher->list->first; item; item = item->next) {
		if (item->kind == PMS_PATTERN_ADDRESS && search.covers[item->position]) {
			*search.match = (struct match){.address = item->address};
			record_match(search.match++, item);
		}
	}
	return search.match - first;
}

bool pms_matcher_select(struct pms_matcher *matcher, struct pms_object *object,
			const struct pms_module_names *module, struct pms_targets *targets,
			struct pms_pool *scratch)
{
	const struct pms_selectors *list = matcher->list;
	bool *covers = PMS_POOL_NEW(scratch, bool, list->count);
	struct match *matches;
	size_t count;

	*targets = (struct pms_targets){0};
	if (!covers || !pms_object_list(object))
		return false;
	if (module->is_program && object->stripped && !list->names_functions &&
	    !remember_imports(matcher, &object->dynamic.table))
		return false;
	for (const struct pms_selector *item = list->first; item; item = item->next)
		covers[item->position] = pms_selector_covers(item, module);

	matches = PMS_POOL_NEW(scratch, struct match, object->symbol_count + list->count);
	if (!matches)
		return false;
	count = match_module((struct search){matcher, covers, matches}, object, module->is_program);
	targets->items = PMS_POOL_NEW(scratch, struct pms_target, count);
	if (!targets->items || !pms_sort(matches, count, sizeof(*matches)))
		return false;
	collect_targets(targets, matches, count);
	return !targets->count || pms_object_sort(object);
}

void pms_target_name(struct pms_text *out, const struct pms_target *target)
{
	const char *name = target->symbol ? target->symbol->name : NULL;

	if (!name)
		pms_text_add(out, "0x%lx", target->address);
	else if (target->selector && pms_name_is_mangled(target->selector->pattern))
		pms_text_put(out, name, pms_name_unversioned(name));
	else
		pms_name_display(out, name);
}
