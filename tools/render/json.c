#include "render/json.h"

#include <math.h>
#include <string.h>

#include "tool.h"

static struct json_object *add(struct json_object *to, const char *key, struct json_object *value)
{
	if (key ? json_object_object_add(to, key, value) : json_object_array_add(to, value))
		checked(NULL);
	return value;
}

struct json_object *add_object(struct json_object *to, const char *key)
{
	return add(to, key, checked(json_object_new_object()));
}

struct json_object *add_array(struct json_object *to, const char *key)
{
	return add(to, key, checked(json_object_new_array()));
}

void add_text(struct json_object *to, const char *key, const char *text)
{
	add(to, key, text ? checked(json_object_new_string(text)) : NULL);
}

void add_number(struct json_object *to, const char *key, double number)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.12g", number);
	add(to, key, isfinite(number) ? checked(json_object_new_double_s(number, digits)) : NULL);
}

void add_thousandths(struct json_object *to, const char *key, uint64_t thousandths)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%lu.%03lu", thousandths / 1000, thousandths % 1000);
	add(to, key, checked(json_object_new_double_s((double)thousandths / 1000, digits)));
}

void add_integer(struct json_object *to, const char *key, bool is_known, uint64_t count)
{
	add(to, key, is_known ? checked(json_object_new_uint64(count)) : NULL);
}

void add_bool(struct json_object *to, const char *key, bool value)
{
	add(to, key, checked(json_object_new_boolean(value)));
}

/* Indents every line but the first. With `stays_open`, leaves out an object's last line. Frees the
 * value. */
static void put_value(FILE *out, struct json_object *value, int indent, bool stays_open)
{
	int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = checked((void *)json_object_to_json_string_ext(value, flags));
	const char *end = stays_open ? strrchr(text, '\n') : text + strlen(text);

	/* json-c leaves DEL and the C1 controls as they are, and a terminal would obey them. */
	for (const unsigned char *c = (const unsigned char *)text; (const char *)c < end; c++) {
		if (*c == 0xc2 && c[1] < 0xa0)
			fprintf(out, "\\u%04x", *++c);
		else if (*c == 0x7f)
			fputs("\\u007f", out);
		else if (*c == '\n')
			fprintf(out, "\n%*s", indent, "");
		else
			fputc_unlocked(*c, out);
	}
	json_object_put(value);
}

void print_json(FILE *out, struct json_object *value)
{
	put_value(out, value, 0, false);
	fputc('\n', out);
}

struct json_stream json_stream_begin(FILE *out, struct json_object *head, const char *key)
{
	put_value(out, head, 0, true);
	fprintf(out, ",\n  \"%s\": [", key);
	return (struct json_stream){.out = out};
}

void json_stream_add(struct json_stream *stream, struct json_object *element)
{
	fputs(stream->has_any ? ",\n    " : "\n    ", stream->out);
	put_value(stream->out, element, 4, false);
	stream->has_any = true;
}

void json_stream_end(const struct json_stream *stream)
{
	fputs("\n  ]\n}\n", stream->out);
}
