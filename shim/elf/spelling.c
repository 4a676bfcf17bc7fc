#include "elf/spelling.h"

#include "elf/names.h"

#define NESTING_MAX 64

static const char anonymous[] = "(anonymous namespace)::";
static const char legacy_closure[] = "{{closure}}";

static bool is_word_byte(char c)
{
	return c == '_' || c == '$' || pms_is_digit(c) || pms_is_letter(c) || c & 0x80;
}

/* The length of the first of the prefixes that the text begins with, or 0. */
static size_t prefix_length(const char *text, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (pms_starts_with(text, *prefixes))
			return strlen(*prefixes);
	return 0;
}

size_t pms_spelling_token(const char *at)
{
	/* Only those that could be taken for brackets. */
	static const char *const operators[] = {"<<=", ">>=", "<=>", "->*", "<<", ">>", "<=",
						">=",  "->",  "()",  "[]",  "<",  ">",	NULL};
	size_t length = 0;

	while (is_word_byte(at[length]))
		length++;
	if (length == strlen("operator") && pms_starts_with(at, "operator"))
		return length + prefix_length(at + length, operators);
	if (length)
		return length;
	return (*at == '\\' && at[1]) || (*at == '-' && at[1] == '>') ? 2 : *at != '\0';
}

static bool opens(char c)
{
	return c == '<' || c == '(' || c == '[' || c == '{';
}

static bool closes(char c)
{
	return c == '>' || c == ')' || c == ']' || c == '}';
}

size_t pms_spelling_group(const char *at)
{
	int angles = 0, others = 0;
	const char *end = at;

	if (!opens(*at))
		return 0;
	/* An @ or a /word cannot be in a name: they begin an item's module and options. */
	for (; *end && *end != '@' && !(*end == '/' && pms_is_letter(end[1])) &&
	       end - at < PMS_NAME_MAX;
	     end += pms_spelling_token(end)) {
		int step = opens(*end) - closes(*end);

		/* Inside other brackets, < and > may be comparisons. */
		if (*end != '<' && *end != '>')
			others += step;
		else if (!others)
			angles += step;
		if (others < 0)
			break;
		if (!angles && !others)
			return end + 1 - at;
	}
	return 0;
}

static size_t group_or_token(const char *at)
{
	size_t length = pms_spelling_group(at);

	return length ? length : pms_spelling_token(at);
}

const char *pms_spelling_last_word(const char *name, size_t *length)
{
	static const char *const qualifiers[] = {" const", " volatile", " restrict", NULL};
	const char *word = name;

	*length = 0;
	for (const char *at = name; *at && *at != '.';) {
		size_t size = prefix_length(at, qualifiers);

		if (size && !is_word_byte(at[size]) && at[size] != ':') {
			at += size;
			continue;
		}
		size = group_or_token(at);
		if (is_word_byte(*at)) {
			word = at;
			*length = size;
			if (pms_starts_with(at, "operator") &&
			    !is_word_byte(at[strlen("operator")]))
				break;
		}
		at += size;
	}
	return word;
}

/*
 * The length of an anonymous or inline namespace here, with its ::, or 0. A symbol does not say
 * which namespaces are inline, so these are the inner ones that are named like a version: __1,
 * __cxx11, _V2, v3, lts_20230125.
 */
static size_t optional_namespace(const char *name, const char *at)
{
	static const char *const prefixes[] = {"version", "ver", "v",	"abi",
					       "lts",	  "cxx", "ndk", NULL};
	size_t length = pms_spelling_token(at);
	const char *rest = at;

	if (pms_starts_with(at, anonymous))
		return strlen(anonymous);
	if (at == name || at[-1] != ':' || !pms_starts_with(at + length, "::"))
		return 0;
	while (*rest == '_')
		rest++;
	rest += rest > at && *rest == 'V' ? 1 : prefix_length(rest, prefixes);
	while (rest > at && (*rest == '_' || *rest == 'v'))
		rest++;
	return rest > at && pms_is_digit(*rest) ? length + strlen("::") : 0;
}

/* For a Rust name that begins with <Type> or <Type as Trait>: the end of Type. Otherwise NULL. */
static const char *end_of_self_type(const char *name)
{
	size_t length = *name == '<' ? pms_spelling_group(name) : 0;
	const char *at = name + 1;

	if (!length || !pms_starts_with(name + length, "::"))
		return NULL;
	while (at < name + length - 1 && !pms_starts_with(at, " as "))
		at += group_or_token(at);
	return at < name + length ? at : NULL;
}

static void truncate_text(struct pms_text *text, size_t length)
{
	text->length = PMS_MIN(length, text->length);
	text->data[text->length] = '\0';
}

static bool ends_with(const struct pms_text *text, const char *suffix)
{
	size_t length = strlen(suffix);

	return text->length >= length && strcmp(text->data + text->length - length, suffix) == 0;
}

/* `comma` is the place in the text of the comma before its last template argument. */
static void drop_default_argument(struct pms_text *out, size_t comma)
{
	static const char *const defaults[] = {"std::allocator<",
					       "std::char_traits<",
					       "std::default_delete<",
					       "std::equal_to<",
					       "std::hash<",
					       "std::less<",
					       NULL};
	const char *argument = out->data + PMS_MIN(comma + 1, out->length);
	size_t length;

	argument += *argument == ' ';
	length = prefix_length(argument, defaults);
	if (length && ends_with(out, ">") && strcmp(argument + length, "void>") != 0)
		truncate_text(out, comma);
}

static void use_typedef(struct pms_text *out)
{
	static const char *const typedefs[][2] = {
		{"std::basic_string<char>", "std::string"},
		{"std::basic_string_view<char>", "std::string_view"},
		{"std::basic_ostream<char>", "std::ostream"},
		{"std::basic_istream<char>", "std::istream"},
	};

	for (size_t i = 0; i < PMS_COUNT(typedefs); i++) {
		if (ends_with(out, typedefs[i][0])) {
			truncate_text(out, out->length - strlen(typedefs[i][0]));
			pms_text_add(out, "%s", typedefs[i][1]);
		}
	}
}

/* The length of what a simple name leaves out here, or 0. */
static size_t needless_length(const struct pms_text *out, const char *name, const char *at)
{
	/* The space in `operator> >` has to stay. */
	if (pms_starts_with(at, " >") && !ends_with(out, "operator>"))
		return 1;
	if (pms_starts_with(at, "::<") && !pms_starts_with(at, "::<impl "))
		return strlen("::");
	return *at == '_' && ends_with(out, "std::") ? optional_namespace(name, at) : 0;
}

void pms_spelling_simplify(struct pms_text *out, const char *name)
{
	const char *self_end = end_of_self_type(name);
	bool unwraps = self_end && *self_end == '>';
	size_t commas[NESTING_MAX] = {0}, length;
	bool in_angles[NESTING_MAX] = {0};
	unsigned depth = 0;

	for (const char *at = name + unwraps; *at; at += length) {
		length = unwraps && at == self_end ? 1 : needless_length(out, name, at);
		if (length)
			continue;
		if (in_angles[depth] && (*at == ',' || *at == '>')) {
			if (commas[depth])
				drop_default_argument(out, commas[depth]);
			commas[depth] = out->length;
		}
		length = pms_spelling_token(at);
		pms_text_put(out, at, length);
		if (*at == '>')
			use_typedef(out);
		if (opens(*at) && depth + 1 < NESTING_MAX) {
			in_angles[++depth] = *at == '<';
			commas[depth] = 0;
		} else if (closes(*at) && depth) {
			depth--;
		}
	}
}

/* The length of a list of template arguments here, or 0. Rust's <Type as Trait> is not one. */
static size_t arguments_length(const char *name, const char *at)
{
	return *at == '<' && at > name && !strchr(":<(", at[-1]) ? pms_spelling_group(at) : 0;
}

void pms_spelling_elide(struct pms_text *out, const char *name, unsigned depth)
{
	unsigned level = 0;
	size_t length;

	for (const char *at = name; *at; at += length) {
		length = level >= depth ? arguments_length(name, at) : 0;
		if (length > strlen("<T>")) {
			pms_text_add(out, "<" PMS_ELLIPSIS ">");
			continue;
		}
		length = pms_spelling_token(at);
		pms_text_put(out, at, length);
		level += *at == '<';
		level -= *at == '>' && level;
	}
}

/* The length of a closure's name in Rust's newer mangling, or 0. */
static size_t closure_length(const char *at)
{
	return pms_starts_with(at, "{closure#") ? pms_spelling_group(at) : 0;
}

void pms_spelling_bare(struct pms_text *out, const char *name)
{
	const char *self_end = end_of_self_type(name);
	size_t length;

	for (const char *at = name + !!self_end; *at; at += length) {
		if (at == self_end)
			length = name + pms_spelling_group(name) - at;
		else if ((length = closure_length(at)))
			pms_text_add(out, "%s", legacy_closure);
		else if (!(length = arguments_length(name, at) + optional_namespace(name, at)))
			pms_text_put(out, at, length = pms_spelling_token(at));
	}
}

/* Moves past a part of `name` that `written` has left out or shortened. False if there is none. */
static bool skip_omitted(const char **written, const char *name, const char **at)
{
	static const char *const elisions[] = {"<" PMS_ELLIPSIS ">", "<...>", NULL};
	size_t length, stand_in = 0;

	if ((length = arguments_length(name, *at))) {
		stand_in = prefix_length(*written, elisions);
		if (!stand_in && **written == '<')
			return false;
	} else if ((length = optional_namespace(name, *at))) {
		if (strncmp(*written, *at, length) == 0)
			return false;
	} else if ((length = closure_length(*at)) && pms_starts_with(*written, legacy_closure)) {
		stand_in = strlen(legacy_closure);
	} else {
		return false;
	}
	*written += stand_in;
	*at += length;
	return true;
}

enum pms_fit pms_spelling_fit(const char *written, const char *name)
{
	enum pms_fit fit = PMS_FIT_EXACT;

	for (const char *at = name;;) {
		size_t length;

		while (*written == ' ')
			written++;
		while (*at == ' ')
			at++;
		if (skip_omitted(&written, name, &at)) {
			fit = PMS_FIT_LOOSE;
			continue;
		}
		if (!*written && !*at)
			return fit;
		if (!*written)
			return strcmp(at, "const") == 0 ? PMS_FIT_LOOSE : PMS_FIT_NONE;
		length = pms_spelling_token(at);
		if (length != pms_spelling_token(written) || strncmp(written, at, length) != 0)
			return PMS_FIT_NONE;
		written += length;
		at += length;
	}
}
