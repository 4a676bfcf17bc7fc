#include "attach/frames.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arch/arch.h"
#include "attach/remote_unwind.h"
#include "tool.h"

#define PAGE 4096
#define CACHED_PAGES 64
#define SCAN_MAX PMS_MIB
/* Bounds the time that damaged or hostile unwind tables can take. */
#define READS_MAX 1000000

/*
 * libunwind's own accessors for ptrace make a system call for each word, and read the tables from
 * files, which may have been replaced or be in a container.
 */
struct walk {
	const struct target *target;
	const cpu_registers *registers;
	unsigned reads;
	bool lacks_tables;
	uint64_t addresses[CACHED_PAGES];
	uint8_t pages[CACHED_PAGES][PAGE];
};

/* A return address as it would be without the library's thunks, and without a signature. */
static uint64_t see_through(const struct target *target, uint64_t word)
{
	uint64_t plain = pms_arch_plain_address(word), site;

	if (plain != word && target_module_at(target, plain))
		word = plain;
	if (target->thunks &&
	    pms_within(word, target->thunks, (uint64_t)PMS_SITES * PMS_THUNK_SIZE) &&
	    target_read(target,
			target->sites + (word - target->thunks) / PMS_THUNK_SIZE * sizeof(site),
			&site, sizeof(site)))
		return site;
	return word;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writes,
			 void *data)
{
	struct walk *walk = data;
	uint64_t page = pms_round_down(address, PAGE);
	size_t slot = page / PAGE % CACHED_PAGES;

	(void)space;
	if (writes || !page || ++walk->reads > READS_MAX)
		return -UNW_EINVAL;
	if (address - page > PAGE - sizeof(*value))
		return target_read(walk->target, address, value, sizeof(*value)) ? 0 : -UNW_EINVAL;
	if (walk->addresses[slot] != page) {
		walk->addresses[slot] =
			target_read(walk->target, page, walk->pages[slot], PAGE) ? page : 0;
		if (!walk->addresses[slot])
			return -UNW_EINVAL;
	}
	memcpy(value, &walk->pages[slot][address - page], sizeof(*value));
	*value = see_through(walk->target, *value);
	return 0;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
			   int writes, void *data)
{
	const struct walk *walk = data;

	(void)space;
	if (writes || !cpu_register(walk->registers, number, value))
		return -UNW_EBADREG;
	if (number != UNW_REG_IP)
		*value = see_through(walk->target, *value);
	return 0;
}

static int find_function(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			 int need_unwind_info, void *data)
{
	struct walk *walk = data;
	const struct target_module *module = target_module_at(walk->target, ip);
	struct eh_frame_header header;
	struct unwind_table table;
	int result = -UNW_ENOINFO;

	if (module && module->unwind_table &&
	    target_read(walk->target, module->unwind_table, &header, sizeof(header)) &&
	    remote_unwind_table(&header, module->unwind_table, &table))
		result = remote_unwind_search(space, ip, table, info, need_unwind_info, data);
	walk->lacks_tables |= result < 0;
	return result;
}

static void step_through(unw_cursor_t *cursor, struct walk *walk, struct frames *frames)
{
	while (frames->count < FRAMES_MAX) {
		bool leaves_handler =
			frames->items[frames->count - 1].pc == walk->target->sigreturn;
		struct frame *frame = &frames->items[frames->count];
		int result = unw_step(cursor);

		frames->is_complete = result == 0 && !walk->lacks_tables;
		if (result <= 0 || walk->lacks_tables ||
		    unw_get_reg(cursor, UNW_REG_IP, &frame->pc) < 0 ||
		    unw_get_reg(cursor, UNW_REG_SP, &frame->sp) < 0)
			return;
		frame->is_interrupted = leaves_handler;
		frames->count++;
	}
}

void frames_unwind(const struct target *target, const cpu_registers *registers,
		   struct frames *frames)
{
	unw_addr_space_t space =
		remote_unwind_space((unw_accessors_t){.find_proc_info = find_function,
						      .access_mem = access_memory,
						      .access_reg = access_register});
	struct walk *walk = checked(malloc(sizeof(*walk)));
	unw_cursor_t cursor;

	memset(walk, 0, offsetof(struct walk, pages));
	walk->target = target;
	walk->registers = registers;
	frames->items[0] = (struct frame){cpu_pc(registers), cpu_sp(registers), false};
	frames->count = 1;
	frames->is_complete = false;
	/* The rule of a thunk is beyond libunwind 1.x. */
	if (see_through(target, cpu_pc(registers)) == cpu_pc(registers) &&
	    unw_init_remote(&cursor, space, walk) == 0)
		step_through(&cursor, walk, frames);
	unw_destroy_addr_space(space);
	free(walk);
}

struct scan frames_scan(const struct target *target, const cpu_registers *registers,
			bool (*matches)(uint64_t address, void *data), void *data)
{
	static uint64_t words[SCAN_MAX / sizeof(uint64_t)];
	uint64_t low = pms_round_down(cpu_sp(registers) - CPU_RED_ZONE, sizeof(*words)), word;
	const struct proc_mapping *stack = target_mapping_at(target, cpu_sp(registers));
	size_t size = stack ? PMS_MIN(stack->high - low, SCAN_MAX) : SCAN_MAX;
	ssize_t length = pread(target->memory, words, size, (off_t)low);
	struct scan scan = {.may_be_more = length <= 0 || (size_t)length == SCAN_MAX};

	for (int number = 0; cpu_register(registers, number, &word); number++)
		scan.found |= matches(see_through(target, word), data);
	for (ssize_t i = 0; i < length / (ssize_t)sizeof(*words); i++) {
		scan.found |= matches(see_through(target, words[i]), data);
		/* A handler may be on a stack of its own. */
		scan.may_be_more |= words[i] == target->sigreturn;
	}
	return scan;
}
