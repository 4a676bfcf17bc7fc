#include "explore/survey.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>

#include "explore/sampler.h"
#include "explore/tasks.h"
#include "render/next_step.h"
#include "rt/sys.h"
#include "tool.h"

#define PERIOD_NS (PMS_NS_PER_SECOND / 199)
#define READ_EVERY_NS 50000000
#define FEWEST_SAMPLES 10

struct spot {
	UT_hash_handle hh;
	struct code_module *module;
	uint64_t offset; /* in its file */

	uint64_t samples;
};

struct survey {
	char **command;
	struct sampler *sampler;
	pthread_t reader;
	sem_t stop;
	struct code code;
	struct tasks tasks;
	struct spot *spots;
};

static void take_sample(struct survey *survey, const struct perf_record *record)
{
	struct live_thread *thread =
		tasks_thread(&survey->tasks, record->pid, record->tid, record->time);
	uint64_t address = record->registers.values[REGISTER_IP];
	const struct mapping *mapping = space_mapping(&thread->process->space, address);
	struct spot model = {.module = mapping ? mapping->module : NULL};

	if (!mapping)
		return;
	if (model.module->role != MODULE_JIT)
		model.offset = address - mapping->file_start;
	TABLE_GET(survey->spots, model, offset)->samples++;
}

static void take_records(struct survey *survey)
{
	for (struct perf_record *record = sampler_take(survey->sampler), *next; record;
	     record = next) {
		next = record->next;
		if (record->kind == RECORD_SAMPLE)
			take_sample(survey, record);
		else
			tasks_apply(&survey->tasks, record);
		free(record);
	}
}

static void *read_until_stopped(void *argument)
{
	struct survey *survey = argument;
	struct timespec until;

	do {
		uint64_t next = pms_sys_clock_ns(CLOCK_REALTIME) + READ_EVERY_NS;

		take_records(survey);
		until = to_timespec(next);
	} while (sem_timedwait(&survey->stop, &until) < 0);
	take_records(survey);
	return NULL;
}

struct survey *survey_begin(char **command)
{
	struct survey *survey = checked(calloc(1, sizeof(*survey)));
	const char *problem = NULL;
	sigset_t all, before;
	bool has_begun;

	survey->command = command;
	survey->tasks.code = &survey->code;
	sem_init(&survey->stop, 0, 0);
	survey->sampler = sampler_open(PERIOD_NS, false, &problem);
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);
	has_begun = survey->sampler && !sampler_add(survey->sampler, 0, true) &&
		    pthread_create(&survey->reader, NULL, read_until_stopped, survey) == 0;
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (has_begun)
		return survey;
	survey_free(survey);
	return NULL;
}

void survey_stop(struct survey *survey)
{
	if (!survey)
		return;
	sem_post(&survey->stop);
	pthread_join(survey->reader, NULL);
	sampler_stop(survey->sampler);
}

struct hooked_function {
	UT_hash_handle hh;
	const struct code_module *module;
	uint64_t address;
};

struct module_tally {
	UT_hash_handle hh;
	const struct code_module *module;

	uint64_t unhooked;
};

static struct hooked_function *list_hooked(struct survey *survey, const struct profile *profile)
{
	struct hooked_function *hooked = NULL;

	TABLE_EACH(profile->modules, file) {
		char *real = realpath(file->path, NULL);

		TABLE_EACH(survey->code.modules, module) {
			if (!real || strcmp(real, module->path) != 0 ||
			    !module_open(&survey->code, module, 0))
				continue;
			TABLE_EACH(profile->functions, function) {
				struct hooked_function model = {
					.module = module,
					.address = strtoull(function->address, NULL, 16)};

				if (function->file == file && function->was_hooked)
					TABLE_GET(hooked, model, address);
			}
		}
		free(real);
	}
	return hooked;
}

static bool is_hooked(struct survey *survey, const struct hooked_function *hooked,
		      const struct spot *spot)
{
	struct mapping byte = {spot->offset, spot->offset + 1, 0, spot->module};
	struct hooked_function model = {.module = spot->module};

	if (!spot->module->is_open)
		return false;
	model.address =
		code_function_at(&survey->code, spot->module, spot->offset - mapping_bias(&byte))
			->address;
	return TABLE_FIND(hooked, model, address);
}

static uint64_t samples_in(const struct survey *survey, enum module_role role)
{
	uint64_t count = 0;

	TABLE_EACH(survey->spots, spot)
		count += spot->module->role == role ? spot->samples : 0;
	return count;
}

/* Returns the number of the program's samples. */
static uint64_t tally(struct survey *survey, const struct profile *profile,
		      struct module_tally **tallies)
{
	struct hooked_function *hooked = list_hooked(survey, profile);
	/* Stubs are anonymous code too, and take less time than the probes that they lead to. */
	bool has_jit = samples_in(survey, MODULE_JIT) > samples_in(survey, MODULE_PMSHIM);
	uint64_t all = 0;

	TABLE_EACH(survey->spots, spot) {
		struct module_tally model = {.module = spot->module};

		if (spot->module->role == MODULE_PMSHIM ||
		    (spot->module->role == MODULE_JIT && !has_jit))
			continue;
		all += spot->samples;
		if (!is_hooked(survey, hooked, spot))
			TABLE_GET(*tallies, model, module)->unhooked += spot->samples;
	}
	FREE_TABLE(hooked, (void)0);
	return all;
}

void survey_advise(struct survey *survey, const struct profile *profile)
{
	struct module_tally *tallies = NULL, *most = NULL;
	uint64_t all = survey ? tally(survey, profile, &tallies) : 0, unhooked = 0;

	TABLE_EACH(tallies, each) {
		unhooked += each->unhooked;
		most = !most || each->unhooked > most->unhooked ? each : most;
	}
	if (most && all >= FEWEST_SAMPLES && 2 * unhooked > all) {
		char *words = quote_command((const char *const *)survey->command, SIZE_MAX);

		complain(
			"about %lu%% of the CPU time was in code that was not hooked, above all in %s, and shows as its callers' self; to see where, run: pmshim explore --%s",
			100 * unhooked / all, most->module->name, words);
		free(words);
	}
	FREE_TABLE(tallies, (void)0);
}

void survey_free(struct survey *survey)
{
	if (!survey)
		return;
	if (survey->sampler)
		sampler_close(survey->sampler);
	FREE_TABLE(survey->spots, (void)0);
	tasks_free(&survey->tasks);
	code_free(&survey->code);
	free(survey);
}
