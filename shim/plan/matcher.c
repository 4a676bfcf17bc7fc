#include "plan/matcher.h"

#include "config/glob.h"
#include "elf/names.h"
#include "rt/hash.h"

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
	"closure shim noexcept restrict basic_string_view usize isize u8 u16 u32 u64 u128 i8 "
	"i16 i32 i64 i128 f32 f64 mut dyn unsafe extern vtable";

struct pms_matcher_name {
	const char *name; /* in `words`: the item's pattern, simplified */
	struct pms_selector *selector;
	struct pms_matcher_name *same_key; /* another item under the same key */
	UT_hash_handle hh;
};

/* One symbol that is being matched. */
struct search {
	const struct pms_matcher *matcher;
	struct pms_match_listener *listener;
	const char *symbol;
	size_t stem, whole; /* its length without and with a clone's suffix */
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

static bool add_name(struct pms_matcher_name **table, const char *key, size_t length,
		     struct pms_matcher_name model, struct pms_pool *hash_pool)
{
	struct pms_matcher_name *first = find_name(*table, key, length);
	struct pms_matcher_name *entry = PMS_POOL_NEW(hash_pool, struct pms_matcher_name, 1);

	if (!entry)
		return false;
	*entry = model;
	if (first) {
		entry->same_key = first->same_key;
		first->same_key = entry;
		return true;
	}
	HASH_ADD_KEYPTR(hh, *table, key, length, entry);
	return entry->hh.tbl;
}

static bool add_word(struct pms_matcher *matcher, struct pms_selector *selector)
{
	char plain[PMS_SELECTOR_MAX + 1], buffer[PMS_SELECTOR_MAX + 1];
	struct pms_text simple = PMS_TEXT(buffer);
	const char *name, *word;
	size_t length;

	pms_format(plain, sizeof(plain), "%s", selector->pattern);
	if (selector->kind == PMS_PATTERN_GLOB)
		pms_parse_drop_escapes(plain);
	pms_spelling_simplify(&simple, plain);
	name = strcmp(buffer, selector->pattern) == 0 ? selector->pattern
						      : pms_pool_copy(matcher->pool, buffer);
	if (!name)
		return false;
	word = pms_spelling_last_word(name, &length);
	return add_name(&matcher->words, word, length,
			(struct pms_matcher_name){.name = name, .selector = selector},
			matcher->pool);
}

static bool add_selector(struct pms_matcher *matcher, struct pms_selector *selector)
{
	const char *pattern = selector->pattern;

	add_hint(matcher, pattern);
	if (selector->kind == PMS_PATTERN_NAME)
		return add_name(&matcher->names, pattern, strlen(pattern),
				(struct pms_matcher_name){.selector = selector}, matcher->pool) &&
		       (pms_name_is_mangled(pattern) || add_word(matcher, selector));
	matcher->globs[matcher->glob_count++] = selector;
	matcher->has_signature_globs |= strchr(pattern, '(') != NULL;
	/* The * of f(char const*) or of Table<char*>::find may be a pointer's, so try both. */
	return !(strchr(pattern, '(') || strchr(pattern, '<')) || add_word(matcher, selector);
}

bool pms_matcher_init(struct pms_matcher *matcher, struct pms_selectors *list,
		      struct pms_pool *pool)
{
	*matcher = (struct pms_matcher){.list = list, .pool = pool};
	matcher->globs = PMS_POOL_NEW(pool, struct pms_selector *, list->count);
	if (!matcher->globs)
		return false;
	for (struct pms_selector *selector = list->first; selector; selector = selector->next)
		if (selector->kind <= PMS_PATTERN_GLOB && !add_selector(matcher, selector))
			return false;
	return true;
}

bool pms_module_is_runtime(const struct pms_module_names *module)
{
	return !module->is_program && pms_glob_match_any(runtimes, module->name);
}

bool pms_selector_covers(const struct pms_selector *selector, const struct pms_module_names *module)
{
	if (selector->module)
		return pms_glob_match(selector->module, module->name) ||
		       pms_glob_match(selector->module, module->real_name) ||
		       (module->soname && *module->soname &&
			pms_glob_match(selector->module, module->soname));
	if (selector->kind == PMS_PATTERN_ADDRESS)
		return module->is_program;
	return selector->kind == PMS_PATTERN_NAME || selector->excludes ||
	       !pms_module_is_runtime(module);
}

bool pms_matcher_covers(const struct pms_matcher *matcher, const struct pms_module_names *module)
{
	for (const struct pms_selector *item = matcher->list->first; item; item = item->next)
		if (!item->excludes && pms_selector_covers(item, module))
			return true;
	return !matcher->list->names_functions && (module->is_program || matcher->imports);
}

bool pms_matcher_wants_symbols(const struct pms_matcher *matcher,
			       const struct pms_module_names *module)
{
	for (const struct pms_selector *item = matcher->list->first; item; item = item->next)
		if (!item->excludes && pms_selector_covers(item, module) &&
		    (item->module || (!pms_module_is_runtime(module) &&
				      (item->kind != PMS_PATTERN_NAME || !item->matched))))
			return true;
	return module->is_program;
}

static bool is_tried(const struct search *search, const struct pms_selector *item)
{
	return search->listener->covers[item->position];
}

static void match_names(const struct search *search, const char *spelling, size_t length)
{
	for (struct pms_matcher_name *entry = find_name(search->matcher->names, spelling, length);
	     entry; entry = entry->same_key)
		if (is_tried(search, entry->selector))
			search->listener->hear(search->listener, entry->selector, PMS_FIT_EXACT);
}

/* With `is_signature`, it tries only the globs that could be meant for one. */
static void match_globs(const struct search *search, const char *spelling, bool is_signature)
{
	for (size_t i = 0; i < search->matcher->glob_count; i++) {
		struct pms_selector *glob = search->matcher->globs[i];

		if (is_tried(search, glob) && (!is_signature || strchr(glob->pattern, '(')) &&
		    pms_glob_match(glob->pattern, spelling))
			search->listener->hear(search->listener, glob, PMS_FIT_GLOB);
	}
}

/* Matches one spelling of a symbol, of `length` bytes, against the names and the globs. */
static void match_spelling(const struct search *search, const char *spelling, size_t length)
{
	char copy[PMS_NAME_MAX];

	match_names(search, spelling, length);
	if (search->matcher->glob_count && spelling[length]) {
		pms_format(copy, sizeof(copy), "%.*s", (int)length, spelling);
		spelling = copy;
	}
	match_globs(search, spelling, false);
}

static void fit_entries(const struct search *search, const struct pms_matcher_name *entry,
			const char *name, enum pms_fit at_best)
{
	for (; entry; entry = entry->same_key) {
		enum pms_fit fit = is_tried(search, entry->selector)
					   ? pms_spelling_fit(entry->name, name)
					   : PMS_FIT_NONE;

		if (fit)
			search->listener->hear(search->listener, entry->selector,
					       PMS_MIN(fit, at_best));
	}
}

/* Tries the simple and bare forms of a demangled name. `entries` have its last word. */
static void match_shorter(const struct search *search, const struct pms_matcher_name *entries,
			  const char *full, bool is_signature)
{
	char buffers[2][PMS_NAME_MAX];
	struct pms_text simple = PMS_TEXT(buffers[0]), bare = PMS_TEXT(buffers[1]);

	pms_spelling_simplify(&simple, full);
	pms_spelling_bare(&bare, simple.data);
	fit_entries(search, entries, simple.data, PMS_FIT_EXACT);
	if (is_signature)
		match_globs(search, full, true);
	if (strcmp(simple.data, full) != 0)
		match_globs(search, simple.data, is_signature);
	if (strcmp(bare.data, simple.data) != 0) {
		fit_entries(search, entries, bare.data, PMS_FIT_LOOSE);
		match_globs(search, bare.data, is_signature);
	}
	if (search->stem != search->whole) {
		pms_text_put(&simple, search->symbol + search->stem, search->whole - search->stem);
		fit_entries(search, entries, simple.data, PMS_FIT_EXACT);
	}
}

static bool has_parameters(const struct pms_matcher_name *entry)
{
	while (entry && !strchr(entry->name, '('))
		entry = entry->same_key;
	return entry;
}

static void match_demangled(const struct search *search, struct pms_text *name)
{
	const struct pms_matcher *matcher = search->matcher;
	size_t length;
	const char *word = pms_spelling_last_word(name->data, &length);
	const struct pms_matcher_name *entries = find_name(matcher->words, word, length);

	match_spelling(search, name->data, name->length);
	if (entries ||
	    (matcher->glob_count && (strchr(name->data, ':') || strchr(name->data, '<'))))
		match_shorter(search, entries, name->data, false);
	if (search->stem != search->whole) {
		pms_text_put(name, search->symbol + search->stem, search->whole - search->stem);
		match_spelling(search, name->data, name->length);
	}
	if (!matcher->has_signature_globs && !has_parameters(entries))
		return;
	*name = pms_text_over(name->data, name->size);
	if (pms_name_signature(name, search->symbol))
		match_shorter(search, entries, name->data, true);
	length = name->length;
	*name = pms_text_over(name->data, name->size);
	if (pms_name_demangle(name, search->symbol, true) && name->length != length)
		match_shorter(search, entries, name->data, true);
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

void pms_matcher_match(const struct pms_matcher *matcher, const struct pms_symbol *symbol,
		       struct pms_match_listener *listener)
{
	struct search search = {matcher, listener, symbol->name, pms_name_stem(symbol->name),
				pms_name_unversioned(symbol->name)};
	bool is_clone = search.stem != search.whole;
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);

	/*
	 * Labels and cold parts cannot be hooked. Globs skip them, but an exact name matches, so
	 * that the user is told why.
	 */
	if (symbol->type == STT_NOTYPE || (is_clone && pms_name_is_cold(symbol->name))) {
		match_names(&search, symbol->name, search.whole);
		return;
	}
	match_spelling(&search, symbol->name, search.whole);
	if (is_clone)
		match_spelling(&search, symbol->name, search.stem);
	if (worth_demangling(matcher, symbol->name) &&
	    pms_name_demangle(&name, symbol->name, false))
		match_demangled(&search, &name);
}

bool pms_matcher_add_imports(struct pms_matcher *matcher, const struct pms_symbol_table *table)
{
	for (size_t i = 1; i < table->count; i++) {
		const char *name = pms_table_string(table, table->symbols[i].st_name);

		if (table->symbols[i].st_shndx == SHN_UNDEF &&
		    !add_name(&matcher->imports, name, strlen(name), (struct pms_matcher_name){0},
			      matcher->pool))
			return false;
	}
	return true;
}

bool pms_matcher_is_import(const struct pms_matcher *matcher, const char *name)
{
	return find_name(matcher->imports, name, strlen(name));
}
