/* Files and descriptors, by raw system calls. Failure is a negative errno. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "rt/base.h"

/*
 * A descriptor, and the identity of its file. The program may close any descriptor and reuse its
 * number, so check pms_file_still_held() before using one.
 */
struct pms_held_file {
	int fd;
	uint64_t device, inode;
};

/* Always close-on-exec. */
int pms_file_open(const char *path, int flags);
void pms_file_close(int fd);
int pms_file_stat(const char *path, int flags, struct stat *status);
int pms_file_fstat(int fd, struct stat *status);
/* Reads at most `size - 1` bytes of a file and adds a NUL. Returns the number read. */
long pms_file_read(const char *path, char *buffer, size_t size);
/*
 * Writes all the data and returns 0. Call it with signals blocked: a SIGPIPE or SIGXFSZ that the
 * write raises is then discarded, and the program never sees it.
 */
int pms_file_write(int fd, const void *data, size_t size);
/* Maps a whole regular file for reading, or returns NULL. */
const uint8_t *pms_file_map(const char *path, size_t *size);

/*
 * Renumbers a descriptor into the top eighth of RLIMIT_NOFILE, so that the program gets the numbers
 * that it would get without us. Always closes `fd`. Returns the new number, or -EMFILE if that
 * range is full.
 */
int pms_file_move_high(int fd);

/* Records which file `fd` refers to. The result's fd is -1 if it is not open. */
struct pms_held_file pms_file_hold(int fd);
bool pms_file_still_held(const struct pms_held_file *file);
