#include "model/metric.h"

#include <math.h>
#include <strings.h>

#include "rt/text.h"
#include "tool.h"

enum { ITEMS = -1, UNKNOWN = -2 };

static int look_up(const struct profile *profile, const char *name, size_t length)
{
	int found = length == strlen("items") && strncasecmp(name, "items", length) == 0 ? ITEMS
											 : UNKNOWN;

	for (size_t i = 0; i < profile->event_count; i++) {
		const char *known = profile->events[i].name;

		if (strncasecmp(known, name, length) != 0)
			continue;
		if (!known[length])
			return (int)i;
		if (strcmp(known + length, ":u") == 0)
			found = (int)i;
	}
	return found;
}

static bool knows(void *profile, const char *name, size_t length)
{
	return look_up(profile, name, length) != UNKNOWN;
}

static struct step make_step(const struct profile *profile, const struct pms_term *term)
{
	struct step step = {.kind = term->kind, .event = UNKNOWN};

	if (term->kind == PMS_TERM_NAME) {
		step.event = look_up(profile, term->text, term->length);
	} else if (term->kind == PMS_TERM_NUMBER) {
		char *digits = checked(strndup(term->text, term->length));

		step.number = strtod(digits, NULL);
		free(digits);
	}
	return step;
}

void evaluator_init(struct evaluator *evaluator, const struct profile *profile,
		    const struct metric *metric)
{
	int time = profile_find_event(profile, "time");
	struct pms_formula formula;
	bool in_rows = false;

	*evaluator = (struct evaluator){.metric = metric};
	evaluator->needs_calls = strstr(metric->unit, "/item") || strstr(metric->unit, "/call");
	if (pms_formula_parse(&formula, metric->formula, knows, (void *)profile))
		return;
	for (; evaluator->count < formula.count; evaluator->count++) {
		struct step step = make_step(profile, &formula.terms[evaluator->count]);

		evaluator->steps[evaluator->count] = step;
		evaluator->needs_calls |= step.event == ITEMS;
		if (step.event >= 0 && step.event != time) {
			evaluator->is_system |= profile->events[step.event].is_system;
			evaluator->lacks_event |= !profile->events[step.event].source;
			in_rows |= event_is_in_rows(&profile->events[step.event]);
		}
	}
	evaluator->is_system &= !in_rows;
}

static double operate(enum pms_term_kind kind, double a, double b)
{
	if (isnan(a) || isnan(b))
		return NAN;
	switch (kind) {
	case PMS_TERM_ADD:
		return a + b;
	case PMS_TERM_SUBTRACT:
		return a - b;
	case PMS_TERM_MULTIPLY:
		return a * b;
	case PMS_TERM_DIVIDE:
		return b != 0 ? a / b : NAN;
	case PMS_TERM_MIN:
		return PMS_MIN(a, b);
	default:
		return PMS_MAX(a, b);
	}
}

double evaluator_run(const struct evaluator *evaluator, const double *values, double items)
{
	double stack[PMS_FORMULA_TERMS] = {NAN};
	size_t depth = 0;

	for (const struct step *step = evaluator->steps; step < evaluator->steps + evaluator->count;
	     step++) {
		if (step->kind == PMS_TERM_NUMBER) {
			stack[depth++] = step->number;
		} else if (step->kind == PMS_TERM_NAME) {
			stack[depth++] = step->event == ITEMS ? items : values[step->event];
		} else if (depth >= 2) {
			depth--;
			stack[depth - 1] = operate(step->kind, stack[depth - 1], stack[depth]);
		}
	}
	return isfinite(stack[0]) ? stack[0] : NAN;
}

static double items_per_call(const struct profile *profile, const struct figures *figures)
{
	struct sums time = figures_sums(figures, profile_clock(profile));

	return time.measured ? (double)time.items / (double)time.measured : NAN;
}

double mean_self(const struct profile *profile, const struct figures *figures, int event,
		 bool has_items)
{
	struct sums sums = figures_sums(figures, event);

	if (!sums.measured)
		return NAN;
	if (has_items && sums.items)
		return (double)sums.self / (double)sums.items * items_per_call(profile, figures);
	return (double)sums.self / (double)sums.measured;
}

double evaluator_run_on_row(const struct evaluator *evaluator, const struct profile *profile,
			    const struct figures *figures, bool has_items)
{
	double values[PROFILE_EVENTS_MAX];

	for (const struct step *step = evaluator->steps; step < evaluator->steps + evaluator->count;
	     step++)
		if (step->event >= 0)
			values[step->event] = mean_self(profile, figures, step->event, has_items);
	return evaluator_run(evaluator, values, has_items ? items_per_call(profile, figures) : 1);
}

const struct metric *metric_find(const struct profile *profile, const char *name)
{
	TABLE_EACH(profile->metrics, metric)
		if (strcasecmp(metric->name, name) == 0)
			return metric;
	return NULL;
}

char *metric_unit(const struct metric *metric, bool has_items)
{
	const char *unit = metric->unit, *per = has_items ? NULL : strstr(unit, "/item");

	return per ? format_text("%.*s/call%s", (int)(per - unit), unit, per + strlen("/item"))
		   : format_text("%s", unit);
}

bool metric_is_top_down(const struct metric *metric)
{
	return strcasestr(metric->bundle, "topdown") && pms_starts_with(metric->unit, "%");
}
