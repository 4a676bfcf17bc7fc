#include "inspect/fields.h"

#include <dwarf.h>
#include <stdlib.h>

#include "inspect/types.h"
#include "tool.h"

#define NESTING_MAX 32

/* How far a path of fields has been resolved: to a value of `type`, which is `expr` itself or, if
 * it is in memory, lies at `expr` + `offset`. */
struct place {
	struct debug_function *function;
	char *expr;
	Dwarf_Die type;
	bool in_memory;
	int64_t offset;
	const char *start, *at; /* the path, and the rest of it */
	unsigned depth;		/* of the indexes that it is in */
	char *problem;
};

static bool fail(struct place *place, char *problem)
{
	place->problem = problem;
	return false;
}

/* The part of the path that has been followed. */
#define SO_FAR(place) (int)((place)->at - (place)->start), (place)->start

static void replace_expr(struct place *place, char *expr)
{
	free(place->expr);
	place->expr = expr;
}

/* Where a path begins. */

static bool is_variable(Dwarf_Die *die, const char *name)
{
	return dwarf_tag(die) == DW_TAG_variable && die_is_named(die, name, strlen(name));
}

/* The function's own file comes first, since another may have a static variable of that name. */
static bool find_variable(struct debug_function *function, const char *name, Dwarf_Die *variable)
{
	const char *scope = strrchr(name, ':');
	Dwarf_Die unit;

	if (!scope && dwarf_diecu(&function->die, &unit, NULL, NULL))
		for (int more = dwarf_child(&unit, variable); more == 0;
		     more = dwarf_siblingof(variable, variable))
			if (is_variable(variable, name))
				return true;
	return debug_find(function->info, DEBUG_VARIABLE, scope ? scope + 1 : name, variable);
}

static bool start_at_global(struct place *place)
{
	Dwarf_Die variable;

	place->expr = format_text("&%.*s", SO_FAR(place));
	place->in_memory = true;
	return (find_variable(place->function, place->expr + 1, &variable) &&
		type_of(&variable, &place->type)) ||
	       fail(place,
		    format_text(
			    "it has no parameter %.*s that is an integer argument, and there is no such global; check its declaration",
			    SO_FAR(place)));
}

static bool start(struct place *place)
{
	size_t length = pms_expr_name_length(place->at);
	struct parameter parameter;

	place->at += length;
	if (length == strlen("ret") && pms_starts_with_nocase(place->start, "ret")) {
		place->expr = format_text("ret");
		return type_of(&place->function->die, &place->type) ||
		       fail(place, format_text("it returns nothing; use a parameter"));
	}
	if (!parameter_find(place->function, place->start, length, &parameter))
		return start_at_global(place);
	place->expr = format_text("arg%d", parameter.argument + 1);
	return (parameter.argument >= 0 && type_of(&parameter.die, &place->type)) ||
	       fail(place,
		    format_text(
			    "%.*s is not known to be in one of the first 16 integer arguments; use another parameter",
			    SO_FAR(place)));
}

/* Following the path, one ->, . or [] at a time. */

static void load(struct place *place)
{
	if (place->in_memory)
		replace_expr(place, format_text("[%s+0x%lx]", place->expr, place->offset));
	place->in_memory = false;
	place->offset = 0;
}

static bool has_one_dimension(Dwarf_Die *array)
{
	Dwarf_Die range;

	return dwarf_child(array, &range) != 0 || dwarf_siblingof(&range, &range) != 0;
}

/* Moves the place to a pointer's target, or to an array's first element. */
static bool dereference(struct place *place)
{
	bool is_array = dwarf_tag(&place->type) == DW_TAG_array_type && place->in_memory &&
			has_one_dimension(&place->type);

	if (!is_array && !type_is_pointer(&place->type))
		return fail(
			place,
			format_text(
				"%.*s is neither a pointer nor a plain array; check its type, and write . for a structure's member",
				SO_FAR(place)));
	if (!is_array)
		load(place);
	place->in_memory = true;
	return type_of(&place->type, &place->type) ||
	       fail(place, format_text("%.*s points to void; write the loads, as in [arg1+8]",
				       SO_FAR(place)));
}

/* Looks in base classes and unnamed members too. A virtual base has no fixed offset. */
/* NOLINTNEXTLINE(misc-no-recursion): NESTING_MAX bounds it. */
static bool find_member(struct place *place, Dwarf_Die *type, size_t length, unsigned depth,
			Dwarf_Die *member)
{
	Dwarf_Die die, inner;

	if (depth == NESTING_MAX || !debug_complete_type(place->function->info, type))
		return false;
	/* Direct members come first, because they hide inherited ones. */
	for (int nested = 0; nested < 2; nested++) {
		for (int more = dwarf_child(type, &die); more == 0;
		     more = dwarf_siblingof(&die, &die)) {
			bool is_member = dwarf_tag(&die) == DW_TAG_member;

			if ((!is_member && dwarf_tag(&die) != DW_TAG_inheritance) ||
			    dwarf_hasattr(&die, DW_AT_declaration) ||
			    (dwarf_hasattr(&die, DW_AT_data_member_location) &&
			     die_number(&die, DW_AT_data_member_location, UINT64_MAX) > INT32_MAX))
				continue;
			if (!nested && is_member && die_is_named(&die, place->at, length))
				*member = die;
			else if (!nested || dwarf_diename(&die) || !type_of(&die, &inner) ||
				 !find_member(place, &inner, length, depth + 1, member))
				continue;
			place->offset += (int64_t)die_number(&die, DW_AT_data_member_location, 0);
			return true;
		}
	}
	return false;
}

static void skip_spaces(struct place *place)
{
	while (pms_is_space(*place->at))
		place->at++;
}

static bool step_to_member(struct place *place, size_t operator_length)
{
	Dwarf_Die member;
	size_t length;

	if (!place->in_memory || !type_is_structure(&place->type))
		return fail(
			place,
			format_text(
				"%.*s is no structure in memory; check its type, and write -> after a pointer",
				SO_FAR(place)));
	if (!debug_complete_type(place->function->info, &place->type))
		return fail(
			place,
			format_text(
				"this file does not define the structure of %.*s just once; write the loads, as in [arg1+8]",
				SO_FAR(place)));
	place->at += operator_length;
	skip_spaces(place);
	length = pms_word_length(place->at);
	if (!find_member(place, &place->type, length, 0, &member))
		return fail(place,
			    format_text("%s has no member '%.*s'; check its declaration",
					dwarf_diename(&place->type) ? dwarf_diename(&place->type)
								    : "the structure",
					(int)length, place->at));
	place->at += length;
	return (!dwarf_hasattr(&member, DW_AT_bit_size) && type_of(&member, &place->type)) ||
	       fail(place,
		    format_text(
			    "%.*s is a bit-field, which a load cannot pick out; use another member",
			    SO_FAR(place)));
}

/* The ] that closes the [ at `at`, or NULL. */
static const char *closing_bracket(const char *at)
{
	for (unsigned depth = 0; *at; at++)
		if ((depth += (*at == '[') - (*at == ']')) == 0)
			return at;
	return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): NESTING_MAX bounds it. */
static char *rewrite(struct place *outer, const char *text, enum field_use use);

static bool add_index(struct place *place, const char *index, uint64_t size)
{
	const char *end;
	uint64_t number;
	char *plain;

	end = pms_parse_integer(index, &number);
	if (end && !*end) {
		place->offset = (int64_t)((uint64_t)place->offset + number * size);
		return true;
	}
	plain = rewrite(place, index, FIELD_INTEGER);
	if (plain)
		replace_expr(place, format_text("%s+(%s)*%lu", place->expr, plain, size));
	free(plain);
	return !place->problem;
}

static bool step_to_element(struct place *place)
{
	const char *end = closing_bracket(place->at);
	Dwarf_Word size;
	char *index;
	bool added;

	if (!end)
		return fail(place, format_text("an index is not closed; write it as in argv[0]"));
	if (!dereference(place))
		return false;
	if (!debug_complete_type(place->function->info, &place->type) ||
	    dwarf_aggregate_size(&place->type, &size) != 0 || size > INT32_MAX)
		return fail(
			place,
			format_text(
				"the elements of %.*s have no known size; write the loads, as in [arg1+8]",
				SO_FAR(place)));
	index = format_text("%.*s", (int)(end - place->at - 1), place->at + 1);
	added = add_index(place, pms_trim(index), size);
	free(index);
	place->at = end + 1;
	return added;
}

static bool follow_path(struct place *place)
{
	bool going = start(place);

	while (going) {
		if (type_is_reference(&place->type)) {
			going = dereference(place);
			continue;
		}
		if (!pms_expr_goes_on_to_field(place->at))
			return true;
		skip_spaces(place);
		if (*place->at == '.')
			going = step_to_member(place, 1);
		else if (*place->at == '[')
			going = step_to_element(place);
		else
			going = dereference(place) && step_to_member(place, 2);
	}
	return false;
}

/* Turning the final place into a term. */

static bool take_address(struct place *place, bool is_whole)
{
	if (!place->in_memory)
		return fail(place,
			    format_text("%.*s is not in memory, so it has no address; drop the &",
					SO_FAR(place)));
	replace_expr(place,
		     format_text(is_whole ? "%s+0x%lx" : "(%s+0x%lx)", place->expr, place->offset));
	return true;
}

static const char *after_spaces(const char *text)
{
	while (pms_is_space(*text))
		text++;
	return text;
}

/* As in C, an array stands for its address. A type that the user has written is left to follow. */
static bool take_value(struct place *place, enum field_use use, bool is_whole)
{
	Dwarf_Die *type = &place->type, element;
	bool has_type = *after_spaces(place->at) == ':';

	if (dwarf_tag(type) == DW_TAG_array_type &&
	    (!is_whole ||
	     (use == FIELD_NAME && type_of(type, &element) && dwarf_bytesize(&element) == 1)))
		return take_address(place, is_whole);
	if (!is_whole)
		use = FIELD_INTEGER;
	if (!type_is_pointer(type) &&
	    !(type_is_integer(type) && (use == FIELD_INTEGER || dwarf_bytesize(type) == 8)))
		return fail(place,
			    format_text("%.*s is not %s; go on to a member that is", SO_FAR(place),
					use == FIELD_NAME     ? "a string"
					: use == FIELD_CALLEE ? "a pointer"
							      : "an integer"));
	load(place);
	if (use == FIELD_INTEGER && !has_type && type_is_pointer(type))
		append_text(&place->expr, ":u64");
	else if (use == FIELD_INTEGER && !has_type)
		append_text(&place->expr, ":%c%d", type_is_signed(type) ? 'i' : 'u',
			    8 * dwarf_bytesize(type));
	return true;
}

/* Whether nothing but a type follows. */
static bool is_at_end(const char *at)
{
	at = after_spaces(at);
	if (*at == ':')
		at = after_spaces(at + 1);
	return !*after_spaces(at + pms_word_length(at));
}

/* `last` is the sign before it, or 0 at the start. A & is an operator only after a term. */
static bool begins_path(const char *at, char last)
{
	bool is_address = *at == '&' && strchr("+-*&<>=([", last);
	const char *name = is_address ? after_spaces(at + 1) : at;
	size_t length = last == ':' ? 0 : pms_expr_name_length(name);

	return length && (pms_expr_goes_on_to_field(name + length) ||
			  (!is_address && !pms_expr_is_keyword(name)));
}

/* Appends the path at *at as loads, and moves past it. */
static bool rewrite_path(struct place *outer, const char **at, enum field_use use, char **out)
{
	bool is_address = **at == '&';
	struct place place = {.function = outer->function, .depth = outer->depth + 1};
	bool is_first = !*after_spaces(*out);

	place.start = place.at = after_spaces(*at + is_address);
	if (place.depth > NESTING_MAX)
		fail(&place,
		     format_text("its indexes are nested too deeply; use a simpler expression"));
	else if (follow_path(&place) &&
		 (is_address ? take_address(&place, false)
			     : take_value(&place, use, is_first && is_at_end(place.at))))
		append_text(out, "%s", place.expr);
	free(place.expr);
	*at = place.at;
	outer->problem = place.problem;
	return !place.problem;
}

/* Copies all but the paths, which it replaces. It leaves the checking to the library's parser. */
static char *rewrite(struct place *outer, const char *text, enum field_use use)
{
	char *out = format_text("%s", ""), last = '\0';

	while (*text) {
		size_t length = PMS_MAX(pms_word_length(text), (size_t)1);

		if (begins_path(text, last)) {
			if (!rewrite_path(outer, &text, use, &out)) {
				free(out);
				return NULL;
			}
			last = ']';
			continue;
		}
		if (*text == '&' && strchr("+-*&<>=([", last))
			length = after_spaces(text + 1) - text +
				 pms_expr_name_length(after_spaces(text + 1));
		append_text(&out, "%.*s", (int)length, text);
		text += length;
		if (!pms_is_space(text[-1]))
			last = text[-1];
	}
	return out;
}
/* NOLINTEND(misc-no-recursion) */

char *fields_resolve(struct debug_function *function, const char *text, enum field_use use,
		     char **problem)
{
	struct place place = {.function = function};
	char *expr = rewrite(&place, text, use);

	*problem = place.problem;
	return expr;
}
