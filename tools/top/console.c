#include "top/console.h"

#include <wctype.h>

#include "attach/orders.h"
#include "config/files.h"
#include "live/control.h"
#include "tool.h"
#include "top/show.h"

struct prompt {
	const char *question;
	/* The answers that Tab cycles through; NULL after the last. */
	const char *(*offer)(const struct console *console, size_t choice);
	void (*accept)(struct console *console, const char *answer);
};

const char console_help[] = "\n"
			    "t        by thread, or by callee\n"
			    "s        sort by a column; Tab offers them\n"
			    "/        filter names by a glob or a part; nothing for all\n"
			    "b        switch the process to other bundles; Tab offers them\n"
			    "x        stop the process's measuring, or start it\n"
			    "+        hook more functions, as 'pmshim ctl PID hook' does\n"
			    "-        unhook functions; Tab offers those on the screen\n"
			    "p Space  pause the display, or go on\n"
			    "a        all rows, or those that fit; arrows, PgUp and PgDn scroll\n"
			    "h ?      this help\n"
			    "q        quit, and leave the process as it is\n"
			    "\n"
			    "Figures are of the calls that ended in the last interval.\n"
			    "-        not measured\n"
			    "~        an estimate, scaled up from the part that was measured\n"
			    "?        a cost that is within the probes' own noise\n";

static const char *offer_sort(const struct console *console, size_t choice)
{
	static const char *const keys[] = {"self", "total", "calls", "items", "name"};
	const struct profile *profile = &console->frame->interval.profile;

	if (choice < PMS_COUNT(keys))
		return keys[choice];
	choice -= PMS_COUNT(keys);
	for (size_t i = 0; i < profile->event_count; i++)
		if (event_is_in_rows(&profile->events[i]) && !choice--)
			return profile->events[i].name;
	TABLE_EACH(profile->metrics, metric)
		if (!choice--)
			return metric->name;
	return NULL;
}

static void accept_sort(struct console *console, const char *answer)
{
	if (!*answer || !frame_can_sort(console->frame, answer))
		return;
	snprintf(console->sort, sizeof(console->sort), "%s", answer);
	console->view.query.sort = console->sort;
}

static void accept_filter(struct console *console, const char *answer)
{
	snprintf(console->filter, sizeof(console->filter), "%s", answer);
	console->view.query.filter = *answer ? console->filter : NULL;
}

static const char *offer_bundle(const struct console *console, size_t choice)
{
	(void)console;
	return pms_built_in_bundles[choice].name;
}

static void send_command(struct console *console, bool starts, const struct pms_request *request)
{
	if (console->frame->has_ended) {
		complain("pid %d: it has ended, and cannot be steered; press q",
			 console->frame->pid);
		return;
	}
	watch_control(console->watch, starts, request);
	console->has_sent_command = true;
	console->is_paused = false;
}

static void accept_bundle(struct console *console, const char *answer)
{
	static struct pms_request request;

	if (*answer && control_prepare(&request, answer, NULL))
		send_command(console, true, &request);
}

static void change_hooks(struct console *console, enum pms_remote_verb verb, const char *answer)
{
	if (!answer[strspn(answer, ", ")])
		return;
	order_give_all(console->frame->pid, true, &(struct order){.verb = verb, .items = answer});
	console->has_sent_command = true;
	console->is_paused = false;
}

static void accept_hook(struct console *console, const char *answer)
{
	change_hooks(console, PMS_REMOTE_HOOK, answer);
}

static void accept_unhook(struct console *console, const char *answer)
{
	change_hooks(console, PMS_REMOTE_UNHOOK, answer);
}

static const char *offer_called(const struct console *console, size_t choice)
{
	TABLE_EACH(console->frame->interval.profile.callees, callee)
		if (callee->function->file && !choice--)
			return callee->function->symbol;
	return NULL;
}

static const struct prompt hook_prompt = {"Hook: ", NULL, accept_hook},
			   unhook_prompt = {"Unhook (Tab offers): ", offer_called, accept_unhook};
static const struct prompt sort_prompt = {"Sort by (Tab offers): ", offer_sort, accept_sort},
			   filter_prompt = {"Filter: ", NULL, accept_filter},
			   bundle_prompt = {"Bundles (Tab offers): ", offer_bundle, accept_bundle};

static void offer_next(struct console *console)
{
	const char *text = console->prompt->offer(console, console->choice++);

	if (!text) {
		text = console->prompt->offer(console, 0);
		console->choice = 1;
	}
	if (!text || mbstowcs(console->typed, text, CONSOLE_TYPED_MAX - 1) == (size_t)-1)
		console->typed[0] = L'\0';
}

static void type(struct console *console, wchar_t key)
{
	const struct prompt *prompt = console->prompt;
	size_t length = wcslen(console->typed);

	if (key == L'\n' || key == L'\r') {
		char *answer = format_text("%ls", console->typed);

		console->prompt = NULL;
		prompt->accept(console, answer);
		free(answer);
	} else if (key == CONSOLE_ESCAPE) {
		console->prompt = NULL;
	} else if (key == L'\t' && prompt->offer) {
		offer_next(console);
	} else if ((key == L'\b' || key == L'\177') && length) {
		console->typed[length - 1] = L'\0';
	} else if (iswprint(key) && length < CONSOLE_TYPED_MAX - 1) {
		console->typed[length] = key;
		console->typed[length + 1] = L'\0';
	}
}

static void ask(struct console *console, const struct prompt *prompt)
{
	console->prompt = prompt;
	console->typed[0] = L'\0';
	console->choice = 0;
}

static void obey(struct console *console, wchar_t key)
{
	struct query *query = &console->view.query;

	if (key == L't')
		query->by = query->by == BY_THREAD ? BY_CALLEE : BY_THREAD;
	else if (key == L's')
		ask(console, &sort_prompt);
	else if (key == L'/')
		ask(console, &filter_prompt);
	else if (key == L'b')
		ask(console, &bundle_prompt);
	else if (key == L'+')
		ask(console, &hook_prompt);
	else if (key == L'-')
		ask(console, &unhook_prompt);
	else if (key == L'x')
		send_command(console, console->frame->stopped == console->frame->processes, NULL);
	console->is_paused ^= key == L'p' || key == L' ';
	console->shows_all ^= key == L'a';
	console->shows_help = key == L'h' || key == L'?';
	console->is_done = key == L'q';
}

void console_press(struct console *console, wchar_t key)
{
	if (console->prompt)
		type(console, key);
	else if (console->shows_help)
		console->shows_help = false;
	else
		obey(console, key);
}

char *console_footer(const struct console *console)
{
	const struct query *query = &console->view.query;
	char *text, *safe;

	if (console->prompt)
		text = format_text("%s%ls", console->prompt->question, console->typed);
	else if (console->shows_help)
		text = format_text("Press any key.");
	else
		text = format_text(
			"q quit  h help  t threads  s sort:%s  / filter%s%s  b bundle  +- hooks  x %s",
			query->sort ? query->sort : "self", query->filter ? ":" : "",
			query->filter ? query->filter : "",
			console->frame->stopped == console->frame->processes ? "start" : "stop");
	safe = printable(text);
	free(text);
	return safe;
}
