/* Writes pprof's protocol buffer, which the caller compresses. It needs only two wire types:
 * varints and length-delimited fields. */
#include "export/export.h"
#include "tool.h"

/* The field numbers of profile.proto. */
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING };
enum { TIME_NANOS = 9, DURATION_NANOS, COMMENT = 13, DEFAULT_SAMPLE_TYPE };
enum { ID = 1 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE };
enum { MAPPING_FILE = 5, MAPPING_BUILD_ID, HAS_FUNCTIONS, HAS_FILENAMES, HAS_LINE_NUMBERS };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

struct message {
	FILE *out;
	char *bytes;
	size_t size;
};

struct location {
	UT_hash_handle hh;
	const struct callee *callee;

	uint64_t id;
};

struct writer {
	struct export_context *context;
	struct location *locations;
	uint64_t string_count;
};

static void put_varint(FILE *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		fputc((int)(value & 0x7f) | 0x80, out);
	fputc((int)value, out);
}

/* profile.proto uses int64, so a value must not pass INT64_MAX. */
static void put_number(FILE *out, unsigned field, uint64_t value)
{
	put_varint(out, field << 3 | WIRE_VARINT);
	put_varint(out, PMS_MIN(value, INT64_MAX));
}

static void put_bytes(FILE *out, unsigned field, const char *bytes, size_t size)
{
	put_varint(out, field << 3 | WIRE_BYTES);
	put_varint(out, size);
	fwrite(bytes, 1, size, out);
}

static FILE *begin(struct message *message)
{
	return message->out = checked(open_memstream(&message->bytes, &message->size));
}

static void end(struct message *message, FILE *out, unsigned field)
{
	fclose(message->out);
	put_bytes(out, field, checked(message->bytes), message->size);
	free(message->bytes);
}

/* Adds the text to the table of strings, and its index to `out`. */
static void put_text(struct writer *writer, FILE *out, unsigned field, const char *text)
{
	char *safe = printable(text);

	put_bytes(writer->context->out, STRING, safe, strlen(safe));
	put_number(out, field, ++writer->string_count);
	free(safe);
}

static void put_event(struct writer *writer, int event)
{
	const struct export_context *context = writer->context;
	char *caveat = export_caveat(context, event);
	struct message type;

	put_text(writer, begin(&type), TYPE_NAME, export_event_name(context, event));
	put_text(writer, type.out, TYPE_UNIT,
		 event != EVENT_CALLS && context->profile->events[event].in_nanoseconds
			 ? "nanoseconds"
			 : "count");
	end(&type, context->out, SAMPLE_TYPE);
	if (caveat)
		put_text(writer, context->out, COMMENT, caveat);
	free(caveat);
}

static void put_mapping(struct writer *writer, const struct module *module)
{
	struct message mapping;

	put_number(begin(&mapping), ID, module->id + 1);
	put_text(writer, mapping.out, MAPPING_FILE, module->path);
	put_text(writer, mapping.out, MAPPING_BUILD_ID, module->build_id);
	/* Mark the mapping as symbolized, so that pprof does not look for the binary. */
	for (unsigned field = HAS_FUNCTIONS; field <= HAS_LINE_NUMBERS; field++)
		put_number(mapping.out, field, true);
	end(&mapping, writer->context->out, MAPPING);
}

/* A callee is one function and one location, of the same id. */
static void put_callee(struct writer *writer, const struct branch *branch, uint64_t id)
{
	const struct function *function = branch->callee->function;
	struct source source = source_of(&writer->context->sources, function);
	struct message message, line;

	put_number(begin(&message), ID, id);
	put_text(writer, message.out, FUNCTION_NAME, branch->label);
	put_text(writer, message.out, FUNCTION_SYMBOL, function->symbol);
	put_text(writer, message.out, FUNCTION_FILE, source.file ? source.file : "");
	put_number(message.out, FUNCTION_LINE, source.line);
	end(&message, writer->context->out, FUNCTION);

	put_number(begin(&message), ID, id);
	put_number(message.out, LOCATION_MAPPING, function->file ? function->file->id + 1 : 0);
	put_number(begin(&line), LINE_FUNCTION, id);
	put_number(line.out, LINE_NUMBER, source.line);
	end(&line, message.out, LOCATION_LINE);
	end(&message, writer->context->out, LOCATION);
}

static uint64_t location_of(struct writer *writer, const struct branch *branch)
{
	struct location model = {.callee = branch->callee, .id = HASH_COUNT(writer->locations) + 1};
	uint64_t id = TABLE_GET(writer->locations, model, callee)->id;

	if (id == model.id)
		put_callee(writer, branch, id);
	return id;
}

static void put_sample(struct writer *writer, const struct branch *branch)
{
	const struct export_context *context = writer->context;
	struct message sample;

	begin(&sample);
	for (const struct branch *frame = branch; frame; frame = frame->parent)
		put_number(sample.out, SAMPLE_LOCATION, location_of(writer, frame));
	for (size_t i = 0; i < context->event_count; i++)
		put_number(sample.out, SAMPLE_VALUE,
			   export_self(context, branch, context->events[i]));
	end(&sample, context->out, SAMPLE);
}

static void export_pprof(struct export_context *context)
{
	struct writer writer = {.context = context};

	put_bytes(context->out, STRING, "", 0);
	for (size_t i = 0; i < context->event_count; i++)
		put_event(&writer, context->events[i]);
	put_text(&writer, context->out, DEFAULT_SAMPLE_TYPE,
		 export_event_name(context, context->chosen));
	put_number(context->out, TIME_NANOS, context->profile->longest->started_ns);
	put_number(context->out, DURATION_NANOS, profile_duration(context->profile));
	TABLE_EACH(context->profile->modules, module)
		put_mapping(&writer, module);
	for (size_t i = 0; i < context->tree.count; i++)
		if (figures_are_used(&context->tree.branches[i]->figures))
			put_sample(&writer, context->tree.branches[i]);
	FREE_TABLE(writer.locations, (void)0);
}

const struct exporter pprof_exporter = {
	.name = "pprof",
	.summary = "for 'go tool pprof'",
	.write = export_pprof,
	.is_gzipped = true,
};
