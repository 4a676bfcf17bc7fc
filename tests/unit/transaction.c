/*
 * Patch transactions, on made-up modules in real pages. The test is linked with --wrap, so that it
 * can make any call of pms_sys_protect() or pms_sys_map() fail.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"
#include "patch/set.h"
#include "rt/sys.h"
#include "segment/process.h"

enum page { TEXT, MORE_TEXT, RELRO, DATA, PAGES };
enum { PATCHES = 5, RANGES = 3, IN_RELRO = 3, IN_DATA = 4 };

struct module {
	Elf64_Phdr segments[4];
	struct pms_image image;
	uint8_t *memory, *pristine;
	struct pms_patch patches[PATCHES];
};

static struct pms_pool scratch;
static uint64_t failing_protects; /* bit n makes the nth call from now fail, counting from 0 */
static bool maps_fail;
static int protect_calls, warnings;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_pms_sys_protect(uintptr_t start, size_t size, int protection);
void *__real_pms_sys_map(size_t size);

int __wrap_pms_sys_protect(uintptr_t start, size_t size, int protection)
{
	bool fails = failing_protects & 1;

	CHECK(!(protection & PROT_WRITE && protection & PROT_EXEC), "writable code");
	failing_protects >>= 1;
	protect_calls++;
	return fails ? -EACCES : __real_pms_sys_protect(start, size, protection);
}

void *__wrap_pms_sys_map(size_t size)
{
	return maps_fail ? NULL : __real_pms_sys_map(size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* What the rest of the library would supply. */
char pms_arch_trial_page[2];

void pms_warn(const char *format, ...)
{
	(void)format;
	warnings++;
}

void pms_arch_code_written(uintptr_t start, size_t size)
{
	__builtin___clear_cache((char *)start, (char *)start + size);
}

int pms_arch_code_protection(const uint8_t *properties, size_t size)
{
	(void)properties;
	(void)size;
	return 0;
}

static uint8_t *page_of(const struct module *module, enum page page)
{
	return module->memory + page * pms_page_size;
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, enum page first, size_t pages)
{
	return (Elf64_Phdr){.p_type = type,
			    .p_flags = flags,
			    .p_vaddr = first * pms_page_size,
			    .p_filesz = pages * pms_page_size,
			    .p_memsz = pages * pms_page_size};
}

static struct pms_edit edit_at(const uint8_t *at, uint8_t size)
{
	return (struct pms_edit){
		(uintptr_t)at, size, {0xf1, 0xf2, 0xf3, 0xf4, 0xf5, 0xf6, 0xf7, 0xf8}};
}

static void load(struct module *module)
{
	static const struct {
		enum page page;
		unsigned offset, size;
	} places[PATCHES] = {
		{TEXT, 16, 5}, {TEXT, 21, 4}, {MORE_TEXT, 0, 8}, {RELRO, 8, 8}, {DATA, 64, 8}};
	size_t size = PAGES * pms_page_size;
	uint8_t *memory = pms_sys_map(2 * size);

	if (!memory)
		abort();
	*module = (struct module){
		.segments = {segment(PT_LOAD, PF_R | PF_X, TEXT, 1),
			     segment(PT_LOAD, PF_R | PF_X, MORE_TEXT, 1),
			     segment(PT_LOAD, PF_R | PF_W, RELRO, 2),
			     segment(PT_GNU_RELRO, PF_R, RELRO, 1)},
		.image = {module->segments, PMS_COUNT(module->segments), (uintptr_t)memory, NULL,
			  0},
		.memory = memory,
		.pristine = memory + size,
	};
	for (size_t i = 0; i < size; i++)
		memory[i] = module->pristine[i] = i % 199;
	mprotect(page_of(module, TEXT), 2 * pms_page_size, PROT_READ | PROT_EXEC);
	mprotect(page_of(module, RELRO), pms_page_size, PROT_READ);
	for (size_t i = 0; i < PATCHES; i++) {
		struct pms_edit edit =
			edit_at(page_of(module, places[i].page) + places[i].offset, places[i].size);

		pms_patch_init(&module->patches[i],
			       i < IN_RELRO ? PMS_PATCH_CODE : PMS_PATCH_GOT_ENTRY, &edit);
	}
}

/* Whether the kernel shows the page with permissions such as "r-x". */
static bool page_is(const uint8_t *page, const char *permissions)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	bool matches = false;
	char line[PMS_PATH_MAX], *rest;

	while (maps && fgets(line, sizeof(line), maps)) {
		uintptr_t low = strtoul(line, &rest, 16), high = strtoul(rest + 1, &rest, 16);

		if (pms_within((uintptr_t)page, low, high - low))
			matches = strncmp(rest + 1, permissions, 3) == 0;
	}
	if (maps)
		fclose(maps);
	return matches;
}

static bool is_protected(const struct module *module)
{
	return page_is(page_of(module, TEXT), "r-x") &&
	       page_is(page_of(module, MORE_TEXT), "r-x") &&
	       page_is(page_of(module, RELRO), "r--") && page_is(page_of(module, DATA), "rw-");
}

/* Whether memory is the pristine copy with exactly the applied patches laid over it. */
static bool states_tell_the_truth(const struct module *module)
{
	size_t size = PAGES * pms_page_size;
	uint8_t *expected = malloc(size);
	bool same;

	if (!expected)
		abort();
	memcpy(expected, module->pristine, size);
	for (const struct pms_patch *patch = module->patches; patch < module->patches + PATCHES;
	     patch++)
		if (patch->state == PMS_PATCH_APPLIED)
			memcpy(expected + (patch->at - module->image.base), edit_at(NULL, 0).bytes,
			       patch->size);
	same = memcmp(expected, module->memory, size) == 0;
	free(expected);
	return same;
}

static bool is_wholly(const struct module *module, enum pms_patch_state state)
{
	for (size_t i = 0; i < PATCHES; i++)
		if (module->patches[i].state != state)
			return false;
	return states_tell_the_truth(module) && is_protected(module);
}

static void add_all(struct pms_transaction *transaction, struct module *module)
{
	for (size_t i = 0; i < PATCHES; i++)
		pms_transaction_add(transaction, &module->image, &module->patches[i]);
}

static int bring(struct module *module, enum pms_patch_state goal, uint64_t failures)
{
	struct pms_transaction transaction;
	int result;

	protect_calls = warnings = 0;
	failing_protects = failures;
	pms_transaction_begin(&transaction, goal, &scratch);
	add_all(&transaction, module);
	result = pms_transaction_commit(&transaction);
	failing_protects = 0;
	pms_pool_release(&scratch);
	return result;
}

static void test_apply_and_revert(void)
{
	struct module module;

	load(&module);
	for (int round = 0; round < 3; round++) {
		CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == 0 &&
			      is_wholly(&module, PMS_PATCH_APPLIED),
		      "round %d", round);
		CHECK(protect_calls == 2 * RANGES, "%d calls of mprotect", protect_calls);
		CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == 0 && protect_calls == 0,
		      "applied twice");
		CHECK(bring(&module, PMS_PATCH_REVERTED, 0) == 0 &&
			      is_wholly(&module, PMS_PATCH_REVERTED),
		      "round %d", round);
	}
}

/* The first RANGES calls come before the patches are written, and the rest after. */
static void test_each_failure_rolls_back(enum pms_patch_state from, enum pms_patch_state to)
{
	for (int call = 0; call < 2 * RANGES; call++) {
		struct module module;

		load(&module);
		CHECK(bring(&module, from, 0) == 0, "setting up");
		CHECK(bring(&module, to, 1 << call) == -EACCES && !warnings, "call %d", call);
		CHECK(is_wholly(&module, from), "after call %d failed", call);
		CHECK(bring(&module, to, 0) == 0 && is_wholly(&module, to), "retry of call %d",
		      call);
	}
}

/* With any mix of failures, a commit succeeds, changes nothing, or warns that it could not. */
static void test_failures_during_roll_back(void)
{
	int unrecoverable = 0;

	for (uint64_t failures = 0; failures < 1 << 3 * RANGES; failures++) {
		struct module module;
		int result;

		load(&module);
		result = bring(&module, PMS_PATCH_APPLIED, failures << RANGES);
		CHECK(warnings == (result == -ENOTRECOVERABLE), "failures %#lx", failures);
		if (result == -ENOTRECOVERABLE)
			CHECK(states_tell_the_truth(&module), "failures %#lx", failures);
		else
			CHECK(is_wholly(&module, result ? PMS_PATCH_REVERTED : PMS_PATCH_APPLIED),
			      "failures %#lx", failures);
		unrecoverable += result == -ENOTRECOVERABLE;
		pms_sys_unmap(module.memory, 2 * PAGES * pms_page_size);
	}
	CHECK(unrecoverable > 0, "no roll-back failed");
}

static void test_two_modules_roll_back_together(void)
{
	struct pms_transaction transaction;
	struct module first, second;

	load(&first);
	load(&second);
	pms_transaction_begin(&transaction, PMS_PATCH_APPLIED, &scratch);
	add_all(&transaction, &first);
	add_all(&transaction, &second);
	CHECK(is_wholly(&first, PMS_PATCH_REVERTED), "written before the commit");
	failing_protects = 1 << (4 * RANGES - 1);
	CHECK(pms_transaction_commit(&transaction) == -EACCES, "the last step fails");
	CHECK(is_wholly(&first, PMS_PATCH_REVERTED) && is_wholly(&second, PMS_PATCH_REVERTED),
	      "rolled back");
}

static void test_refusals(void)
{
	struct module module;

	load(&module);
	pms_pool_release(&scratch);
	maps_fail = true;
	CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == -ENOMEM, "without memory");
	maps_fail = false;
	module.patches[IN_DATA].at = (uintptr_t)page_of(&module, PAGES) - 4;
	CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == -EFAULT, "past the end of the image");
	CHECK(is_wholly(&module, PMS_PATCH_REVERTED), "a refusal changed something");
}

static void test_breakpoint_under_a_patch(enum pms_patch_state from, enum pms_patch_state to)
{
	struct module module;

	load(&module);
	CHECK(bring(&module, from, 0) == 0, "setting up");
	mprotect(page_of(&module, TEXT), pms_page_size, PROT_READ | PROT_WRITE);
	*(uint8_t *)module.patches[1].at = 0xcc;
	CHECK(bring(&module, to, 0) == -ESTALE && protect_calls == 0, "to state %d", to);
}

static void test_loader_writes_a_got_entry(void)
{
	struct module module;
	uintptr_t *entry;

	load(&module);
	entry = (uintptr_t *)module.patches[IN_DATA].at;
	*entry = 0x1000;
	CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == 0 && *entry != 0x1000, "applied");
	CHECK(bring(&module, PMS_PATCH_REVERTED, 0) == 0 && *entry == 0x1000,
	      "bound while reverted");
	CHECK(bring(&module, PMS_PATCH_APPLIED, 0) == 0, "applied again");
	*entry = 0x2000;
	CHECK(bring(&module, PMS_PATCH_REVERTED, 0) == 0 && *entry == 0x2000,
	      "bound while applied");
}

static int bring_hook(struct pms_patch_set *set, uintptr_t probe, enum pms_patch_state goal)
{
	struct pms_transaction transaction;

	pms_transaction_begin(&transaction, goal, &scratch);
	for (struct pms_patch_set_member *member = set->members; member; member = member->next)
		if (probe == PMS_EVERY_PROBE || member->probe == probe)
			pms_transaction_add(&transaction, set->image, &member->patch);
	return pms_transaction_commit(&transaction);
}

static void test_set(void)
{
	enum { KEPT = 1, REVERTED, FAILED };
	struct module module;
	struct pms_patch_set set = {.image = &module.image};

	load(&module);
	for (uintptr_t probe = KEPT; probe <= FAILED; probe++) {
		struct pms_edit edit = edit_at(module.memory + 8 * probe, 4);

		failing_protects = probe == FAILED;
		CHECK(pms_patch_set_stage(&set, PMS_PATCH_CODE, &edit, probe), "hook %lu", probe);
		CHECK(pms_patch_set_apply_staged(&set, &scratch) == (probe == FAILED ? -EACCES : 0),
		      "hook %lu", probe);
	}
	CHECK(bring_hook(&set, REVERTED, PMS_PATCH_REVERTED) == 0, "one hook");
	CHECK(module.memory[8 * KEPT] == 0xf1 && module.memory[8 * REVERTED] != 0xf1, "one hook");
	CHECK(pms_patch_set_find_applied(&set, KEPT) && !pms_patch_set_find_applied(&set, REVERTED),
	      "one hook");
	CHECK(bring_hook(&set, PMS_EVERY_PROBE, PMS_PATCH_REVERTED) == 0 &&
		      is_wholly(&module, PMS_PATCH_REVERTED),
	      "all hooks");
	CHECK(bring_hook(&set, PMS_EVERY_PROBE, PMS_PATCH_APPLIED) == 0 &&
		      module.memory[8 * REVERTED] == 0xf1,
	      "all hooks again");
	CHECK(module.memory[8 * FAILED] != 0xf1, "a patch that had failed was kept");
	pms_patch_set_release(&set);
	CHECK(!pms_patch_set_find_applied(&set, PMS_EVERY_PROBE), "released");
}

int main(void)
{
	pms_page_size = sysconf(_SC_PAGESIZE);
	test_apply_and_revert();
	test_each_failure_rolls_back(PMS_PATCH_REVERTED, PMS_PATCH_APPLIED);
	test_each_failure_rolls_back(PMS_PATCH_APPLIED, PMS_PATCH_REVERTED);
	test_failures_during_roll_back();
	test_two_modules_roll_back_together();
	test_refusals();
	test_breakpoint_under_a_patch(PMS_PATCH_REVERTED, PMS_PATCH_APPLIED);
	test_breakpoint_under_a_patch(PMS_PATCH_APPLIED, PMS_PATCH_REVERTED);
	test_loader_writes_a_got_entry();
	test_set();
	return failed_checks != 0;
}
