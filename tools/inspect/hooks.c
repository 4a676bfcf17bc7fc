#include "inspect/hooks.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "arch/arch.h"
#include "elf/minidebug.h"
#include "elf/names.h"
#include "inspect/debug.h"
#include "inspect/rewrite.h"
#include "inspect/unmatched.h"
#include "launch/program.h"
#include "plan/plan.h"
#include "plan/twins.h"
#include "tool.h"

#define STUB_DISTANCE 0x10000

struct listing {
	struct program_file *files;
	struct pms_selectors selectors;
	struct pms_pool pool;
	size_t count;
};

/* Builds a trial stub, since some instructions are refused only by the relocator. Returns the
 * reason, or NULL. */
static const char *why_no_stub(const struct pms_image *image, const struct pms_target *target)
{
	uint8_t out[PMS_ARCH_STUB_MAX];
	struct pms_stub stub = {.code = pms_image_code(image, target->patch_at).data,
				.size = target->moved,
				.from = target->patch_at,
				.at = pms_round_up(target->patch_at + 1, STUB_DISTANCE),
				.out = out};

	stub.relay_code = stub.at + STUB_DISTANCE;
	return pms_arch_build_stub(&stub);
}

static bool is_in_a_got(const struct program_file *files, const char *name)
{
	const Elf64_Rela *relocation;

	for (const struct program_file *file = files; file; file = file->next)
		for (size_t at = 0; (relocation = pms_dynamic_next(&file->object.dynamic, &at));)
			if (strcmp(pms_dynamic_name(&file->object.dynamic, relocation), name) == 0)
				return true;
	return false;
}

static bool is_imported(const struct listing *listing, const struct pms_object *object,
			uint64_t address)
{
	const Elf64_Rela *relocation;

	/* A module calls an IFUNC of its own through the GOT too. */
	for (size_t at = 0; (relocation = pms_dynamic_next(&object->dynamic, &at));)
		if (ELF64_R_TYPE(relocation->r_info) == PMS_ARCH_RELOC_IRELATIVE &&
		    (uint64_t)relocation->r_addend == address)
			return true;
	for (size_t i = pms_object_first_from(object, address);
	     i < object->symbol_count && object->symbols[i].address == address; i++)
		if (object->symbols[i].global &&
		    is_in_a_got(listing->files, object->symbols[i].name))
			return true;
	return false;
}

/* Returns the method, and appends the reason for it. */
static const char *describe(const struct listing *listing, const struct pms_object *object,
			    const struct pms_target *target, struct pms_text *reason)
{
	const char *not_inline = target->not_inline, *entry_only = target->entry_only;

	if (pms_target_is_inline(target))
		not_inline = why_no_stub(&object->image, target);
	if (!entry_only && target->options.count_only)
		entry_only = "/count asks for entries only";
	if (target->refusal) {
		pms_text_add(reason, "%s", target->refusal);
		return "refused";
	}
	if (not_inline && !is_imported(listing, object, target->address)) {
		pms_text_add(reason, "%s, and no module calls it through the GOT", not_inline);
		return "refused";
	}
	if (entry_only)
		pms_text_add(reason, "%s%s", entry_only, not_inline ? "; " : "");
	if (not_inline)
		pms_text_add(reason, "%s, so only imported calls are seen", not_inline);
	return entry_only ? "entry-only" : not_inline ? "got" : "inline";
}

static void warn_of_copies(struct program_file *file, uint64_t address, struct pms_text *note)
{
	struct debug_info *info = debug_open(file);
	Dwarf_Die function;
	size_t copies = info && debug_function(info, address, &function)
				? debug_inlined_copies(info, &function)
				: 0;

	if (copies)
		pms_text_add(
			note,
			"%swarning: also inlined in %zu place%s, where calls are not seen; mark it noinline",
			note->length ? "; " : "", copies, copies == 1 ? "" : "s");
}

static void warn_of_twins(const struct program_file *file, const struct pms_target *target,
			  struct pms_text *note)
{
	char buffer[PMS_TWINS_TEXT_MAX];
	struct pms_text twins = PMS_TEXT(buffer);

	if (pms_twins_describe(&twins, &file->object, &file->names, target))
		pms_text_add(note, "%s%s", note->length ? "; " : "", buffer);
}

static void print_row(const char *method, const char *module, const char *name, const char *note)
{
	print_line("%-10s  %-20s  %-*s%s%s", method, module, *note ? 32 : 0, name,
		   *note ? "  " : "", note);
}

static void list_file(struct listing *listing, struct program_file *file,
		      struct pms_targets *targets)
{
	const struct pms_image *image = &file->object.image;
	uint64_t entry_point =
		file->names.is_program ? pms_elf_header(image->file, image->file_size)->e_entry : 0;

	if (!pms_plan(&file->object, entry_point, targets, &listing->pool))
		checked(NULL);
	for (const struct pms_target *target = targets->items;
	     target < targets->items + targets->count; target++) {
		char name_buffer[PMS_NAME_MAX], note_buffer[512 + PMS_TWINS_TEXT_MAX];
		struct pms_text name = PMS_TEXT(name_buffer), note = PMS_TEXT(note_buffer);
		const char *method = describe(listing, &file->object, target, &note);

		pms_target_name(&name, target);
		warn_of_twins(file, target, &note);
		warn_of_copies(file, target->address, &note);
		if (!listing->count++)
			print_row("Method", "Module", "Function", "Note");
		print_row(method, file->names.name, name_buffer, note_buffer);
	}
}

static void tell_of_unmatched(const struct listing *listing, const char *program, bool is_stripped)
{
	const char *preset = NULL, *cause;

	for (const struct pms_selector *item = listing->selectors.first; item; item = item->next) {
		bool is_told = item->excludes || (item->preset && item->preset == preset);

		preset = item->preset;
		if (is_told || pms_selector_has_matched(item))
			continue;
		if ((cause = unmatched_inlined(item, listing->files)))
			complain("'%s': %s", item->text, cause);
		else
			complain(
				"'%s': no function of %s or its libraries matches; %s",
				preset ? preset : item->text, program,
				is_stripped
					? "the program is stripped, so install its debug symbols" PMS_MINIDEBUG_ADVICE
					: "check the name, or list the plug-in that has it");
	}
}

static bool parse(struct listing *listing, const char *symbols)
{
	struct pms_parser parser = {.pool = &listing->pool,
				    .directory = ".",
				    .complain = complain_line,
				    .takes_fields = true};

	if (symbols)
		pms_selectors_parse(&listing->selectors, symbols, &parser);
	return !parser.complaints;
}

static bool resolve_fields(struct listing *listing)
{
	char *plain = rewrite_symbols(&listing->selectors, listing->files), *safe;
	bool good = plain && parse(listing, plain);

	if (good) {
		safe = printable(plain);
		fputs("PMSHIM_SYMBOLS='", stdout);
		for (const char *at = safe; *at; at++)
			printf(*at == '\'' ? "'\\%c'" : "%c", *at);
		fputs("'\n\n", stdout);
		free(safe);
	}
	free(plain);
	return good;
}

static int list_all(struct listing *listing)
{
	const char *name = listing->files->names.name;
	bool is_stripped = false;
	struct pms_matcher matcher;

	if (rewrite_is_needed(&listing->selectors) && !resolve_fields(listing))
		return STATUS_BAD_INPUT;
	if (!pms_matcher_init(&matcher, &listing->selectors, &listing->pool))
		checked(NULL);
	for (struct program_file *file = listing->files; file; file = file->next) {
		struct pms_targets targets = program_file_choose(file, &matcher);

		is_stripped |= file->names.is_program && file->object.stripped;
		if (targets.count)
			list_file(listing, file, &targets);
	}
	fflush(stdout);
	tell_of_unmatched(listing, name, is_stripped);
	return 0;
}

static bool is_library(const struct program_file *file)
{
	return *file->object.dynamic.soname || strstr(file->names.real_name, ".so");
}

int hooks_list(const char *command, const char *symbols)
{
	struct listing listing = {0};
	int status = STATUS_BAD_INPUT;

	if (parse(&listing, symbols) && (listing.files = program_files_open(command)) &&
	    (is_library(listing.files) || program_can_be_profiled(command)))
		status = list_all(&listing);
	program_files_close(listing.files);
	pms_pool_release(&listing.pool);
	return status;
}
