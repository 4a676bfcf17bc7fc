#include "segment/request.h"

#include "rt/text.h"

typedef void converter(struct pms_request *request, const char **text, void *context);

static void convert_texts(struct pms_request *request, converter *convert, void *context)
{
	struct pms_event_list *list = &request->list;

	for (struct pms_event *event = list->events; event < list->events + list->count; event++) {
		convert(request, &event->problem, context);
		event->spelling = event->origin = event->pmu = NULL;
	}
	for (unsigned i = 0; i < list->note_count; i++)
		convert(request, &list->notes[i], context);
	for (unsigned i = 0; i < request->metric_count; i++) {
		struct pms_metric *metric = &request->metrics[i];
		const char **texts[] = {&metric->bundle, &metric->name, &metric->unit,
					&metric->formula, &metric->help};

		for (size_t k = 0; k < PMS_COUNT(texts); k++)
			convert(request, texts[k], context);
	}
}

static void to_offset(struct pms_request *request, const char **text, void *context)
{
	struct pms_text *texts = context;
	const char *given = *text;

	(void)request;
	if (given) {
		*text = (const char *)(texts->length + 1);
		pms_text_put(texts, given, strlen(given) + 1);
	}
}

bool pms_request_pack(struct pms_request *request, const struct pms_event_list *list,
		      const char *bundle)
{
	const struct pms_metric *metric = list->metrics;
	struct pms_text texts;

	*request = (struct pms_request){.list = *list};
	texts = PMS_TEXT(request->texts);
	for (; metric && request->metric_count < PMS_REQUEST_METRICS; metric = metric->next) {
		request->metrics[request->metric_count] = *metric;
		request->metrics[request->metric_count++].next = NULL;
	}
	request->list.metrics = NULL;
	convert_texts(request, to_offset, &texts);
	return pms_format(request->bundle, sizeof(request->bundle), "%s", bundle) && !metric &&
	       !texts.cut;
}

static void to_pointer(struct pms_request *request, const char **text, void *unused)
{
	(void)unused;
	*text = request->texts + PMS_MIN((uintptr_t)*text - 1, sizeof(request->texts) - 1);
}

static void normalize_bool(bool *flag)
{
	*flag = *(const unsigned char *)flag != 0;
}

void pms_request_unpack(struct pms_request *request)
{
	struct pms_event_list *list = &request->list;

	list->count = PMS_MIN(list->count, PMS_CHOSEN_MAX);
	list->set_count = PMS_MIN(list->set_count, PMS_CHOSEN_MAX);
	list->note_count = PMS_MIN(list->note_count, PMS_CHOSEN_MAX);
	list->core_kinds = PMS_MIN(list->core_kinds, PMS_CORE_KINDS_MAX);
	list->chosen = true;
	normalize_bool(&list->timed);
	request->metric_count = PMS_MIN(request->metric_count, PMS_REQUEST_METRICS);
	request->texts[sizeof(request->texts) - 1] = request->bundle[sizeof(request->bundle) - 1] =
		'\0';
	convert_texts(request, to_pointer, NULL);
	for (struct pms_event *event = list->events; event < list->events + list->count; event++) {
		event->name[sizeof(event->name) - 1] = '\0';
		event->problem = *event->problem ? event->problem : NULL;
		normalize_bool(&event->code.user);
		normalize_bool(&event->code.kernel);
		normalize_bool(&event->code.any_core);
		normalize_bool(&event->in_nanoseconds);
	}
	list->metrics = NULL;
	for (unsigned i = request->metric_count; i--; list->metrics = &request->metrics[i])
		request->metrics[i].next = list->metrics;
}
