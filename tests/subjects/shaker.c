/*
 * shaker ROLES ATTACHES CYCLES KILLS: starts ./shaken with those roles, attaches to it, hooks and
 * unhooks it, and kills pmshim at random moments of both. The program must end well, and each time
 * that its hooks are out, its code and its GOT must be what they were.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ITEMS "shaken_*,malloc@libc.so.6,free@libc.so.6,strlen@libc.so.6"
#define REGIONS_MAX 32
#define NEVER 0

static struct region {
	uint64_t low, size;
	char *bytes;
} regions[REGIONS_MAX];
static size_t region_count;
static char pid_text[16];
static pid_t subject;
static FILE *output;

static void fail(const char *what)
{
	char line[256];

	fprintf(stderr, "shaker: %s\n", what);
	kill(subject, SIGKILL);
	while (fgets(line, sizeof(line), output))
		fputs(line, stderr);
	exit(1);
}

static char *read_memory(uint64_t low, uint64_t size)
{
	char path[32], *bytes = malloc(size);
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/mem", subject);
	fd = open(path, O_RDONLY);
	if (pread(fd, bytes, size, (off_t)low) != (ssize_t)size)
		fail("the program has ended");
	close(fd);
	return bytes;
}

/* The program is linked with -z now, so its GOT is read-only too. */
static void remember_code(void)
{
	char line[512], *rest;
	FILE *maps;

	snprintf(line, sizeof(line), "/proc/%d/maps", subject);
	maps = fopen(line, "r");
	for (region_count = 0; fgets(line, sizeof(line), maps) && region_count < REGIONS_MAX;) {
		uint64_t low = strtoull(line, &rest, 16),
			 size = strtoull(rest + 1, &rest, 16) - low;

		if (strchr(rest, '/') && (!strncmp(rest, " r-x", 4) ||
					  (!strncmp(rest, " r--", 4) && strstr(rest, "/shaken"))))
			regions[region_count++] =
				(struct region){low, size, read_memory(low, size)};
	}
	fclose(maps);
}

static bool is_as_before(void)
{
	bool same = true;

	for (size_t i = 0; i < region_count; i++) {
		char *now = read_memory(regions[i].low, regions[i].size);

		same &= memcmp(now, regions[i].bytes, regions[i].size) == 0;
		free(now);
	}
	return same;
}

static void expect_line(const char *wanted)
{
	char line[256] = "it printed nothing";

	if (!fgets(line, sizeof(line), output) || strcmp(line, wanted) != 0)
		fail(line);
}

static void start(const char *roles, const char *tolerant)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0 || (subject = fork()) < 0)
		exit(2);
	if (!subject) {
		dup2(ends[1], STDOUT_FILENO);
		execl("./shaken", "shaken", roles, tolerant, NULL);
		_exit(127);
	}
	close(ends[1]);
	output = fdopen(ends[0], "r");
	snprintf(pid_text, sizeof(pid_text), "%d", subject);
	expect_line("ready\n");
	remember_code();
}

static void finish(void)
{
	int status;

	kill(subject, SIGTERM);
	expect_line("ok\n");
	if (waitpid(subject, &status, 0) < 0 || status)
		fail("the program ended badly");
	fclose(output);
}

static long now_us(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Returns how long it ran, in microseconds, or 0 if it was killed. */
static long run(char **command, long kill_after_us)
{
	long began = now_us();
	pid_t tool = fork();
	int status;

	if (!tool) {
		execvp(command[0], command);
		_exit(127);
	}
	if (kill_after_us) {
		usleep(kill_after_us);
		kill(tool, SIGKILL);
	}
	if (waitpid(tool, &status, 0) < 0 || (status && !(kill_after_us && status == SIGKILL)))
		fail("pmshim failed");
	return status ? 0 : now_us() - began;
}

static char *attach[] = {"pmshim", "attach",	  pid_text,	"-q",  "-s", ITEMS,
			 "-o",	   "shaken.json", "--duration", "1ms", NULL};
static char *hook[] = {"pmshim", "ctl", pid_text, "hook", ITEMS, NULL};
static char *unhook[] = {"pmshim", "ctl", pid_text, "unhook", NULL};

static void expect_restored(void)
{
	if (!is_as_before())
		fail("its code or GOT has not been restored");
}

/* A new program now and then, so that the loading of the library is hit too. */
static void kill_often(const char *roles, long kills)
{
	char **commands[] = {attach, hook, unhook};
	long durations[3];

	start(roles, "tolerant");
	for (size_t i = 0; i < 3; i++)
		durations[i] = run(commands[i], NEVER);
	for (long done = 0, round = 0; done < kills; round++) {
		size_t which = round % 6 % 3;
		bool is_first = round % 6 == 0;

		if (is_first) {
			finish();
			start(roles, "tolerant");
		}
		if (commands[which] == unhook)
			run(hook, NEVER);
		done += !run(commands[which], 1 + random() % durations[which]);
		run(attach, NEVER);
		run(unhook, NEVER);
		expect_restored();
	}
	finish();
}

int main(int count, char **arguments)
{
	if (count != 5)
		return 2;
	start(arguments[1], NULL);
	for (long left = strtol(arguments[2], NULL, 10); left--;) {
		run(attach, NEVER);
		expect_restored();
	}
	for (long left = strtol(arguments[3], NULL, 10); left--;) {
		run(hook, NEVER);
		if (is_as_before())
			fail("hooking has changed nothing");
		run(unhook, NEVER);
		expect_restored();
	}
	finish();
	if (strcmp(arguments[4], "0") != 0)
		kill_often(arguments[1], strtol(arguments[4], NULL, 10));
	return 0;
}
