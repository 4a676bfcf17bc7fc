#include "attach/remote_unwind.h"

#include "tool.h"

/* The version, and the encodings of the header's three parts, as every linker writes them. */
#define USUAL_FORMAT 0x3b031b01

/* libunwind exports this for those who find the tables themselves, but has no header for it. */
#define search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
int search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
			unw_proc_info_t *info, int needs_rules, void *data);

static void release_nothing(MAYBE_UNUSED unw_addr_space_t space, MAYBE_UNUSED unw_proc_info_t *info,
			    MAYBE_UNUSED void *data)
{
}

static int find_no_generated_code(MAYBE_UNUSED unw_addr_space_t space,
				  MAYBE_UNUSED unw_word_t *list, MAYBE_UNUSED void *data)
{
	return -UNW_ENOINFO;
}

unw_addr_space_t remote_unwind_space(unw_accessors_t accessors)
{
	accessors.put_unwind_info = release_nothing;
	accessors.get_dyn_info_list_addr = find_no_generated_code;
	return checked(unw_create_addr_space(&accessors, 0));
}

bool remote_unwind_table(const struct eh_frame_header *header, uint64_t address,
			 struct unwind_table *table)
{
	if (header->format != USUAL_FORMAT)
		return false;
	*table = (struct unwind_table){address, address + sizeof(*header), header->count};
	return true;
}

int remote_unwind_search(unw_addr_space_t space, unw_word_t ip, struct unwind_table table,
			 unw_proc_info_t *info, int needs_rules, void *data)
{
	/* The length is in words, and an entry is one word. */
	unw_dyn_info_t description = {.start_ip = ip,
				      .end_ip = ip + 1,
				      .format = UNW_INFO_FORMAT_REMOTE_TABLE,
				      .u.rti = {.segbase = table.base,
						.table_len = table.count,
						.table_data = table.entries}};

	return search_unwind_table(space, ip, &description, info, needs_rules, data);
}
