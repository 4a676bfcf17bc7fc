#include <string.h>

#include "catalog/catalog.h"
#include "tool.h"

char *footnotes_add(struct footnotes *notes, const char *verdict, const char *reason)
{
	unsigned index = 0;

	while (reason && index < notes->count && strcmp(notes->reasons[index], reason) != 0)
		index++;
	if (!reason || index == PMS_COUNT(notes->reasons))
		return format_text("%s", verdict);
	notes->reasons[index] = reason;
	notes->count = PMS_MAX(notes->count, index + 1);
	return format_text("%s [%u]", verdict, index + 1);
}

void footnotes_print(const struct footnotes *notes)
{
	if (notes->count)
		print_line("%s", "");
	for (unsigned i = 0; i < notes->count; i++)
		print_line("[%u] %s", i + 1, notes->reasons[i]);
}
