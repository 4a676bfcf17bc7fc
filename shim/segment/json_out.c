#include "segment/json_out.h"

#include "rt/file.h"
#include "rt/text.h"

static void flush(struct pms_json *json)
{
	if (!json->error)
		json->error = json->sink ? json->sink(json->buffer, json->length)
					 : pms_file_write(json->fd, json->buffer, json->length);
	json->length = 0;
}

static void put(struct pms_json *json, char c)
{
	if (json->length == sizeof(json->buffer))
		flush(json);
	json->buffer[json->length++] = c;
}

static void put_plain(struct pms_json *json, const char *text)
{
	while (*text)
		put(json, *text++);
}

static void put_string(struct pms_json *json, const char *text)
{
	put(json, '"');
	while (*text) {
		uint8_t first = *text;
		size_t length = first < 0x80 ? 1 : pms_utf8_length(text);
		char escape[8];

		if (!length || first < ' ') {
			pms_format(escape, sizeof(escape), length ? "\\u%04x" : "\\\\x%02x", first);
			put_plain(json, escape);
			text++;
			continue;
		}
		if (first == '"' || first == '\\')
			put(json, '\\');
		while (length--)
			put(json, *text++);
	}
	put(json, '"');
}

static void begin_value(struct pms_json *json, const char *key)
{
	if (json->comma_due)
		put(json, ',');
	if (json->line_due)
		put(json, '\n');
	json->comma_due = true;
	json->line_due = false;
	if (key) {
		put_string(json, key);
		put(json, ':');
	}
}

void pms_json_open(struct pms_json *json, const char *key, char bracket)
{
	begin_value(json, key);
	put(json, bracket);
	json->comma_due = false;
}

void pms_json_close(struct pms_json *json, char bracket)
{
	put(json, bracket);
	json->comma_due = true;
}

void pms_json_text(struct pms_json *json, const char *key, const char *text)
{
	begin_value(json, key);
	put_string(json, text);
}

void pms_json_number(struct pms_json *json, const char *key, uint64_t number)
{
	char digits[24];

	pms_format(digits, sizeof(digits), "%lu", number);
	begin_value(json, key);
	put_plain(json, digits);
}

void pms_json_hundredths(struct pms_json *json, const char *key, uint64_t hundredths)
{
	pms_json_number(json, key, hundredths / 100);
	put(json, '.');
	put(json, (char)('0' + hundredths / 10 % 10));
	put(json, (char)('0' + hundredths % 10));
}

void pms_json_bool(struct pms_json *json, const char *key, bool value)
{
	begin_value(json, key);
	put_plain(json, value ? "true" : "false");
}

void pms_json_line(struct pms_json *json)
{
	json->line_due = true;
}

int pms_json_finish(struct pms_json *json)
{
	put(json, '\n');
	flush(json);
	return json->error;
}
