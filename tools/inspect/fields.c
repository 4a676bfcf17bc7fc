#include "inspect/fields.h"

#include <dwarf.h>
#include <stdlib.h>

#include "arch/arch.h"
#include "tool.h"

#define NESTING_MAX 32
#define ARGUMENTS 6

/* How far a path of fields has been resolved: to a value of `type`, which is `expr` itself or, if
 * it is in memory, lies at `expr` + `offset`. */
struct place {
	struct field_request *request;
	struct pms_expr expr;
	Dwarf_Die type;
	bool in_memory;
	int64_t offset;
	const char *at; /* the rest of the path */
	char *problem;
};

static bool fail(struct place *place, char *problem)
{
	place->problem = problem;
	return false;
}

/* The part of the path that has been followed. */
#define SO_FAR(place) (int)((place)->at - (place)->request->path), (place)->request->path

static uint64_t number_of(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0
		       ? value
		       : otherwise;
}

/* The DIE's type, without typedefs and qualifiers. False for void. */
static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0 &&
	       (!dwarf_attr(type, DW_AT_signature, &attribute) ||
		dwarf_formref_die(&attribute, type));
}

static bool is_reference(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_reference_type ||
	       dwarf_tag(type) == DW_TAG_rvalue_reference_type;
}

static bool is_pointer(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_pointer_type || is_reference(type);
}

static bool is_structure(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type ||
	       dwarf_tag(type) == DW_TAG_union_type;
}

static bool is_float(Dwarf_Die *type)
{
	uint64_t encoding = number_of(type, DW_AT_encoding, 0);

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
	       encoding == DW_ATE_decimal_float;
}

static bool is_integer(Dwarf_Die *type)
{
	return (dwarf_tag(type) == DW_TAG_enumeration_type ||
		(dwarf_tag(type) == DW_TAG_base_type && !is_float(type))) &&
	       __builtin_popcount(dwarf_bytesize(type)) == 1 && dwarf_bytesize(type) <= 8;
}

static bool is_named(Dwarf_Die *die, const char *text, size_t length)
{
	const char *name = dwarf_diename(die);

	return name && strlen(name) == length && strncmp(name, text, length) == 0;
}

/* Finding the register that holds a parameter. */

/* The argument register that debug information puts the parameter in at entry, or -1. */
static int stated_argument(const struct field_request *request, Dwarf_Die *parameter)
{
	static const uint8_t registers[ARGUMENTS] = {PMS_ARCH_DWARF_ARGUMENTS};
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation_addr(dwarf_attr(parameter, DW_AT_location, &attribute),
				   request->address, &operations, &count, 1) == 1 &&
	    count == 1)
		for (int i = 0; i < ARGUMENTS; i++)
			if (operations->atom == DW_OP_reg0 + registers[i])
				return i;
	return -1;
}

/* Infers a parameter's register by counting arguments as the ABI assigns them. DWARF for
 * unoptimised code gives only the stack slot that the prologue stores it in. */
struct count {
	int next;
	bool is_sure;
};

static struct count start_count(struct field_request *request)
{
	Dwarf_Die *function = &request->function, result;

	return (struct count){0, !request->is_clone &&
					 number_of(function, DW_AT_calling_convention,
						   DW_CC_normal) == DW_CC_normal &&
					 !(type_of(function, &result) && is_structure(&result))};
}

/* A single location for the whole function may be valid only after the prologue. */
static bool has_one_location(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;

	return dwarf_whatform(dwarf_attr(parameter, DW_AT_location, &attribute)) == DW_FORM_exprloc;
}

static int argument_of(struct field_request *request, Dwarf_Die *parameter, struct count *count)
{
	int stated = stated_argument(request, parameter);
	Dwarf_Die type;
	bool typed = type_of(parameter, &type), is_doubtful;
	bool is_external = dwarf_hasattr_integrate(&request->function, DW_AT_external);

	if (typed && is_float(&type))
		return -1;
	is_doubtful = stated != count->next && count->is_sure && is_external &&
		      has_one_location(parameter);
	/* A static function may lose an unused parameter without being renamed as a clone. */
	count->is_sure &= typed && (is_pointer(&type) || is_integer(&type)) &&
			  (stated < 0 || stated == count->next) &&
			  (is_external || dwarf_hasattr(parameter, DW_AT_location));
	count->next++;
	if (stated >= 0)
		return is_doubtful ? -1 : stated;
	return count->is_sure && count->next <= ARGUMENTS ? count->next - 1 : -1;
}

static bool start_at_parameter(struct place *place)
{
	struct field_request *request = place->request;
	struct count count = start_count(request);
	const char *word = place->at;
	size_t length = pms_word_length(word);
	int wanted = length == 4 && pms_starts_with_nocase(word, "arg") ? word[3] - '1' : -1;
	Dwarf_Die die;

	place->at += length;
	for (int more = dwarf_child(&request->function, &die); more == 0;
	     more = dwarf_siblingof(&die, &die)) {
		int argument;

		if (dwarf_tag(&die) != DW_TAG_formal_parameter)
			continue;
		argument = argument_of(request, &die, &count);
		if (wanted >= 0 && wanted < ARGUMENTS ? argument != wanted
						      : !is_named(&die, word, length))
			continue;
		place->expr.argument = argument;
		return (argument >= 0 && type_of(&die, &place->type)) ||
		       fail(place,
			    format_text(
				    "%.*s is not known to be in one of the first six integer registers; use another parameter",
				    SO_FAR(place)));
	}
	return fail(place,
		    format_text("it has no parameter %.*s in a register; check its declaration",
				SO_FAR(place)));
}

/* Following the path, one ->, . or [] at a time. */

static bool load(struct place *place)
{
	if (!place->in_memory)
		return true;
	if (place->expr.loads == PMS_LOADS_MAX)
		return fail(
			place,
			format_text(
				"it takes more than 4 loads; hook a function that is nearer to the value"));
	if (place->offset != (int32_t)place->offset)
		return fail(place, format_text("an offset is over 2 GiB; use a smaller index"));
	place->expr.offsets[place->expr.loads++] = (int32_t)place->offset;
	place->in_memory = false;
	place->offset = 0;
	return true;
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

	if (!is_array && !is_pointer(&place->type))
		return fail(
			place,
			format_text(
				"%.*s is neither a pointer nor a plain array; check its type, and write . for a structure's member",
				SO_FAR(place)));
	if (!is_array && !load(place))
		return false;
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

	if (depth == NESTING_MAX || !debug_complete_type(place->request->info, type))
		return false;
	/* Direct members come first, because they hide inherited ones. */
	for (int nested = 0; nested < 2; nested++) {
		for (int more = dwarf_child(type, &die); more == 0;
		     more = dwarf_siblingof(&die, &die)) {
			bool is_member = dwarf_tag(&die) == DW_TAG_member;

			if ((!is_member && dwarf_tag(&die) != DW_TAG_inheritance) ||
			    dwarf_hasattr(&die, DW_AT_declaration) ||
			    (dwarf_hasattr(&die, DW_AT_data_member_location) &&
			     number_of(&die, DW_AT_data_member_location, UINT64_MAX) > INT32_MAX))
				continue;
			if (!nested && is_member && is_named(&die, place->at, length))
				*member = die;
			else if (!nested || dwarf_diename(&die) || !type_of(&die, &inner) ||
				 !find_member(place, &inner, length, depth + 1, member))
				continue;
			place->offset += (int64_t)number_of(&die, DW_AT_data_member_location, 0);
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

	if (!place->in_memory || !is_structure(&place->type))
		return fail(
			place,
			format_text(
				"%.*s is no structure in memory; check its type, and write -> after a pointer",
				SO_FAR(place)));
	if (!debug_complete_type(place->request->info, &place->type))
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

static bool step_to_element(struct place *place)
{
	const char *end;
	Dwarf_Word size;
	uint64_t index;

	end = pms_parse_integer(place->at + 1, &index);
	if (!end || *end != ']' || index > INT32_MAX)
		return fail(place,
			    format_text("an index must be a plain number; write it as in argv[0]"));
	if (!dereference(place))
		return false;
	if (!debug_complete_type(place->request->info, &place->type) ||
	    dwarf_aggregate_size(&place->type, &size) != 0 || size > INT32_MAX)
		return fail(
			place,
			format_text(
				"the elements of %.*s have no known size; write the loads, as in [arg1+8]",
				SO_FAR(place)));
	place->offset += (int64_t)(index * size);
	place->at = end + 1;
	return true;
}

static bool follow_path(struct place *place)
{
	bool going = start_at_parameter(place);

	while (going) {
		skip_spaces(place);
		if (is_reference(&place->type))
			going = dereference(place);
		else if (!*place->at)
			return true;
		else if (*place->at == '.')
			going = step_to_member(place, 1);
		else if (pms_starts_with(place->at, "->"))
			going = dereference(place) && step_to_member(place, 2);
		else if (*place->at == '[')
			going = step_to_element(place);
		else
			going = fail(
				place,
				format_text(
					"'%s' is not understood; join fields by ->, . and [INDEX]",
					place->at));
	}
	return false;
}

/* Turning the final place into an expression. */

static bool is_signed(Dwarf_Die *type)
{
	Dwarf_Die base;
	uint64_t encoding =
		number_of(type_of(type, &base) ? &base : type, DW_AT_encoding, DW_ATE_signed);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

static bool take_value(struct place *place)
{
	enum field_use use = place->request->use;
	Dwarf_Die *type = &place->type, element;

	if (use == FIELD_NAME && place->in_memory && dwarf_tag(type) == DW_TAG_array_type &&
	    type_of(type, &element) && dwarf_bytesize(&element) == 1 &&
	    place->offset <= INT32_MAX) {
		place->expr.addend = (int32_t)place->offset;
		return true;
	}
	if (is_pointer(type) ||
	    (is_integer(type) && (use == FIELD_INTEGER || dwarf_bytesize(type) == 8)))
		return load(place);
	return fail(place, format_text("%.*s is not %s; go on to a member that is", SO_FAR(place),
				       use == FIELD_NAME     ? "a string"
				       : use == FIELD_CALLEE ? "a pointer"
							     : "an integer"));
}

static char *spell(struct place *place)
{
	const struct field_request *request = place->request;
	const struct pms_expr *expr = &place->expr;
	char buffer[160];
	struct pms_text text = PMS_TEXT(buffer);

	pms_text_add(&text, "%.*sarg%d", expr->loads, "[[[[", expr->argument + 1);
	for (unsigned i = 0; i < expr->loads; i++)
		pms_text_add(&text, "+0x%x]", expr->offsets[i]);
	if (expr->addend)
		pms_text_add(&text, "+0x%x", expr->addend);
	if (request->type)
		pms_text_add(&text, ":%s", request->type);
	else if (request->use == FIELD_INTEGER && is_pointer(&place->type))
		pms_text_add(&text, ":u64");
	else if (request->use == FIELD_INTEGER)
		pms_text_add(&text, ":%c%d", is_signed(&place->type) ? 'i' : 'u',
			     8 * dwarf_bytesize(&place->type));
	return format_text("%s", buffer);
}

char *fields_resolve(struct field_request *request, char **problem)
{
	struct place place = {.request = request, .at = request->path};
	char *expr = follow_path(&place) && take_value(&place) ? spell(&place) : NULL;

	*problem = place.problem;
	return expr;
}
