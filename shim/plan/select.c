#include "plan/select.h"

#include "config/glob.h"
#include "elf/names.h"
#include "rt/hash.h"
#include "rt/sort.h"

/* A glob with no module leaves these alone. */
static const char *const runtimes[] = {
	"libc.so*",	  "libc-[0-9]*",     "ld-linux*",   "ld-[0-9]*",
	"libm.so*",	  "libpthread.so*",  "libdl.so*",   "librt.so*",
	"libgcc_s.so*",	  "libstdc++.so*",   "libc++.so*",  "libc++abi.so*",
	"libunwind*.so*", "libgfortran.so*", "libstd-*.so", "lib[alt]san.so*",
	"libubsan.so*",	  "libclang_rt.*",   NULL,
};

/* Words that a demangler writes although the mangled name does not hold them. */
static const char invented[] =
	"operator new delete std allocator basic_string basic_istream basic_ostream basic_iostream "
	"char_traits anonymous namespace lambda unnamed type unsigned long short bool void float "
	"double wchar_t char8_t char16_t char32_t __int128 const volatile decltype nullptr auto "
	"true "
	"false non virtual thunk to covariant return TLS init wrapper function for closure shim";

struct pms_chooser_name {
	const char *name;
	struct pms_selector *selector;
	struct pms_chooser_name *twin; /* another item with the same name */
	UT_hash_handle hh;
};

/* What the list says of one symbol, and then of all the aliases of its address. */
struct verdict {
	uint64_t address;
	struct pms_symbol symbol; /* a copy, since the symbols are sorted later */
	struct pms_selector *asks, *options;
	const struct pms_selector *excludes;
	bool wanted;
};

struct search {
	const struct pms_chooser *chooser;
	const bool *covers; /* by position in the list */
	struct verdict *verdict;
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
		if (word && !strstr(invented, word)) {
			best = word;
			longest = length;
		}
	}
	return best;
}

static void add_hint(struct pms_chooser *chooser, const char *pattern)
{
	const char *hint;

	if (chooser->demangles_all || pms_name_is_mangled(pattern) || strcmp(pattern, "*") == 0)
		return;
	hint = chooser->hint_count < PMS_HINTS_MAX && !strchr(pattern, '.')
		       ? find_hint(pattern, chooser->pool)
		       : NULL;
	if (hint)
		chooser->hints[chooser->hint_count++] = hint;
	else
		chooser->demangles_all = true;
}

static struct pms_chooser_name *find_name(struct pms_chooser_name *table, const char *name,
					  size_t length)
{
	struct pms_chooser_name *entry;

	HASH_FIND(hh, table, name, length, entry);
	return entry;
}

static bool add_name(struct pms_chooser_name **table, const char *name,
		     struct pms_selector *selector, struct pms_pool *hash_pool)
{
	struct pms_chooser_name *first = find_name(*table, name, strlen(name));
	struct pms_chooser_name *entry = PMS_POOL_NEW(hash_pool, struct pms_chooser_name, 1);

	if (!entry)
		return false;
	*entry = (struct pms_chooser_name){.name = name, .selector = selector};
	if (first) {
		entry->twin = first->twin;
		first->twin = entry;
		return true;
	}
	HASH_ADD_KEYPTR(hh, *table, name, strlen(name), entry);
	return entry->hh.tbl;
}

bool pms_chooser_init(struct pms_chooser *chooser, struct pms_selectors *list,
		      struct pms_pool *pool)
{
	*chooser = (struct pms_chooser){.list = list, .pool = pool};
	chooser->globs = PMS_POOL_NEW(pool, struct pms_selector *, list->count);
	if (!chooser->globs)
		return false;
	for (struct pms_selector *selector = list->first; selector; selector = selector->next) {
		if (selector->kind == PMS_PATTERN_ADDRESS)
			continue;
		add_hint(chooser, selector->pattern);
		if (selector->kind == PMS_PATTERN_GLOB)
			chooser->globs[chooser->glob_count++] = selector;
		else if (!add_name(&chooser->names, selector->pattern, selector, pool))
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

bool pms_chooser_covers(const struct pms_chooser *chooser, const struct pms_module_names *module)
{
	for (const struct pms_selector *item = chooser->list->first; item; item = item->next)
		if (!item->excludes && pms_selector_covers(item, module))
			return true;
	return !chooser->list->names_functions && (module->is_program || chooser->imports);
}

/* A name is more deliberate than a glob, and an earlier item than a later one. */
static bool outranks(const struct pms_selector *a, const struct pms_selector *b)
{
	if (!a || !b)
		return a;
	if ((a->kind == PMS_PATTERN_GLOB) != (b->kind == PMS_PATTERN_GLOB))
		return b->kind == PMS_PATTERN_GLOB;
	return a->position < b->position;
}

/* Of the items that match a function, the last one with options gives them. */
static void take_options(struct verdict *verdict, struct pms_selector *selector)
{
	if (selector && selector->has_options &&
	    (!verdict->options || selector->position > verdict->options->position))
		verdict->options = selector;
}

static void accept(struct verdict *verdict, struct pms_selector *selector)
{
	selector->matched = true;
	if (selector->excludes) {
		if (outranks(selector, verdict->excludes))
			verdict->excludes = selector;
		return;
	}
	verdict->wanted = true;
	if (outranks(selector, verdict->asks))
		verdict->asks = selector;
	take_options(verdict, selector);
}

static void match_names(const struct search *search, const char *spelling, size_t length)
{
	for (struct pms_chooser_name *entry = find_name(search->chooser->names, spelling, length);
	     entry; entry = entry->twin)
		if (search->covers[entry->selector->position])
			accept(search->verdict, entry->selector);
}

static void match_spelling(const struct search *search, const char *spelling, size_t length)
{
	const struct pms_chooser *chooser = search->chooser;
	char copy[PMS_NAME_MAX];

	match_names(search, spelling, length);
	if (chooser->glob_count && spelling[length]) {
		pms_format(copy, sizeof(copy), "%.*s", (int)length, spelling);
		spelling = copy;
	}
	for (size_t i = 0; i < chooser->glob_count; i++)
		if (search->covers[chooser->globs[i]->position] &&
		    pms_glob_match(chooser->globs[i]->pattern, spelling))
			accept(search->verdict, chooser->globs[i]);
}

static bool worth_demangling(const struct pms_chooser *chooser, const char *name)
{
	if (!pms_name_is_mangled(name))
		return false;
	for (size_t i = 0; i < chooser->hint_count && !chooser->demangles_all; i++)
		if (strstr(name, chooser->hints[i]))
			return true;
	return chooser->demangles_all;
}

static void match_symbol(const struct search *search, const struct pms_symbol *symbol)
{
	size_t whole = pms_name_unversioned(symbol->name), stem = pms_name_stem(symbol->name);
	char buffer[PMS_NAME_MAX];
	struct pms_text plain = PMS_TEXT(buffer);

	/* These are matched only by their very name, so that asking for one gets an answer. */
	if (symbol->type == STT_NOTYPE || (stem != whole && pms_name_is_cold(symbol->name))) {
		match_names(search, symbol->name, whole);
		return;
	}
	match_spelling(search, symbol->name, whole);
	if (stem != whole)
		match_spelling(search, symbol->name, stem);
	if (!worth_demangling(search->chooser, symbol->name) ||
	    !pms_name_demangle(&plain, symbol->name, false))
		return;
	match_spelling(search, buffer, plain.length);
	if (stem != whole) {
		pms_text_put(&plain, symbol->name + stem, whole - stem);
		match_spelling(search, buffer, plain.length);
	}
}

static bool learn_imports(struct pms_chooser *chooser, const struct pms_symbol_table *table)
{
	for (size_t i = 1; i < table->count; i++)
		if (table->symbols[i].st_shndx == SHN_UNDEF &&
		    !add_name(&chooser->imports, pms_table_string(table, table->symbols[i].st_name),
			      NULL, chooser->pool))
			return false;
	return true;
}

static bool wanted_by_default(const struct pms_chooser *chooser, const struct pms_object *object,
			      bool is_program, const struct pms_symbol *symbol)
{
	if (chooser->list->names_functions || symbol->type == STT_NOTYPE)
		return false;
	if (is_program)
		return !object->stripped && !pms_name_is_cold(symbol->name);
	return symbol->global && find_name(chooser->imports, symbol->name, strlen(symbol->name));
}

static void merge_alias(struct verdict *into, const struct verdict *alias)
{
	bool better = outranks(alias->asks, into->asks) ||
		      (alias->asks == into->asks && into->symbol.name && alias->symbol.name &&
		       pms_symbol_is_plainer(&alias->symbol, &into->symbol));

	if (alias->wanted && (!into->wanted || better)) {
		into->symbol = alias->symbol;
		into->asks = alias->asks;
		into->wanted = true;
	}
	take_options(into, alias->options);
	if (outranks(alias->excludes, into->excludes))
		into->excludes = alias->excludes;
}

/* MPI_Send,!PMPI_* keeps MPI_Send, though the two are one function. */
static bool is_excluded(const struct verdict *verdict)
{
	return verdict->excludes && (verdict->excludes->kind != PMS_PATTERN_GLOB ||
				     !verdict->asks || verdict->asks->kind == PMS_PATTERN_GLOB);
}

static void collect_targets(struct pms_targets *targets, struct verdict *verdicts, size_t count)
{
	for (size_t first = 0, next; first < count; first = next) {
		struct verdict *verdict = &verdicts[first];

		for (next = first + 1; next < count && verdicts[next].address == verdict->address;)
			merge_alias(verdict, &verdicts[next++]);
		if (!verdict->wanted || is_excluded(verdict))
			continue;
		targets->items[targets->count++] = (struct pms_target){
			.address = verdict->address,
			.symbol = verdict->symbol.name ? &verdict->symbol : NULL,
			.selector = verdict->asks,
			.options = verdict->options ? verdict->options->options
						    : (struct pms_options){.count_only = false},
		};
	}
}

/* Returns how many verdicts say anything. */
static size_t judge(struct search search, const struct pms_object *object, bool is_program)
{
	struct verdict *first = search.verdict;

	for (size_t i = 0; i < object->symbol_count; i++) {
		const struct pms_symbol *symbol = &object->symbols[i];

		*search.verdict = (struct verdict){
			.address = symbol->address,
			.symbol = *symbol,
			.wanted = wanted_by_default(search.chooser, object, is_program, symbol),
		};
		match_symbol(&search, symbol);
		search.verdict->wanted &= !search.verdict->excludes;
		search.verdict += search.verdict->wanted || search.verdict->excludes;
	}
	for (struct pms_selector *item = search.chooser->list->first; item; item = item->next) {
		if (item->kind == PMS_PATTERN_ADDRESS && search.covers[item->position]) {
			*search.verdict = (struct verdict){.address = item->address};
			accept(search.verdict++, item);
		}
	}
	return search.verdict - first;
}

bool pms_choose(struct pms_chooser *chooser, struct pms_object *object,
		const struct pms_module_names *module, struct pms_targets *targets,
		struct pms_pool *scratch)
{
	const struct pms_selectors *list = chooser->list;
	bool *covers = PMS_POOL_NEW(scratch, bool, list->count);
	struct verdict *verdicts;
	size_t count;

	*targets = (struct pms_targets){0};
	if (!covers || !pms_object_list(object))
		return false;
	if (module->is_program && object->stripped && !list->names_functions &&
	    !learn_imports(chooser, &object->dynamic.table))
		return false;
	for (const struct pms_selector *item = list->first; item; item = item->next)
		covers[item->position] = pms_selector_covers(item, module);

	verdicts = PMS_POOL_NEW(scratch, struct verdict, object->symbol_count + list->count);
	if (!verdicts)
		return false;
	count = judge((struct search){chooser, covers, verdicts}, object, module->is_program);
	targets->items = PMS_POOL_NEW(scratch, struct pms_target, count);
	if (!targets->items || !pms_sort(verdicts, count, sizeof(*verdicts)))
		return false;
	collect_targets(targets, verdicts, count);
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
