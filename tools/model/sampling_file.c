#include "model/sampling_file.h"

#include "tool.h"

#define FIELD(name) #name, offsetof(struct sampling, name)

static const struct sum_field fields[] = {
	{FIELD(cpu_ns)}, {FIELD(user_ns)},	   {FIELD(in_pmshim)},
	{FIELD(lost)},	 {FIELD(in_hooked_calls)},
};

static uint64_t *field_of(const struct sampling *sampling, size_t index)
{
	return (uint64_t *)((char *)sampling + fields[index].offset);
}

void sampling_load(struct loader *loader, const struct json *report)
{
	const struct json *object = get_optional(loader, report, "sampling", JSON_OBJECT);
	struct sampling *sampling = &loader->profile->sampling;
	const struct json *waits;

	if (!object)
		return;
	for (size_t i = 0; i < PMS_COUNT(fields); i++)
		add_count(field_of(sampling, i), get_count(loader, object, fields[i].name));
	waits = get(loader, object, "waits", JSON_ARRAY);
	JSON_EACH(waits, each) {
		struct wait model = {.thread = get_text(loader, each, "thread")};

		model.call = get_text(loader, each, "call");
		model.caller = get_text(loader, each, "caller");
		add_count(&TABLE_GET(sampling->waits, model, caller)->ns,
			  get_count(loader, each, "ns"));
	}
}

void sampling_save(struct pms_json *json, const struct profile *profile)
{
	if (profile_samples(profile) < 0)
		return;
	pms_json_line(json);
	pms_json_open(json, "sampling", '{');
	for (size_t i = 0; i < PMS_COUNT(fields); i++)
		pms_json_number(json, fields[i].name, *field_of(&profile->sampling, i));
	pms_json_open(json, "waits", '[');
	TABLE_EACH(profile->sampling.waits, wait) {
		pms_json_line(json);
		pms_json_open(json, NULL, '{');
		pms_json_text(json, "thread", wait->thread);
		pms_json_text(json, "call", wait->call);
		pms_json_text(json, "caller", wait->caller);
		pms_json_number(json, "ns", wait->ns);
		pms_json_close(json, '}');
	}
	pms_json_close(json, ']');
	pms_json_close(json, '}');
}
