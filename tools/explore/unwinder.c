#include "explore/unwinder.h"

#include <stdlib.h>

#include "arch/arch.h"
#include "attach/remote_unwind.h"
#include "rt/sort.h"
#include "segment/remote.h"
#include "tool.h"

/* Where libunwind is told that a frame_index lies. No process has such an address. */
#define INDEX_ADDRESS (1ULL << 62)

/* No part of a stub is further than this from any other. */
#define STUB_REACH 128
/* For one frame. An expression in a damaged or hostile unwind table can loop. */
#define READS_MAX 200000

struct known_site {
	UT_hash_handle hh;
	uint64_t index;

	uint64_t site;
};

/* The argument of the accessors. */
struct walk {
	struct unwinder *unwinder;
	struct space *space;
	const struct stack_copy *copy;
	struct call_stack *stack;
	struct registers registers; /* those that the cursor started from */
	/* The module of the frame that is being left. */
	const struct code_module *module;
	uint64_t bias;
	int depth;
	/* In the last step. */
	bool has_restarted;
	unsigned reads;
};

static bool is_in_thunk(const struct unwinder *unwinder, uint64_t address)
{
	return unwinder->thunks &&
	       pms_within(address, unwinder->thunks, (uint64_t)PMS_SITES * PMS_THUNK_SIZE);
}

/* A measured function returns into a thunk, which leaves the stack as it was. So where the stack
 * has an address in a thunk, the walk can read that thunk's call site instead. */
static uint64_t without_thunk(struct walk *walk, uint64_t word)
{
	struct unwinder *unwinder = walk->unwinder;
	struct known_site model = {.index = (word - unwinder->thunks) / PMS_THUNK_SIZE}, *known;

	if (!is_in_thunk(unwinder, word) || word % PMS_THUNK_SIZE != PMS_ARCH_THUNK_RETURN)
		return word;
	walk->stack->is_in_hooked_call = true;
	known = TABLE_GET(unwinder->known_sites, model, index);
	if (!known->site)
		space_peek(walk->space, unwinder->sites + model.index * sizeof(word), &known->site,
			   sizeof(word));
	return known->site ? known->site : word;
}

/* A return address as it would be without a signature, and without a thunk. */
static uint64_t see_through(struct walk *walk, uint64_t word)
{
	uint64_t plain = pms_arch_plain_address(word);

	return without_thunk(walk,
			     plain != word && space_mapping(walk->space, plain) ? plain : word);
}

static bool read_stack(struct walk *walk, uint64_t address, uint64_t *word)
{
	uint64_t offset = address - walk->copy->registers.values[REGISTER_SP];

	if (offset >= walk->copy->size || walk->copy->size - offset < sizeof(*word))
		return false;
	memcpy(word, walk->copy->bytes + offset, sizeof(*word));
	*word = see_through(walk, *word);
	return true;
}

static struct pms_bytes index_bytes(const struct frame_index *index, uint64_t offset)
{
	size_t size = index->count * sizeof(*index->entries);

	return offset < size
		       ? (struct pms_bytes){(const uint8_t *)index->entries + offset, size - offset}
		       : (struct pms_bytes){0};
}

static int access_memory(MAYBE_UNUSED unw_addr_space_t space, unw_word_t address, unw_word_t *word,
			 int writes, void *argument)
{
	struct walk *walk = argument;
	struct pms_bytes bytes = {0};

	if (writes || ++walk->reads > READS_MAX)
		return -UNW_EINVAL;
	if (read_stack(walk, address, word))
		return 0;
	if (walk->module)
		bytes = pms_image_bytes(&walk->module->file.object.image, address - walk->bias);
	if (walk->module && address >= INDEX_ADDRESS)
		bytes = index_bytes(&walk->module->frames, address - INDEX_ADDRESS);
	if (!bytes.size)
		return -UNW_EINVAL;
	*word = 0;
	memcpy(word, bytes.data, PMS_MIN(bytes.size, sizeof(*word)));
	return 0;
}

static int access_register(MAYBE_UNUSED unw_addr_space_t space, unw_regnum_t number,
			   unw_word_t *value, int writes, void *argument)
{
	struct walk *walk = argument;

	if (writes || number < 0 || number >= REGISTER_COUNT ||
	    !(walk->registers.known >> register_place(number) & 1))
		return -UNW_EBADREG;
	*value = see_through(walk, walk->registers.values[register_place(number)]);
	return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int needs_rules, void *argument)
{
	struct walk *walk = argument;
	const struct pms_image *image = &walk->module->file.object.image;
	const struct frame_index *index = &walk->module->frames;
	const Elf64_Phdr *segment = pms_image_segment(image, PT_GNU_EH_FRAME);
	const struct eh_frame_header *header =
		segment ? PMS_IMAGE_ARRAY(image, segment->p_vaddr, struct eh_frame_header, 1)
			: NULL;
	struct unwind_table table;

	if (!header || !remote_unwind_table(header, walk->bias + segment->p_vaddr, &table))
		table = (struct unwind_table){walk->bias + index->base, INDEX_ADDRESS,
					      index->count};
	return remote_unwind_search(space, ip, table, info, needs_rules, argument);
}

static void prepare_cache(struct unwinder *unwinder, const struct space *space)
{
	if (!unwinder->cache) {
		unwinder->cache =
			remote_unwind_space((unw_accessors_t){.find_proc_info = find_procedure,
							      .access_mem = access_memory,
							      .access_reg = access_register});
		unw_set_caching_policy(unwinder->cache, UNW_CACHE_GLOBAL);
	}
	if (unwinder->serial != space->serial)
		unw_flush_cache(unwinder->cache, 0, 0);
	unwinder->serial = space->serial;
}

static void find_thunks(struct unwinder *unwinder, struct space *space)
{
	const struct mapping *mapping = space_find(space, space->library_code);
	const struct pms_object *library = mapping ? &mapping->module->file.object : NULL;
	const Elf64_Sym *symbol = library && mapping->module->is_open
					  ? pms_dynamic_find(&library->dynamic, &library->image,
							     PMS_REMOTE_SYMBOL, NULL)
					  : NULL;
	struct pms_remote remote;

	if (!symbol ||
	    space_peek(space, mapping_bias(mapping) + symbol->st_value, &remote, sizeof(remote)) !=
		    sizeof(remote) ||
	    strncmp(remote.version, PMS_REMOTE_VERSION, sizeof(remote.version)) != 0 ||
	    !remote.is_ready)
		return;
	unwinder->sites = (uintptr_t)remote.sites;
	unwinder->thunks = (uintptr_t)remote.thunks;
}

static void push(struct call_stack *stack, struct code_function *function)
{
	if (stack->count < STACK_DEPTH_MAX)
		stack->functions[stack->count++] = function;
}

/* Whether all that has been found so far could be the library's use of libc. */
static bool has_only_system_frames(const struct call_stack *stack)
{
	for (size_t i = 0; i < stack->count; i++)
		if (stack->functions[i]->module->role != MODULE_SYSTEM)
			return false;
	return true;
}

static bool is_in_stub(const struct unwinder *unwinder, uint64_t address)
{
	size_t after = pms_rank(unwinder->stubs, unwinder->stub_count, sizeof(address),
				address + STUB_REACH);

	return after && unwinder->stubs[after - 1] + STUB_REACH >= address;
}

/* Adds the functions at the address. Returns its location, or NULL if it has none. */
static struct location *add_frame(struct walk *walk, const struct mapping *mapping,
				  uint64_t address)
{
	struct code_module *module = mapping->module;
	struct space *space = walk->space;
	struct location *location;

	if (module->role == MODULE_JIT && is_in_stub(walk->unwinder, address)) {
		walk->stack->is_in_pmshim = !walk->stack->count;
		return NULL;
	}
	if (module->role == MODULE_JIT) {
		push(walk->stack, code_jit_function(space->code, module,
						    jit_name(&space->jit, space->pid, address,
							     walk->copy->time)));
		return NULL;
	}
	walk->module = module;
	walk->bias = mapping_bias(mapping);
	location = code_locate(space->code, module, address - walk->bias);
	if (module->role == MODULE_PMSHIM)
		walk->stack->is_in_pmshim =
			walk->copy->may_be_borrowed || has_only_system_frames(walk->stack);
	else
		for (size_t i = location->count; i--;)
			push(walk->stack, location->functions[i]);
	return location;
}

/* Starts the cursor afresh, inside the caller's call instruction. */
static int restart(struct walk *walk, unw_cursor_t *cursor, uint64_t link, uint64_t sp, uint64_t fp)
{
	walk->registers.known = 0;
	register_set(&walk->registers, REGISTER_IP, link - 1);
	register_set(&walk->registers, REGISTER_SP, sp);
	register_set(&walk->registers, REGISTER_FP, fp);
	walk->has_restarted = true;
	return unw_init_remote(cursor, walk->unwinder->cache, walk) < 0 ? -1 : 1;
}

static bool get_register(unw_cursor_t *cursor, int place, uint64_t *value)
{
	int number = 0;

	while (register_place(number) != place)
		number++;
	return unw_get_reg(cursor, number, value) == 0;
}

/* libunwind can follow a frame pointer too, but it then guesses the stack pointer, which breaks the
 * next frame that has a table. */
static int step_by_frame_pointer(struct walk *walk, unw_cursor_t *cursor)
{
	uint64_t fp, sp, caller_fp, link;

	if (!get_register(cursor, REGISTER_FP, &fp) || !get_register(cursor, REGISTER_SP, &sp) ||
	    fp < sp || !read_stack(walk, fp, &caller_fp) ||
	    !read_stack(walk, fp + sizeof(fp), &link))
		return -1;
	return restart(walk, cursor, link, fp + 2 * sizeof(fp), caller_fp);
}

static bool read_saved(struct walk *walk, struct pms_saved saved, uint64_t cfa, uint64_t *value)
{
	return saved.base == PMS_SAVED_FROM_CFA && read_stack(walk, cfa + saved.offset, value);
}

/* libunwind gives the frame's own address for the link register, which is known in the first only.
 */
static bool get_link(struct walk *walk, uint64_t *link)
{
	const struct registers *registers = &walk->copy->registers;
	int place = PMS_MAX(REGISTER_LINK, 0);

	*link = see_through(walk, registers->values[place]);
	return !walk->depth && registers->known >> place & 1;
}

/* On arm64, libunwind 1.x rejects the table of a function that signs its return address, and then
 * guesses. So there, it is left only the frames whose rules are unusual. */
static int step_by_rule(struct walk *walk, unw_cursor_t *cursor, const struct pms_cfa *rule)
{
	uint64_t cfa, link, fp;

	if (rule->link.base == PMS_SAVED_UNDEFINED)
		return 0;
	if (rule->reg >= REGISTER_COUNT || unw_get_reg(cursor, (int)rule->reg, &cfa) < 0)
		return -1;
	cfa += rule->offset;
	if (rule->link.base == PMS_SAVED_NOWHERE ? !get_link(walk, &link)
						 : !read_saved(walk, rule->link, cfa, &link))
		return -1;
	/* A frame pointer that is not known matters only if a later frame needs it. */
	if (rule->fp.base == PMS_SAVED_NOWHERE ? !get_register(cursor, REGISTER_FP, &fp)
					       : !read_saved(walk, rule->fp, cfa, &fp))
		fp = 0;
	return restart(walk, cursor, link, cfa, fp);
}

/* Returns 1, or 0 at the start of the thread, or less if the caller cannot be found. */
static int step(struct walk *walk, unw_cursor_t *cursor, struct location *location)
{
	int result;

	walk->has_restarted = false;
	walk->reads = 0;
	if (!location || !location->has_unwind_table)
		return step_by_frame_pointer(walk, cursor);
	if (REGISTER_LINK >= 0 && location->has_plain_rule)
		return step_by_rule(walk, cursor, &location->rule);
	result = unw_step(cursor);
	if (walk->reads <= READS_MAX)
		return result;
	location->has_unwind_table = false;
	return -1;
}

/* Where a thread starts in code that has no unwind table to say so. */
static bool is_at_start(const struct call_stack *stack)
{
	static const char *const starts[] = {"_start", "_dl_start_user", "runtime.goexit.abi0"};

	for (size_t i = 0; stack->count && i < PMS_COUNT(starts); i++)
		if (strcmp(stack->functions[stack->count - 1]->symbol, starts[i]) == 0)
			return true;
	return false;
}

void unwind_stack(struct unwinder *unwinder, struct space *space, const struct stack_copy *copy,
		  struct call_stack *stack)
{
	struct walk walk = {unwinder, space, copy, stack, .registers = copy->registers};
	unw_word_t address = copy->registers.values[REGISTER_IP];
	const struct mapping *mapping;
	unw_cursor_t cursor;
	bool can_step;

	stack->count = 0;
	stack->is_complete = stack->is_in_pmshim = stack->is_in_hooked_call = false;
	prepare_cache(unwinder, space);
	if (space->library_code && !unwinder->thunks)
		find_thunks(unwinder, space);
	can_step = unw_init_remote(&cursor, unwinder->cache, &walk) == 0;
	for (; walk.depth < STACK_DEPTH_MAX && (mapping = space_find(space, address));
	     walk.depth++) {
		struct location *location;
		int result;

		/* A thunk is left on the stack only if its process ended before it could be read.
		 */
		if (walk.depth && is_in_thunk(unwinder, address))
			return;
		location = add_frame(&walk, mapping, address);
		stack->is_complete = is_at_start(stack);
		if (!can_step || stack->is_complete || stack->is_in_pmshim ||
		    stack->count == STACK_DEPTH_MAX)
			return;
		result = step(&walk, &cursor, location);
		stack->is_complete = result == 0;
		if (result <= 0 || unw_get_reg(&cursor, UNW_REG_IP, &address) < 0)
			return;
		/* A return address may lie past the end of the function that made the call. */
		if (!walk.has_restarted && unw_is_signal_frame(&cursor) <= 0)
			address--;
		else if (!walk.has_restarted &&
			 copy->may_be_borrowed) /* libc was loading the library */
			stack->is_in_pmshim = has_only_system_frames(stack);
		if (stack->is_in_pmshim)
			return;
	}
}

void unwinder_add_stub(struct unwinder *unwinder, uint64_t address)
{
	size_t after = pms_rank(unwinder->stubs, unwinder->stub_count, sizeof(address), address);

	if (after && unwinder->stubs[after - 1] == address)
		return;
	LENGTHEN(unwinder->stubs, unwinder->stub_count, unwinder->stub_count + 1);
	memmove(unwinder->stubs + after + 1, unwinder->stubs + after,
		(unwinder->stub_count - 1 - after) * sizeof(address));
	unwinder->stubs[after] = address;
}

void unwinder_inherit(struct unwinder *child, const struct unwinder *parent)
{
	child->thunks = parent->thunks;
	child->sites = parent->sites;
	TABLE_EACH(parent->known_sites, known) {
		struct known_site model = {.index = known->index, .site = known->site};

		TABLE_GET(child->known_sites, model, index);
	}
	for (size_t i = 0; i < parent->stub_count; i++)
		unwinder_add_stub(child, parent->stubs[i]);
}

void unwinder_free(struct unwinder *unwinder)
{
	free(unwinder->stubs);
	if (unwinder->cache)
		unw_destroy_addr_space(unwinder->cache);
	FREE_TABLE(unwinder->known_sites, (void)0);
}
