#include "model/json_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "rt/text.h"
#include "tool.h"

#define MOST_BYTES (64 * 1024 * PMS_MIB)
/* gzip packs a report about 30 to 1, but can pack other input 1,000 to 1. */
#define MOST_RATIO 200
#define BYTES_AT_ANY_RATIO (64 * PMS_MIB)
#define CHUNK 65536

static const char too_large[] =
	"it holds more than 64 GiB, the limit for a report; hook fewer functions";

struct reader {
	struct document *document;
	gzFile file;
	uint64_t total;
	bool begun;
};

/* This and the next function return NULL, or the cause and the next step. */
static const char *feed(struct reader *reader, const char *chunk, size_t length)
{
	size_t at = !reader->total && length >= 3 && memcmp(chunk, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
	off_t packed;

	reader->total += length;
	if (reader->total > MOST_BYTES)
		return too_large;
	packed = reader->total > BYTES_AT_ANY_RATIO ? gzoffset(reader->file) : -1;
	if (packed > 0 && reader->total / MOST_RATIO > (uint64_t)packed)
		return "it unpacks to over 200 times its size, as no report does; if it is one, unpack it with gunzip";
	if (!reader->begun) {
		while (at < length && pms_is_space(chunk[at]))
			at++;
		reader->begun = at < length;
		if (reader->begun && chunk[at] != '{')
			return "it is not a pmshim report, nor any JSON; give a pmshim.*.json file";
	}
	return document_feed(reader->document, chunk + at, length - at);
}

static const char *read_all(struct reader *reader)
{
	char chunk[CHUNK];
	const char *problem = NULL;
	int length, error;

	while (!problem && (length = gzread(reader->file, chunk, sizeof(chunk))) > 0)
		problem = feed(reader, chunk, length);
	if (problem)
		return problem;
	gzerror(reader->file, &error);
	if (error == Z_MEM_ERROR)
		return DOCUMENT_NO_MEMORY;
	if (error == Z_ERRNO)
		return "it cannot be read to its end; check the disk";
	if (error != Z_OK && error != Z_BUF_ERROR)
		return "its compression is damaged; copy it again";
	if (!reader->begun && error == Z_OK)
		return "the file is empty; repeat the run";
	return document_finish(reader->document) && error == Z_OK
		       ? NULL
		       : "the file is cut short; copy it again, or repeat the run";
}

/* Closes the descriptor. Returns NULL, and sets *problem, unless the file is one complete JSON
 * object. */
static struct document *parse(int fd, const char **problem)
{
	struct reader reader = {.document = document_begin(), .file = checked(gzdopen(fd, "rb"))};
	struct stat status;

	*problem = fstat(fd, &status) == 0 && (uint64_t)status.st_size > MOST_BYTES
			   ? too_large
			   : read_all(&reader);
	gzclose(reader.file);
	if (!*problem)
		return reader.document;
	document_free(reader.document);
	return NULL;
}

static struct document *parse_or_complain(int fd, const char *name)
{
	const char *problem;
	struct document *document = fd >= 0 ? parse(fd, &problem) : NULL;

	if (fd < 0)
		complain("%s: %s; check the path", name, strerror(errno));
	else if (!document)
		complain("%s: %s", name, problem);
	return document;
}

struct document *json_file_read(const char *path)
{
	return parse_or_complain(open(path, O_RDONLY | O_CLOEXEC), path);
}

struct document *json_file_read_open(int fd, const char *name)
{
	return parse_or_complain(dup(fd), name);
}

struct document *json_file_try(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const char *problem;

	return fd >= 0 ? parse(fd, &problem) : NULL;
}
