#include "config/files.h"

#include <dirent.h>

#include "rt/file.h"
#include "rt/sys.h"

const struct pms_built_in *pms_built_in_find(const struct pms_built_in *table, const char *name)
{
	while (table->name && !pms_equal_nocase(table->name, name))
		table++;
	return table->name ? table : NULL;
}

static char *put_utf8(char *out, uint32_t code)
{
	unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;

	*out++ = (char)(more ? 0xff80 >> more | code >> 6 * more : code);
	while (more--)
		*out++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return out;
}

/* Converts UTF-16 to UTF-8. `in` begins with a byte-order mark. Stores the new length in *size. */
static char *from_utf16(const uint8_t *in, size_t *size, struct pms_pool *pool)
{
	char *text = pms_pool_take(pool, *size / 2 * 3 + 1), *out = text;
	size_t high = in[0] == 0xff;

	for (size_t at = 2; text && at + 1 < *size; at += 2) {
		uint32_t code = in[at + high] << 8 | in[at + !high];

		if (code >> 10 == 0x36 && at + 3 < *size && in[at + 2 + high] >> 2 == 0x37) {
			at += 2;
			code = 0x10000 +
			       ((code & 0x3ff) << 10 | (in[at + high] & 3) << 8 | in[at + !high]);
		}
		out = put_utf8(out, code);
	}
	*size = out - text;
	return text;
}

/* Text that was pasted from a web page has no-break spaces. */
static char *replace_no_break_spaces(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		bool is_space = pms_starts_with(in, "\xc2\xa0");

		*out++ = (char)(is_space ? ' ' : *in);
		in += is_space;
	}
	*out = '\0';
	return text;
}

static char *decode(char *text, size_t length, struct pms_pool *pool, struct pms_text *problem)
{
	if (pms_starts_with(text, "\xff\xfe") || pms_starts_with(text, "\xfe\xff"))
		text = from_utf16((const uint8_t *)text, &length, pool);
	if (!text)
		pms_text_add(problem, "out of memory; shorten the file");
	else if (strlen(text) != length)
		pms_text_add(problem, "the file is not text; save it as UTF-8");
	else
		return replace_no_break_spaces(text +
					       (pms_starts_with(text, "\xef\xbb\xbf") ? 3 : 0));
	return NULL;
}

char *pms_files_read_text(const char *path, size_t max_size, struct pms_pool *pool,
			  struct pms_text *problem)
{
	struct stat status;
	long length = pms_file_stat(path, 0, &status);
	char *text;

	/*
	 * Refuse pipes: every process reads the file again, and a pipe would be empty the second
	 * time.
	 */
	if (length == 0 && !S_ISREG(status.st_mode)) {
		pms_text_add(problem, "it is not a regular file; save the text in one");
		return NULL;
	}
	if ((uint64_t)status.st_size > max_size) {
		pms_text_add(problem, "the file is larger than %zu MiB; shorten it",
			     max_size / PMS_MIB);
		return NULL;
	}
	text = pms_pool_take(pool, status.st_size + 1);
	length = text ? pms_file_read(path, text, status.st_size + 1) : -ENOMEM;
	if (text && length >= 0)
		return decode(text, length, pool, problem);
	pms_text_add(problem, "%s; check the path", pms_error_text(length));
	return NULL;
}

char *pms_files_cut_line(char **rest)
{
	char *line = *rest, *at = line, *end = NULL;

	/* A # inside a name, as in {lambda()#1}, starts no comment. */
	for (; *at && *at != '\n' && *at != '\r'; at++)
		if (!end && *at == '#' && (at == line || pms_is_space(at[-1]) || at[-1] == ','))
			end = at;
	*rest = *at ? at + 1 + (at[0] == '\r' && at[1] == '\n') : NULL;
	*(end ? end : at) = '\0';
	return line;
}

int pms_files_list(const char *directory, void (*visit)(void *context, const char *name),
		   void *context)
{
	_Alignas(struct dirent64) char entries[2048] = {0};
	int fd = pms_file_open(directory, O_RDONLY | O_DIRECTORY);
	const struct dirent64 *entry;
	long size = fd;

	while (fd >= 0 && (size = pms_sys(SYS_getdents64, fd, entries, sizeof(entries))) > 0) {
		for (long at = 0; at < size; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			if (entry->d_name[0] != '.')
				visit(context, entry->d_name);
		}
	}
	pms_file_close(fd);
	return (int)size;
}
