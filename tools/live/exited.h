/* Finds the reports of a server's workers that have exited, which have no segment any more. */
#pragma once

#include "live/segment.h"

struct exited {
	/* Those that were written after the first time and up to the second, in ns since 1970. */
	uint64_t after_ns, until_ns;
	/* `fd` is the open report. */
	void (*visit)(void *context, int fd, const char *path, uint64_t pid, uint64_t origin_ns);
	void *context;
};

/* The time for `until_ns`, once every file that is older has appeared. It takes a few ms. */
uint64_t exited_wait_for_files(void);
/* `family` has the open segments of the process `pid` and of its living descendants. */
void exited_visit(const struct exited *exited, int pid, struct segment *const *family,
		  size_t count);
