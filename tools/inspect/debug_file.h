/* Finds a file's DWARF with libdwfl: in the file, a debug file, debuginfod's cache or its server.
 */
#pragma once

#include <elfutils/libdwfl.h>

#include "inspect/program_file.h"

struct debug_file {
	Dwarf *dwarf;  /* NULL if there is none that can be read */
	char *problem; /* why some or all of it cannot be read, with the next step; or NULL */

	Dwfl *session;
	Dwarf *cached_dwz;
	int dwz_fd;
	struct pms_bytes wanted_id; /* of the file that is to be looked for in the cache */
};

/* `debug` must stay where it is until it is closed. */
void debug_file_open(struct debug_file *debug, const struct program_file *file);
void debug_file_close(struct debug_file *debug);
/* Whether DEBUGINFOD_URLS names a server. */
bool debug_file_has_server(void);
