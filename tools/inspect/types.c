#include "inspect/types.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "tool.h"

/* How many types one signature may be made of. Damaged DWARF can have cycles. */
#define PARTS_MAX 512

uint64_t die_number(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) == 0
		       ? value
		       : otherwise;
}

bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       dwarf_peel_type(type, type) == 0 &&
	       (!dwarf_attr(type, DW_AT_signature, &attribute) ||
		dwarf_formref_die(&attribute, type));
}

bool type_is_reference(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_reference_type ||
	       dwarf_tag(type) == DW_TAG_rvalue_reference_type;
}

bool type_is_pointer(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_pointer_type || type_is_reference(type);
}

bool type_is_structure(Dwarf_Die *type)
{
	return dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type ||
	       dwarf_tag(type) == DW_TAG_union_type;
}

bool type_is_float(Dwarf_Die *type)
{
	uint64_t encoding = die_number(type, DW_AT_encoding, 0);

	return encoding == DW_ATE_float || encoding == DW_ATE_complex_float ||
	       encoding == DW_ATE_decimal_float;
}

bool type_is_integer(Dwarf_Die *type)
{
	return (dwarf_tag(type) == DW_TAG_enumeration_type ||
		(dwarf_tag(type) == DW_TAG_base_type && !type_is_float(type))) &&
	       __builtin_popcount(dwarf_bytesize(type)) == 1 && dwarf_bytesize(type) <= 8;
}

bool die_is_named(Dwarf_Die *die, const char *text, size_t length)
{
	const char *name = dwarf_diename(die);

	return name && strlen(name) == length && strncmp(name, text, length) == 0;
}

bool type_is_signed(Dwarf_Die *type)
{
	Dwarf_Die base;
	uint64_t encoding =
		die_number(type_of(type, &base) ? &base : type, DW_AT_encoding, DW_ATE_signed);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
}

struct writer {
	FILE *out;
	unsigned parts;
};

static bool next_type(Dwarf_Die *die, Dwarf_Die *type)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
	       (!dwarf_attr(type, DW_AT_signature, &attribute) ||
		dwarf_formref_die(&attribute, type));
}

/* NOLINTBEGIN(misc-no-recursion): PARTS_MAX bounds it. */
static void write_function(struct writer *writer, Dwarf_Die *function);

/* Compilers spell the names of base types differently, and an unnamed structure has its typedef's.
 */
static void write_innermost(struct writer *writer, Dwarf_Die *type, const char *alias)
{
	const char *name = dwarf_diename(type);

	if (dwarf_tag(type) == DW_TAG_subroutine_type)
		write_function(writer, type);
	else if (dwarf_tag(type) == DW_TAG_base_type)
		fprintf(writer->out, "%lu:%d:%d", die_number(type, DW_AT_encoding, 0),
			dwarf_bytesize(type), name && strstr(name, "long long"));
	else
		fputs(name ? name : alias, writer->out);
}

/* The qualifiers of a parameter itself are no part of a signature. */
static void write_type_of(struct writer *writer, Dwarf_Die *die)
{
	bool is_outermost = true, is_const = false;
	const char *alias = "?";
	Dwarf_Die type = *die;

	while (++writer->parts < PARTS_MAX && next_type(&type, &type)) {
		int tag = dwarf_tag(&type);

		if (tag == DW_TAG_typedef && dwarf_diename(&type))
			alias = dwarf_diename(&type);
		is_const |= tag == DW_TAG_const_type && !is_outermost;
		if (tag == DW_TAG_typedef || tag == DW_TAG_const_type ||
		    tag == DW_TAG_volatile_type || tag == DW_TAG_restrict_type ||
		    tag == DW_TAG_atomic_type)
			continue;
		fputs(is_const ? "const " : "", writer->out);
		if (!type_is_pointer(&type) && tag != DW_TAG_array_type) {
			write_innermost(writer, &type, alias);
			return;
		}
		fputc(tag == DW_TAG_array_type	 ? '['
		      : type_is_reference(&type) ? '&'
						 : '*',
		      writer->out);
		is_outermost = is_const = false;
	}
	fputs(is_const ? "const void" : "void", writer->out);
}

static void write_function(struct writer *writer, Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	Dwarf_Die abstract, die;

	/* An instance of a function that is also inlined may list only some of the parameters. */
	if (dwarf_formref_die(dwarf_attr(function, DW_AT_abstract_origin, &attribute), &abstract))
		function = &abstract;
	write_type_of(writer, function);
	fputc('(', writer->out);
	for (int more = dwarf_child(function, &die); more == 0 && writer->parts < PARTS_MAX;
	     more = dwarf_siblingof(&die, &die)) {
		if (dwarf_tag(&die) == DW_TAG_unspecified_parameters)
			fputs("...", writer->out);
		if (dwarf_tag(&die) != DW_TAG_formal_parameter)
			continue;
		fputs(dwarf_hasattr_integrate(&die, DW_AT_artificial) ? "this " : "", writer->out);
		write_type_of(writer, &die);
		fputc(',', writer->out);
	}
	fputc(')', writer->out);
}
/* NOLINTEND(misc-no-recursion) */

char *type_signature(Dwarf_Die *function)
{
	char *text = NULL;
	size_t length;
	struct writer writer = {.out = checked(open_memstream(&text, &length))};

	write_function(&writer, function);
	fclose(writer.out);
	return checked(text);
}

char *type_signature_of_typedef(Dwarf_Die *definition)
{
	Dwarf_Die type;

	if (!type_of(definition, &type) || (type_is_pointer(&type) && !type_of(&type, &type)) ||
	    dwarf_tag(&type) != DW_TAG_subroutine_type)
		return NULL;
	return type_signature(&type);
}
