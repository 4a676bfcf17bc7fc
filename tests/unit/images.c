/* The list of loaded images, which a stack walk searches while modules come and go. */
#include <pthread.h>

#include "check.h"
#include "unwind/images.h"

#define SIZE 0x1000
#define SEARCHES 300000

/* Two modules that take turns in one entry, and overlap at 0x20800. */
static const Elf64_Phdr segments[2] = {{.p_type = PT_LOAD, .p_memsz = SIZE},
				       {.p_type = PT_LOAD, .p_memsz = SIZE}};
static const struct pms_image steady = {segments, 1, 0x10000, NULL, 0};
static const struct pms_image changing[2] = {{segments, 2, 0x20000, NULL, 0},
					     {segments + 1, 1, 0x20800, NULL, 0}};
static struct pms_listed_image steady_entry, changing_entry;
static bool done;

static bool is_same(const struct pms_image *a, const struct pms_image *b)
{
	return a->base == b->base && a->segments == b->segments &&
	       a->segment_count == b->segment_count;
}

static bool finds(uintptr_t address, const struct pms_image *expected)
{
	struct pms_image image;

	return pms_images_find(address, &image) ? expected && is_same(&image, expected) : !expected;
}

static void test_load_and_unload(void)
{
	CHECK(finds(steady.base, NULL), "in an empty list");
	pms_images_publish(&steady_entry, &steady);
	CHECK(finds(steady.base, &steady) && finds(steady.base + SIZE - 1, &steady), "inside");
	CHECK(finds(steady.base - 1, NULL) && finds(steady.base + SIZE, NULL), "just outside");
	pms_images_publish(&changing_entry, &changing[0]);
	CHECK(finds(0x20000, &changing[0]), "loaded");
	pms_images_withdraw(&changing_entry);
	CHECK(finds(0x20000, NULL), "unloaded");
	pms_images_publish(&changing_entry, &changing[1]);
	CHECK(finds(0x20000, NULL) && finds(0x20800, &changing[1]), "loaded again elsewhere");
}

static void test_module_in_a_gap(void)
{
	static const Elf64_Phdr apart[2] = {
		{.p_type = PT_LOAD, .p_memsz = SIZE},
		{.p_type = PT_LOAD, .p_vaddr = 0x8000, .p_memsz = SIZE}};
	static const struct pms_image inner = {segments, 1, 0x44000, NULL, 0};
	static const struct pms_image outer = {apart, 2, 0x40000, NULL, 0};
	static struct pms_listed_image entry;

	pms_images_publish_vdso(&inner);
	pms_images_publish(&entry, &outer);
	CHECK(finds(0x44000, &inner) && finds(0x48000, &outer) && finds(0x42000, NULL), "in a gap");
	CHECK(pms_images_is_vdso(&inner) && !pms_images_is_vdso(&outer), "the vDSO");
}

static void *reload(void *unused)
{
	for (unsigned i = 0; !pms_load(&done); i++) {
		pms_images_withdraw(&changing_entry);
		pms_images_publish(&changing_entry, &changing[i % 2]);
	}
	return unused;
}

static void test_search_during_reloads(void)
{
	unsigned missed = 0, torn = 0;
	struct pms_image image;
	pthread_t thread;

	CHECK(pthread_create(&thread, NULL, reload, NULL) == 0, "no thread");
	for (unsigned i = 0; i < SEARCHES; i++) {
		missed += !finds(steady.base, &steady);
		torn += pms_images_find(0x20800, &image) && !is_same(&image, &changing[0]) &&
			!is_same(&image, &changing[1]);
	}
	pms_publish(&done, true);
	pthread_join(thread, NULL);
	CHECK(!missed && !torn, "%u missed, %u torn", missed, torn);
}

int main(void)
{
	test_load_and_unload();
	test_module_in_a_gap();
	test_search_during_reloads();
	return failed_checks != 0;
}
