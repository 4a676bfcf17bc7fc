#include "inspect/parameters.h"

#include <dwarf.h>

#include "arch/arch.h"
#include "inspect/types.h"

#define FLOAT_REGISTERS 8

/* The argument register that debug information puts the parameter in at entry, or -1. */
static int stated_argument(const struct debug_function *function, Dwarf_Die *parameter)
{
	static const uint8_t registers[] = {PMS_ARCH_DWARF_ARGUMENTS};
	Dwarf_Attribute attribute;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation_addr(dwarf_attr(parameter, DW_AT_location, &attribute),
				   function->address, &operations, &count, 1) == 1 &&
	    count == 1)
		for (int i = 0; i < (int)PMS_COUNT(registers); i++)
			if (operations->atom == DW_OP_reg0 + registers[i])
				return i;
	return -1;
}

/* Infers a parameter's place by counting arguments as the ABI assigns them. DWARF for
 * unoptimised code gives only the stack slot that the prologue stores it in. */
struct count {
	int next, floats;
	bool is_sure;
	bool stack_has_floats;
};

static struct count start_count(struct debug_function *function)
{
	Dwarf_Die result;

	return (struct count){
		.is_sure = !function->is_clone &&
			   die_number(&function->die, DW_AT_calling_convention, DW_CC_normal) ==
				   DW_CC_normal &&
			   !(type_of(&function->die, &result) && type_is_structure(&result))};
}

/* A single location for the whole function may be valid only after the prologue. */
static bool has_one_location(Dwarf_Die *parameter)
{
	Dwarf_Attribute attribute;

	return dwarf_whatform(dwarf_attr(parameter, DW_AT_location, &attribute)) == DW_FORM_exprloc;
}

static int argument_of(struct debug_function *function, Dwarf_Die *parameter, struct count *count)
{
	int stated = stated_argument(function, parameter);
	Dwarf_Die type;
	bool typed = type_of(parameter, &type), is_doubtful;
	bool is_external = dwarf_hasattr_integrate(&function->die, DW_AT_external);

	if (typed && type_is_float(&type)) {
		count->stack_has_floats |= ++count->floats > FLOAT_REGISTERS ||
					   dwarf_bytesize(&type) > (int)sizeof(double);
		return -1;
	}
	is_doubtful = stated != count->next && count->is_sure && is_external &&
		      has_one_location(parameter);
	/* A static function may lose an unused parameter without being renamed as a clone. */
	count->is_sure &= typed && (type_is_pointer(&type) || type_is_integer(&type)) &&
			  (stated < 0 || stated == count->next) &&
			  (is_external || dwarf_hasattr(parameter, DW_AT_location));
	count->next++;
	if (stated >= 0)
		return is_doubtful ? -1 : stated;
	if (count->next >
	    (count->stack_has_floats ? PMS_ARCH_ARGUMENT_REGISTERS : PMS_ARGUMENTS_MAX))
		return -1;
	return count->is_sure ? count->next - 1 : -1;
}

bool parameter_find(struct debug_function *function, const char *name, size_t length,
		    struct parameter *found)
{
	struct count count = start_count(function);
	uint64_t wanted = 0;

	if (pms_starts_with_nocase(name, "arg") &&
	    pms_parse_number(name + strlen("arg"), 10, &wanted) != name + length)
		wanted = 0;
	for (int more = dwarf_child(&function->die, &found->die); more == 0;
	     more = dwarf_siblingof(&found->die, &found->die)) {
		if (dwarf_tag(&found->die) != DW_TAG_formal_parameter)
			continue;
		found->argument = argument_of(function, &found->die, &count);
		if (wanted ? found->argument + 1UL == wanted
			   : die_is_named(&found->die, name, length))
			return true;
	}
	return false;
}
