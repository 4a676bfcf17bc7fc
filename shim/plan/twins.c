#include "plan/twins.h"

#include "elf/names.h"

#define NAMED_MAX 5
#define NAME_SHOWN_MAX 96
#define COMPARED_MAX 64 /* symbols at one address. Thousands of empty functions may be there */

/* The name without what libraries add to make an alias: __write, open64, PMPI_Send, mpi_send_. */
static void put_root(struct pms_text *out, const char *name)
{
	size_t length;

	if (pms_name_demangle(out, name, true))
		return;
	while (*name == '_')
		name++;
	name += pms_lower(name[0]) == 'p' && pms_lower(name[1]) == 'm' &&
		pms_lower(name[2]) == 'p' && pms_lower(name[3]) == 'i';
	length = pms_name_stem(name);
	while (length && name[length - 1] == '_')
		length--;
	if (length > 2 && pms_starts_with(name + length - 2, "64") && name[length - 3] != '_')
		length -= 2;
	pms_text_put(out, name, length);
}

/* Nothing in a file tells a folded function from an alias, so this goes by the names. */
static bool are_aliases(const char *a, const char *b)
{
	char buffers[2][PMS_NAME_MAX];
	struct pms_text first = PMS_TEXT(buffers[0]), second = PMS_TEXT(buffers[1]);

	if (strcmp(a, b) == 0)
		return true;
	put_root(&first, a);
	put_root(&second, b);
	return pms_equal_nocase(buffers[0], buffers[1]);
}

/* Whether the symbol is the first name of another function. A name with __ is an internal alias. */
static bool is_twin(const struct pms_symbol *first, const struct pms_symbol *symbol,
		    const char *asked)
{
	if (symbol->type != STT_FUNC || pms_starts_with(symbol->name, "__") ||
	    are_aliases(symbol->name, asked))
		return false;
	for (; first < symbol; first++)
		if (first->type == STT_FUNC && !pms_starts_with(first->name, "__") &&
		    are_aliases(first->name, symbol->name))
			return false;
	return true;
}

static void add_name(struct pms_text *out, const char *symbol)
{
	char buffer[PMS_NAME_MAX];
	struct pms_text name = PMS_TEXT(buffer);

	if (!pms_name_signature(&name, symbol))
		pms_name_display(&name, symbol);
	pms_text_add(out, "%.*s%s", NAME_SHOWN_MAX, buffer,
		     name.length > NAME_SHOWN_MAX ? PMS_ELLIPSIS : "");
}

bool pms_twins_describe(struct pms_text *out, const struct pms_object *object,
			const struct pms_module_names *module, const struct pms_target *target)
{
	size_t from = pms_object_first_from(object, target->address);
	const struct pms_symbol *first = object->symbols + from;
	size_t here = pms_object_first_from(object, target->address + 1) - from;
	unsigned count = 0;

	/* libc has aliases of every kind, such as strtoq and strtoimax. */
	if (here < 2 || !target->symbol || target->refusal || pms_module_is_runtime(module))
		return false;
	for (size_t i = 0; i < PMS_MIN(here, COMPARED_MAX); i++) {
		if (!is_twin(first, first + i, target->symbol->name) || ++count > NAMED_MAX)
			continue;
		pms_text_add(out, "%s", count > 1 ? ", " : PMS_TWINS_OPENING);
		add_name(out, first[i].name);
	}
	if (count > NAMED_MAX)
		pms_text_add(out, " and %s%u more", here > COMPARED_MAX ? "at least " : "",
			     count - NAMED_MAX);
	if (count)
		pms_text_add(out, ": they were folded into one function, or are aliases");
	return count;
}
