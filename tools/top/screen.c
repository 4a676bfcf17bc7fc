#include "top/screen.h"

#include "tool.h"

#ifdef PMS_WITHOUT_NCURSES
bool screen_run(MAYBE_UNUSED struct console *console, MAYBE_UNUSED uint64_t interval_ns)
{
	complain("top: it prints one interval after another, because " PMS_WITHOUT_NCURSES);
	return false;
}
#else
#define NCURSES_WIDECHAR 1
#define NCURSES_NOMACROS
#include <curses.h>
#include <time.h>
#include <unistd.h>

#include "rt/sys.h"
#include "rt/text.h"
#include "top/show.h"

#define FEWEST_ROWS 3
#define ESCAPE_DELAY_MS 50
#define LONGEST_WAIT_MS 1000
#define NS_PER_MS 1000000

/* While the screen is up, stderr is captured, and shown at the bottom until the next key. */
static struct {
	FILE *real;
	char *text;
	size_t size;
} errors;

static void divert_errors(void)
{
	errors.real = stderr;
	stderr = checked(open_memstream(&errors.text, &errors.size));
}

static void restore_errors(bool repeats)
{
	fclose(stderr);
	stderr = errors.real;
	errors.real = NULL;
	if (repeats)
		fputs(errors.text, stderr);
	free(errors.text);
}

static void leave_screen(void)
{
	if (!errors.real)
		return;
	endwin();
	restore_errors(true);
}

static int count_lines(const char *text)
{
	int count = 0;

	for (; (text = strchr(text, '\n')); text++)
		count++;
	return count;
}

static char *body_text(const struct console *console, struct view view)
{
	char *text;
	size_t size;

	view.out = checked(open_memstream(&text, &size));
	if (console->shows_help) {
		fputs(console_help, view.out);
	} else {
		frame_print(console->frame, &view);
		fputc('\n', view.out);
		frame_print_notes(console->frame, &view);
	}
	fclose(view.out);
	return text;
}

/* A table that is too wide continues below itself, so show fewer rows until all its parts fit. */
static char *fitted_body(const struct console *console, int height)
{
	struct view view = console->view;

	view.width = PMS_MAX(COLS, VIEW_NARROWEST);
	if (!console->shows_all)
		view.row_limit = PMS_MIN(view.row_limit, (size_t)PMS_MAX(height, FEWEST_ROWS));
	for (;;) {
		char *text = body_text(console, view);
		int length = count_lines(text);

		if (console->shows_all || length <= height || view.row_limit <= FEWEST_ROWS)
			return text;
		view.row_limit = PMS_MAX(view.row_limit * height / length, FEWEST_ROWS);
		free(text);
	}
}

/* Draws as much of the text's first line as fits. */
static void put_line(int row, const char *text, attr_t attributes)
{
	mbstate_t state = {0};
	size_t length = strcspn(text, "\n"), bytes;
	wchar_t character;

	wmove(stdscr, row, 0);
	wattrset(stdscr, (int)attributes);
	for (int used = 0; length; text += bytes, length -= bytes) {
		bytes = mbrtowc(&character, text, length, &state);
		if (!bytes || bytes > length || (used += PMS_MAX(wcwidth(character), 0)) > COLS)
			break;
		waddnwstr(stdscr, &character, 1);
	}
}

/* Returns how many lines the latest complaints take, above the last line of the screen. */
static int draw_errors(attr_t attributes)
{
	int count;

	fflush(stderr);
	count = PMS_MIN((int)errors.size / COLS + count_lines(errors.text), LINES / 2);
	if (count) {
		wattrset(stdscr, (int)attributes);
		wmove(stdscr, LINES - 1 - count, 0);
		waddstr(stdscr, errors.text);
		wmove(stdscr, LINES - 1, 0);
		wclrtoeol(stdscr);
	}
	return count;
}

static void draw_body(const struct console *console, int height, int *scrolled)
{
	char *text = fitted_body(console, height);
	const char *line = text;

	*scrolled = PMS_MAX(PMS_MIN(*scrolled, count_lines(text) - height), 0);
	for (int row = -*scrolled; *line && row < height; row++, line = strchr(line, '\n') + 1)
		if (row >= 0)
			put_line(1 + row, line, A_NORMAL);
	free(text);
}

static void draw(const struct console *console, int *scrolled)
{
	const char *no_color = getenv("NO_COLOR");
	attr_t stress = no_color && *no_color ? A_NORMAL : A_BOLD;
	char *heading = frame_heading(console->frame), *footer = console_footer(console);

	werase(stdscr);
	draw_body(console, PMS_MAX(LINES - 2 - draw_errors(stress), 0), scrolled);
	append_text(&heading, "%s", console->is_paused ? ", PAUSED" : "");
	put_line(0, heading, stress);
	put_line(LINES - 1, footer, console->prompt ? A_NORMAL : stress);
	curs_set(console->prompt != NULL);
	wrefresh(stdscr);
	free(heading);
	free(footer);
}

static int scroll_for(wint_t key)
{
	switch (key) {
	case KEY_UP:
		return -1;
	case KEY_DOWN:
		return 1;
	case KEY_PPAGE:
		return 2 - LINES;
	case KEY_NPAGE:
		return LINES - 2;
	default:
		return 0;
	}
}

static void await_key(struct console *console, uint64_t nanoseconds, int *scrolled)
{
	wint_t key = 0;
	int kind;

	wtimeout(stdscr, (int)PMS_MIN(nanoseconds / NS_PER_MS + 1, LONGEST_WAIT_MS));
	kind = wget_wch(stdscr, &key);
	if (kind == ERR) {
		/* After a hang-up whose signal is ignored, every read fails at once. */
		console->is_done = !isatty(STDIN_FILENO);
	} else if (kind == OK || key == KEY_BACKSPACE || key == KEY_ENTER) {
		restore_errors(false);
		divert_errors();
		console_press(console, kind == OK	  ? (wchar_t)key
				       : key == KEY_ENTER ? L'\n'
							  : L'\b');
	} else {
		*scrolled += scroll_for(key);
	}
}

/* Takes the next interval. While paused, the figures stay, but the process's state is updated. */
static void step(struct console *console)
{
	struct frame *frame = watch_step(console->watch);

	if (console->is_paused) {
		console->frame->has_ended = frame->has_ended;
		console->frame->processes = frame->processes;
		console->frame->stopped = frame->stopped;
		frame_free(frame);
	} else {
		frame_free(console->frame);
		console->frame = frame;
	}
	console->has_sent_command = false;
}

static bool enter_screen(void)
{
	SCREEN *screen = newterm(NULL, stdout, stdin);

	if (!screen)
		return false;
	if (!tigetstr("cup")) {
		endwin();
		delscreen(screen);
		return false;
	}
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	divert_errors();
	atexit(leave_screen);
	return true;
}

bool screen_run(struct console *console, uint64_t interval_ns)
{
	int scrolled = 0;

	if (!enter_screen())
		return false;
	while (!console->is_done) {
		draw(console, &scrolled);
		await_key(console,
			  console->frame->has_ended ? UINT64_MAX
						    : watch_wait_ns(console->watch, interval_ns),
			  &scrolled);
		if (!console->frame->has_ended &&
		    (console->has_sent_command || !watch_wait_ns(console->watch, interval_ns)))
			step(console);
	}
	leave_screen();
	return true;
}
#endif
