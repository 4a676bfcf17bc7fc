/* Files and descriptors, by raw system calls. Failure is a negative errno. */
#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "rt/base.h"

/* A descriptor that the program may close and reuse at any time, and the file it should be. */
struct pms_held_file {
	int fd;
	uint64_t device, inode;
};

/* Always close-on-exec. */
int pms_file_open(const char *path, int flags);
void pms_file_close(int fd);
int pms_file_stat(const char *path, int flags, struct stat *status);
int pms_file_fstat(int fd, struct stat *status);
/* Reads until the end or until `size - 1` bytes, terminates them and returns their number. */
long pms_file_read(const char *path, char *buffer, size_t size);
/* Signals must be blocked. A SIGPIPE or SIGXFSZ that this raises is taken back. */
int pms_file_write(int fd, const void *data, size_t size);
/* Maps a whole regular file for reading, or returns NULL. */
const uint8_t *pms_file_map(const char *path, size_t *size);

/*
 * Moves a descriptor out of the program's way and returns its new number. All of ours together
 * stay within the top eighth of the limit: past that it is closed, and the result is -EMFILE.
 */
int pms_file_move_high(int fd);

struct pms_held_file pms_file_hold(int fd);
bool pms_file_still_held(const struct pms_held_file *file);
