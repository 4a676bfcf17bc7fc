#include "config/template.h"

#include "rt/file.h"

const char *pms_environment_rank(char **environment)
{
	static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
					    "MV2_COMM_WORLD_RANK", "SLURM_PROCID"};

	for (size_t i = 0; i < PMS_COUNT(names); i++) {
		const char *rank = pms_environment_value(environment, names[i]);

		if (rank)
			return rank;
	}
	return NULL;
}

static void add_literal(struct pms_text *out, const char *text)
{
	for (; text && *text; text++)
		pms_text_add(out, *text == '%' ? "%%%c" : "%c", *text);
}

static void add_value(struct pms_text *out, char **environment, const char *value)
{
	if (environment)
		add_literal(out, value);
	else
		pms_text_add(out, "%%p");
}

static const char *fill_in(struct pms_text *out, const char *text, char **environment)
{
	for (const char *end; *text; text++) {
		if (*text != '%') {
			pms_text_put(out, text, 1);
		} else if (*++text && strchr("peh%", *text)) {
			pms_text_put(out, text - 1, 2);
		} else if (*text == 'r') {
			end = pms_environment_rank(environment);
			add_value(out, environment, end ? end : "0");
		} else if (*text == 'q' && text[1] == '{' && (end = strchr(text, '}'))) {
			add_value(out, environment,
				  pms_environment_get(environment, text + 2, end - text - 2));
			text = end;
		} else {
			return "a % is not understood; use %p, %e, %h, %r, %q{VAR} or %%";
		}
	}
	return NULL;
}

static bool is_directory(const char *form, char *scratch)
{
	struct pms_text path = pms_text_over(scratch, PMS_PATH_MAX);
	struct stat status;

	pms_template_expand(&path, form, &(struct pms_template_values){"%", "%", "%"}, false);
	return !*pms_base_name(path.data) ||
	       (pms_file_stat(path.data, 0, &status) == 0 && S_ISDIR(status.st_mode));
}

const char *pms_template_parse(const char *text, char **environment, struct pms_parser *parser)
{
	char *buffers = pms_pool_take(parser->pool, 2 * (size_t)PMS_PATH_MAX);
	struct pms_text given, out;
	const char *problem;

	if (!buffers)
		return NULL;
	out = pms_text_over(buffers, PMS_PATH_MAX);
	given = pms_text_over(buffers + PMS_PATH_MAX, PMS_PATH_MAX);
	problem = fill_in(&given, text, environment);
	if (given.data[0] != '/') {
		add_literal(&out, parser->directory);
		pms_text_add(&out, "/");
	}
	pms_text_add(&out, "%s", given.data);
	if (is_directory(out.data, given.data))
		pms_text_add(&out, "%s%s", *pms_base_name(out.data) ? "/" : "", PMS_DEFAULT_OUTPUT);

	if (!problem && (out.cut || given.cut))
		problem = "the path is too long; use a shorter one";
	if (problem)
		pms_parse_complain(parser, "PMSHIM_OUTPUT: '%.*s': %s", 200, text, problem);
	return problem ? NULL : out.data;
}

void pms_template_expand(struct pms_text *path, const char *form,
			 const struct pms_template_values *values, bool as_glob)
{
	for (; *form; form++) {
		/* A template that was cut short, or read from a damaged segment, may end in a %. */
		if (*form == '%' && form[1] && *++form != '%')
			pms_text_add(path, "%s",
				     *form == 'p'   ? values->pid
				     : *form == 'e' ? values->program
						    : values->host);
		else
			pms_text_add(path, as_glob && strchr("*?[\\", *form) ? "\\%c" : "%c",
				     *form);
	}
}

bool pms_template_has(const char *form, size_t length, const char *letters)
{
	for (size_t i = 0; i + 1 < length; i++)
		if (form[i] == '%' && strchr(letters, form[++i]))
			return true;
	return false;
}
