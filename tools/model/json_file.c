#include "model/json_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "rt/text.h"
#include "tool.h"

#define MOST_BYTES (512 * PMS_MIB)
/* An object takes most of a kilobyte of memory, however short its text is. */
#define MOST_OBJECTS 8000000
#define MOST_VALUES 64000000
/* A file of this size is checked against the limits before it is parsed. gzip can pack a thousand
 * bytes into one. */
#define WORTH_MEASURING (8 * PMS_MIB)
#define WORTH_MEASURING_PACKED (8 * PMS_KIB)
#define MOST_DEPTH 32
#define CHUNK 65536

static const char not_json[] = "it is not a pmshim report, nor any JSON; give a pmshim.*.json file";
static const char cut_short[] = "the file is cut short; copy it again, or repeat the run";

struct reader {
	struct json_tokener *tokener;
	struct json_object *value;
	size_t total, objects, values;
	bool begun;
};

static size_t skip_space(const char *text, size_t at, size_t length)
{
	while (at < length && pms_is_space(text[at]))
		at++;
	return at;
}

/* This and the next three functions return NULL, or the cause and the next step. */
static const char *measure(struct reader *reader, const char *chunk, size_t length)
{
	size_t objects = 0, values = 0;

	for (size_t i = 0; i < length; i++) {
		objects += chunk[i] == '{';
		values += chunk[i] == ',' || chunk[i] == '[';
	}
	reader->total += length;
	reader->objects += objects;
	reader->values += values;
	if (reader->total > MOST_BYTES)
		return "it holds more than 512 MiB, the limit for a report; hook fewer functions";
	if (reader->objects > MOST_OBJECTS || reader->values > MOST_VALUES)
		return "it holds more than 8 million objects or 64 million values, the limits for a report; hook fewer functions";
	return NULL;
}

/* A first pass without parsing, to refuse a file that is over a limit before it takes time and
 * memory. */
static const char *measure_ahead(gzFile file, int fd)
{
	struct reader reader = {0};
	const char *problem = NULL;
	struct stat status;
	char chunk[CHUNK];
	int length;

	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    (size_t)status.st_size < (gzdirect(file) ? WORTH_MEASURING : WORTH_MEASURING_PACKED))
		return NULL;
	while (!problem && (length = gzread(file, chunk, sizeof(chunk))) > 0)
		problem = measure(&reader, chunk, length);
	gzclearerr(file);
	gzrewind(file);
	return problem;
}

static const char *feed(struct reader *reader, const char *chunk, size_t length)
{
	size_t at = !reader->total && length >= 3 && memcmp(chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	const char *problem = measure(reader, chunk, length);
	enum json_tokener_error error;

	if (problem)
		return problem;
	if (!reader->begun) {
		at = skip_space(chunk, at, length);
		reader->begun = at < length;
		if (reader->begun && chunk[at] != '{')
			return not_json;
	}
	if (reader->begun && !reader->value) {
		reader->value =
			json_tokener_parse_ex(reader->tokener, chunk + at, (int)(length - at));
		error = json_tokener_get_error(reader->tokener);
		if (error == json_tokener_continue)
			return NULL;
		if (error == json_tokener_error_depth)
			return "it is nested more than 32 deep, so it is not a report; give a pmshim.*.json file";
		if (!reader->value)
			return "its JSON is damaged; copy it again, or repeat the run";
		at += json_tokener_get_parse_end(reader->tokener);
	}
	return skip_space(chunk, at, length) < length
		       ? "more follows the end of the report; keep each report in a file of its own"
		       : NULL;
}

static const char *read_all(struct reader *reader, gzFile file)
{
	char chunk[CHUNK];
	const char *problem = NULL;
	int length, error;

	while (!problem && (length = gzread(file, chunk, sizeof(chunk))) > 0)
		problem = feed(reader, chunk, length);
	if (problem)
		return problem;
	gzerror(file, &error);
	if (error == Z_ERRNO)
		return "it cannot be read to its end; check the disk";
	if (error != Z_OK && error != Z_BUF_ERROR)
		return "its compression is damaged; copy it again";
	if (!reader->begun && error == Z_OK)
		return "the file is empty; repeat the run";
	return reader->value && error == Z_OK ? NULL : cut_short;
}

/* Closes the descriptor. Returns NULL, and sets *problem, unless the file is one complete JSON
 * value. */
static struct json_object *parse(int fd, const char **problem)
{
	gzFile file = checked(gzdopen(fd, "rb"));
	struct reader reader = {.tokener = checked(json_tokener_new_ex(MOST_DEPTH))};

	*problem = measure_ahead(file, fd);
	if (!*problem)
		*problem = read_all(&reader, file);
	json_tokener_free(reader.tokener);
	gzclose(file);
	if (!*problem)
		return reader.value;
	json_object_put(reader.value);
	return NULL;
}

static struct json_object *parse_or_complain(int fd, const char *name)
{
	const char *problem;
	struct json_object *value = fd >= 0 ? parse(fd, &problem) : NULL;

	if (fd < 0)
		complain("%s: %s; check the path", name, strerror(errno));
	else if (!value)
		complain("%s: %s", name, problem);
	return value;
}

struct json_object *json_file_read(const char *path)
{
	return parse_or_complain(open(path, O_RDONLY | O_CLOEXEC), path);
}

struct json_object *json_file_read_open(int fd, const char *name)
{
	return parse_or_complain(dup(fd), name);
}

struct json_object *json_file_try(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *problem;

	return fd >= 0 ? parse(fd, &problem) : NULL;
}
