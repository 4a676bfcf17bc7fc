#include "inspect/answerer.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "config/question.h"
#include "inspect/rewrite.h"
#include "tool.h"

_Static_assert(sizeof(struct pms_question) <= PIPE_BUF, "a question must be written whole");

static char *directory;
static pid_t answerer, tool;

static bool is_file(const char *path, const struct pms_question *question)
{
	struct stat status;

	return stat(path, &status) == 0 && status.st_dev == question->device &&
	       status.st_ino == question->inode;
}

static bool is_still(const struct program_file *file, const struct pms_question *question)
{
	return file->inode == question->inode && is_file(file->path, question);
}

/* NULL if the tool cannot see the file, as when the process has another root. */
static char *answer_about(const struct pms_question *question, const struct pms_selectors *list,
			  struct program_file *known)
{
	struct program_file *file;
	char *answer;

	while (known && !is_still(known, question))
		known = known->next;
	file = known ? known
	       : is_file(question->path, question)
		       ? program_file_open(question->path, question->is_program)
		       : NULL;
	if (!file)
		return NULL;
	file->names.name = question->name;
	file->names.is_program = question->is_program;
	if (question->wants_symbols)
		program_file_fetch_symbols(file);
	answer = rewrite_answer(list, file);
	file->names.name = pms_base_name(file->path);
	if (!known)
		program_files_close(file);
	return answer;
}

/* The file appears by a rename, so that the library never reads half of it. */
static bool answer(const struct pms_question *question, const struct pms_selectors *list,
		   struct program_file *known)
{
	char *path = format_text(PMS_ANSWER_FILE, directory, question->key), *text = NULL;
	char *partial = format_text("%s.part", path);
	bool done = access(path, F_OK) == 0;
	FILE *out = done ? NULL : fopen(partial, "we");

	if (out) {
		text = answer_about(question, list, known);
		fputs(text ? text : "", out);
		done = fclose(out) == 0 && rename(partial, path) == 0;
	}
	free(text);
	free(partial);
	free(path);
	return done;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status;
	(void)kind;
	(void)walk;
	return remove(path);
}

static void remove_directory(void)
{
	nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

/*
 * `lifeline` ends when the tool does. While the library waits its signals are blocked, so an
 * interrupt has to end this process, which lets the library go on.
 */
static _Noreturn void serve(int questions, int lifeline, const struct pms_selectors *list,
			    struct program_file *known)
{
	struct pollfd watched[] = {{questions, POLLIN, 0}, {lifeline, POLLIN, 0}};
	sighandler_t on_interrupt = signal(SIGINT, SIG_IGN);
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct pms_question question;
	bool going = true;

	dup2(nothing, STDIN_FILENO);
	dup2(nothing, STDOUT_FILENO);
	signal(SIGHUP, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	signal(SIGPIPE, SIG_IGN);
	while (going && poll(watched, PMS_COUNT(watched), -1) > 0 && !watched[1].revents &&
	       read(questions, &question, sizeof(question)) == sizeof(question)) {
		question.name[sizeof(question.name) - 1] = '\0';
		question.path[sizeof(question.path) - 1] = '\0';
		signal(SIGINT, on_interrupt);
		going = answer(&question, list, known);
		signal(SIGINT, SIG_IGN);
	}
	remove_directory();
	_exit(0);
}

static void stop(void)
{
	if (getpid() != tool)
		return;
	/* It has not been waited for, so the id is still its own. */
	if (answerer > 0 && waitpid(answerer, NULL, WNOHANG) == 0) {
		kill(answerer, SIGKILL);
		waitpid(answerer, NULL, 0);
	}
	remove_directory();
}

/* Open for writing too, the FIFO never reads as ended. */
static int make_fifo(void)
{
	char *path = format_text(PMS_QUESTION_FIFO, directory);
	int fd = mkfifo(path, 0600) == 0 ? open(path, O_RDWR | O_CLOEXEC) : -1;

	free(path);
	return fd;
}

const char *answerer_start(const struct pms_selectors *list, struct program_file *files)
{
	const char *temporary = getenv("TMPDIR");
	int questions = -1, lifeline[2];

	temporary = temporary && *temporary == '/' && !strchr(temporary, '\n') ? temporary : "/tmp";
	directory = format_text("%s/pmshim-run.XXXXXX", temporary);
	tool = getpid();
	if (!mkdtemp(directory) || atexit(stop) != 0 || (questions = make_fifo()) < 0 ||
	    pipe2(lifeline, O_CLOEXEC) < 0 || (answerer = fork()) < 0) {
		complain(
			"%s: %s, so no debug information is read for plug-ins or later programs; set TMPDIR",
			temporary, strerror(errno));
		if (questions >= 0)
			close(questions);
		return NULL;
	}
	if (answerer == 0) {
		close(lifeline[1]);
		serve(questions, lifeline[0], list, files);
	}
	close(lifeline[0]);
	close(questions);
	return directory;
}
