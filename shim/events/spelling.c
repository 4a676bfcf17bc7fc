#include "events/spelling.h"

#include <linux/perf_event.h>

#include "arch/arch.h"
#include "events/generic.h"
#include "events/pfm.h"
#include "rt/file.h"

#define TERMS_BYTES_MAX 256 /* of an event's file in sysfs */

const char pms_spelling_no_pmu[] = "this machine has no such PMU; see 'pmshim list events'";
static const char bad_modifier[] = "the modifier is not known; use :u, :k or :uk";
static const char no_memory[] = "out of memory; raise 'ulimit -v'";

static bool consists_of(const char *text, const char *letters)
{
	while (*text && strchr(letters, pms_lower(*text)))
		text++;
	return !*text;
}

/* Only u and k matter. The other modifiers of perf do not change what a thread counts. */
static const char *parse_modifiers(struct pms_event *event, char *letters)
{
	if (!letters)
		return NULL;
	if (!*letters || !consists_of(letters, "ukhgipsdwebr:"))
		return bad_modifier;
	for (char *at = letters; *at; at++) {
		if (*at == 'U' || *at == 'K')
			*at = pms_lower(*at);
		event->code.user |= *at == 'u';
		event->code.kernel |= *at == 'k';
	}
	if ((strchr(letters, 'h') && !event->code.user && !event->code.kernel) ||
	    (strchr(letters, 'G') && !strchr(letters, 'H')))
		return "a hypervisor or guest alone cannot be counted for a call; use :u, :k or :uk";
	return NULL;
}

static bool encode_raw(struct pms_event_code *code, char *name)
{
	const char *digits = name + (pms_starts_with_nocase(name, "r0x") ? 3 : 1), *end;
	uint64_t config;

	if (pms_lower(*name) != 'r' || !(end = pms_parse_number(digits, 16, &config)) || *end)
		return false;
	code->config = config;
	for (; *name; name++)
		*name = pms_lower(*name);
	return true;
}

/* On a hybrid CPU, the high half of a generic code names the PMU. */
static bool set_generic(struct pms_event *event, const struct pms_pmu *pmu, char *name,
			const struct pms_pmus *pmus)
{
	struct pms_event_code code;

	if (!pmu->is_core || !pms_generic_encode(&code, name) || code.type == PERF_TYPE_SOFTWARE)
		return false;
	event->code.type = code.type;
	event->code.config = code.config;
	if (pmus->core_count > 1 && !pmu->is_assumed)
		event->code.config |= (uint64_t)pms_pmu_type(pmu) << 32;
	return true;
}

static bool is_about_sampling(const char *term)
{
	static const char *const terms[] = {"period",	  "freq",	"time",
					    "call-graph", "stack-size", "inherit",
					    "no-inherit", "percore",	"metric-id"};

	for (size_t i = 0; i < PMS_COUNT(terms); i++)
		if (pms_equal_nocase(term, terms[i]))
			return true;
	return false;
}

static const char *set_term(struct pms_event *event, const struct pms_pmu *pmu, const char *term,
			    char *text)
{
	const char *end;
	uint64_t value = 1;

	/* An event in sysfs may leave a term for the user to fill in, as in core=?. */
	if (!*term || is_about_sampling(term) || (text && strcmp(text, "?") == 0))
		return NULL;
	if (text && (!(end = pms_parse_integer(pms_trim(text), &value)) || *end))
		return "a term's value is not a number; write it as in event=0xc0 or cmask=2";
	return pms_pmu_set_term(pmu, &event->code, term, value);
}

static const char *set_listed_terms(struct pms_event *event, const struct pms_pmu *pmu, char *terms)
{
	const char *problem = NULL;

	while (terms && !problem) {
		char *value = pms_parse_cut(&terms, ",");
		const char *term = pms_trim(pms_parse_cut(&value, "="));

		problem = set_term(event, pmu, term, value);
	}
	return problem;
}

static const char *set_name(struct pms_event *event, char *name)
{
	size_t length = strlen(name);

	if (length >= 2 && *name == '\'' && name[length - 1] == '\'') {
		name[length - 1] = '\0';
		name++;
	}
	event->is_named = true;
	return *name && pms_format(event->name, sizeof(event->name), "%s", name)
		       ? NULL
		       : "name= is empty or too long; give it 1 to 127 bytes";
}

/* One item between the slashes: a term, an event in sysfs, a raw code, a generic name or name=. */
static const char *set_user_term(struct pms_event *event, const struct pms_pmu *pmu, char *value,
				 struct pms_pmus *pmus)
{
	char *term = pms_trim(pms_parse_cut(&value, "=")), listed[TERMS_BYTES_MAX];

	if (value && pms_equal_nocase(term, "name"))
		return set_name(event, pms_trim(value));
	if (value || !*term)
		return set_term(event, pmu, term, value);
	if (pms_pmu_event(pmu, term, listed, sizeof(listed)))
		return set_listed_terms(event, pmu, listed);
	if (set_generic(event, pmu, term, pmus) || encode_raw(&event->code, term))
		return NULL;
	return set_term(event, pmu, term, NULL);
}

static void bind_to_pmu(struct pms_event *event, const struct pms_pmu *pmu)
{
	event->code.type = pms_pmu_type(pmu);
	event->code.scope = pms_pmu_scope(pmu);
	event->pmu = pmu->is_assumed ? NULL : pmu->name;
}

/* Parses PMU/TERM,.../MODIFIERS. */
static const char *encode_terms(struct pms_event *event, char *text, struct pms_pmus *pmus)
{
	const char *name = pms_trim(pms_parse_cut(&text, "/")), *problem;
	char *terms = text ? pms_parse_cut(&text, "/") : NULL;
	const struct pms_pmu *pmu = pms_pmus_find(pmus, name);

	if (!text || !*name || consists_of(terms, " ,"))
		return "it is not of the form PMU/TERMS/; write it as in cpu/event=0xc0,umask=1/";
	problem = parse_modifiers(event, *text ? pms_trim(text) : NULL);
	if (pmu)
		bind_to_pmu(event, pmu);
	while (terms && !problem) {
		char *term = pms_trim(pms_parse_cut(&terms, ","));

		if (pmu)
			problem = set_user_term(event, pmu, term, pmus);
		else if (pms_starts_with_nocase(term, "name="))
			problem = set_name(event, term + strlen("name="));
	}
	if (event->code.scope == PMS_SCOPE_SYSTEM &&
	    !(event->pmu = pms_pool_copy(pmus->pool, name)))
		return no_memory;
	return problem || pmu ? problem : pms_spelling_no_pmu;
}

/* Whether each kind of core lists the event with these terms. */
static bool is_on_every_core(struct pms_pmus *pmus, const char *name, const char *terms)
{
	char other[TERMS_BYTES_MAX];

	for (const struct pms_pmu *pmu = pms_pmus_list(pmus); pmu; pmu = pmu->next)
		if (pmu->is_core &&
		    (!pms_pmu_event(pmu, name, other, sizeof(other)) || strcmp(terms, other) != 0))
			return false;
	return true;
}

static const struct pms_pmu *find_listed(struct pms_pmus *pmus, const char *name, char *terms)
{
	const struct pms_pmu *first = pms_pmus_list(pmus);
	const struct pms_pmu *pmu =
		pmus->core_count ? pms_pmus_main_core(pmus) : pms_pmus_find(pmus, "cpu");

	if (pmu && pms_pmu_event(pmu, name, terms, TERMS_BYTES_MAX))
		return pmu;
	for (int cores = 1; cores >= 0; cores--)
		for (pmu = first; pmu; pmu = pmu->next)
			if (pmu->is_core == cores &&
			    pms_pmu_event(pmu, name, terms, TERMS_BYTES_MAX))
				return pmu;
	return NULL;
}

static bool encode_listed(struct pms_event *event, char *name, struct pms_pmus *pmus)
{
	char terms[TERMS_BYTES_MAX];
	const struct pms_pmu *pmu = find_listed(pmus, name, terms);

	if (!pmu)
		return false;
	if (pmu->is_core && pmus->core_count > 1 && is_on_every_core(pmus, name, terms))
		event->code.type = PERF_TYPE_RAW;
	else
		bind_to_pmu(event, pmu);
	event->problem = set_listed_terms(event, pmu, terms);
	if (event->code.scope == PMS_SCOPE_SYSTEM)
		event->pmu = pms_pmu_stem(pmu, pmus->pool);
	for (; *name; name++)
		*name = pms_lower(*name);
	return true;
}

/* Parses SYSTEM:NAME. On success, *modifiers is the text after it. */
static bool encode_tracepoint(struct pms_event *event, char *text, char **modifiers)
{
	static const char *const roots[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
	int system = (int)pms_spelling_length(text, ":"), length;
	char path[PMS_SPELLING_MAX + 64], id[16];

	if (!text[system] || strchr(text, '.'))
		return false;
	length = (int)pms_spelling_length(text + system + 1, ":");
	for (size_t i = 0; i < PMS_COUNT(roots); i++) {
		pms_format(path, sizeof(path), "%s/events/%.*s/%.*s/id", roots[i], system, text,
			   length, text + system + 1);
		if (pms_file_read(path, id, sizeof(id)) > 0 &&
		    pms_parse_number(id, 10, &event->code.config)) {
			event->code.type = PERF_TYPE_TRACEPOINT;
			*modifiers = text[system + 1 + length] ? text + system + length + 2 : NULL;
			return true;
		}
	}
	return false;
}

/* libpfm4 has modifiers of its own, and rejects perf's :uk and :pp. */
static const char *leave_to_libpfm(struct pms_event *event, char *text, struct pms_pool *pool)
{
	for (char *last; (last = strrchr(text, ':')) && last[1] && consists_of(last + 1, "ukp");) {
		parse_modifiers(event, last + 1);
		*last = '\0';
	}
	event->spelling = pms_pool_copy(pool, text);
	return event->spelling ? pms_pfm_wanted : no_memory;
}

/* Parses NAME:MODIFIERS, and rewrites the text in perf's letter case. */
static const char *encode_name(struct pms_event *event, char *text, struct pms_pmus *pmus)
{
	char *colon = strchr(text, ':'), *modifiers = colon ? colon + 1 : NULL;
	bool known;

	if (colon)
		*colon = '\0';
	event->code.type = PERF_TYPE_RAW;
	known = pms_generic_encode(&event->code, text) || encode_raw(&event->code, text) ||
		((!colon || consists_of(modifiers, "ukp:")) && encode_listed(event, text, pmus));
	if (colon)
		*colon = ':';
	if (known || encode_tracepoint(event, text, &modifiers))
		return event->problem ? event->problem : parse_modifiers(event, modifiers);
	return leave_to_libpfm(event, text, pmus->pool);
}

void pms_spelling_encode(struct pms_event *event, const char *text, struct pms_pmus *pmus)
{
	char copy[PMS_SPELLING_MAX];

	*event = (struct pms_event){.spelling = text};
	pms_format(copy, sizeof(copy), "%s", text);
	if (pms_starts_with_nocase(text, "mem:"))
		event->problem = "a breakpoint cannot be counted for a call; use 'perf stat'";
	else if (strchr(text, '/'))
		event->problem = encode_terms(event, copy, pmus);
	else
		event->problem = encode_name(event, copy, pmus);
	if (!event->is_named)
		pms_format(event->name, sizeof(event->name), "%s",
			   pms_equal_nocase(copy, text) ? copy : text);
	if (!event->problem)
		pms_spelling_classify(event, pmus);
}

/* Finds an uncore event's PMU by its perf type, which is all that libpfm4 gives. */
static void find_by_type(struct pms_event *event, struct pms_pmus *pmus)
{
	for (const struct pms_pmu *pmu = pms_pmus_list(pmus); pmu && !event->pmu; pmu = pmu->next)
		if (pms_pmu_type(pmu) == event->code.type)
			bind_to_pmu(event, pmu);
}

static void classify_core(struct pms_event *event, struct pms_pmus *pmus)
{
	struct pms_event_code *code = &event->code;
	const struct pms_pmu *main_core = pms_pmus_main_core(pmus);
	int byte = pms_arch_share_byte(code->config);

	if (code->type >= PERF_TYPE_RAW && byte >= 0) {
		code->role = PMS_EVENT_SHARE;
		code->share_byte = byte;
	} else if (code->type >= PERF_TYPE_RAW && code->config &&
		   code->config == pms_arch_slots_config()) {
		code->role = PMS_EVENT_SLOTS;
	}
	/*
	 * On a hybrid CPU only the main cores have the top-down registers. The others would count
	 * something else.
	 */
	if (code->role != PMS_EVENT_PLAIN && main_core && !event->pmu)
		bind_to_pmu(event, main_core);
	code->any_core = pms_pmus_list(pmus) && pmus->core_count > 1 && !event->pmu;
}

static void classify_software(struct pms_event *event)
{
	uint64_t config = event->code.config;

	event->in_nanoseconds =
		config == PERF_COUNT_SW_CPU_CLOCK || config == PERF_COUNT_SW_TASK_CLOCK;
	/* These events occur in the kernel, so they stay at zero if it is excluded. */
	event->code.kernel |= config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
			      config == PERF_COUNT_SW_CPU_MIGRATIONS ||
			      config == PERF_COUNT_SW_CGROUP_SWITCHES;
}

void pms_spelling_classify(struct pms_event *event, struct pms_pmus *pmus)
{
	struct pms_event_code *code = &event->code;

	if (code->type == PERF_TYPE_SOFTWARE || code->type == PERF_TYPE_TRACEPOINT)
		code->scope = PMS_SCOPE_KERNEL;
	else if (code->type >= PERF_TYPE_MAX && !event->pmu)
		find_by_type(event, pmus);

	/*
	 * By default, count user space only. But tracepoints fire in the kernel, and PMUs outside
	 * the core reject exclude_kernel.
	 */
	if (!code->user && !code->kernel) {
		code->user = true;
		code->kernel = code->scope != PMS_SCOPE_CORE && code->type != PERF_TYPE_SOFTWARE;
	}
	if (code->type == PERF_TYPE_SOFTWARE)
		classify_software(event);
	else if (code->scope == PMS_SCOPE_CORE)
		classify_core(event, pmus);
}

size_t pms_spelling_length(const char *text, const char *ends)
{
	bool in_terms = false;
	size_t length = 0;

	for (; text[length] && (in_terms || !strchr(ends, text[length])); length++)
		in_terms ^= text[length] == '/';
	return length;
}
