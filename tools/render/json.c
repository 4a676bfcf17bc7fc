#include "render/json.h"

#include <math.h>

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

void add_integer(struct json_object *to, const char *key, bool is_known, uint64_t count)
{
	add(to, key, is_known ? checked(json_object_new_uint64(count)) : NULL);
}

void add_bool(struct json_object *to, const char *key, bool value)
{
	add(to, key, checked(json_object_new_boolean(value)));
}

void print_json(FILE *out, struct json_object *value)
{
	int flags =
		JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED | JSON_C_TO_STRING_NOSLASHESCAPE;

	/* json-c leaves DEL and the C1 controls as they are, and a terminal would obey them. */
	for (const unsigned char *c = checked((void *)json_object_to_json_string_ext(value, flags));
	     *c; c++) {
		if (*c == 0xc2 && c[1] < 0xa0)
			fprintf(out, "\\u%04x", *++c);
		else if (*c == 0x7f)
			fputs("\\u007f", out);
		else
			fputc(*c, out);
	}
	fputc('\n', out);
	json_object_put(value);
}
