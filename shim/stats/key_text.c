#include "stats/key_text.h"

/* It reads words that lie in one page, so never beyond the page on which the string ends. */
struct reader {
	uintptr_t at, end;
	uint64_t word;	/* the bytes from `at` on */
	uint8_t left;	/* in `word` */
	uint8_t last;	/* the byte before `at` */
	uint8_t result; /* enum pms_peek */
};

/* The next byte, or 0 at the end. */
PMS_INLINE uint8_t look(struct reader *reader)
{
	if (pms_unlikely(!reader->left)) {
		reader->left = PMS_MIN(8 - reader->at % 8, reader->end - reader->at);
		if (reader->left)
			reader->result = pms_peek(reader->at, reader->left, &reader->word, true);
		if (!reader->left || reader->result) {
			reader->word = 0;
			reader->left = 1;
		}
	}
	return (uint8_t)reader->word;
}

PMS_INLINE uint8_t take(struct reader *reader)
{
	uint8_t byte = look(reader);

	if (byte) {
		reader->last = byte;
		reader->word >>= 8;
		reader->left--;
		reader->at++;
	}
	return byte;
}

static bool is_digit(uint8_t c)
{
	return c >= '0' && c <= '9';
}

/* $1 is a word too. */
static bool is_in_word(uint8_t c)
{
	return is_digit(c) || c == '_' || c == '$' || c >= 0x80 ||
	       ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static bool take_if(struct reader *reader, uint8_t one, uint8_t other)
{
	return (look(reader) == one || look(reader) == other) && take(reader);
}

static bool take_digits(struct reader *reader, bool is_hex)
{
	uintptr_t start = reader->at;

	for (uint8_t c;
	     is_digit(c = look(reader)) || (is_hex && (c | 0x20) >= 'a' && (c | 0x20) <= 'f');)
		take(reader);
	return reader->at != start;
}

/* The sign of a-5 is an operator, and stays. */
static bool take_number(struct reader *reader)
{
	bool any;

	if (is_in_word(reader->last))
		return false;
	if (reader->last != ')' && reader->last != ']')
		take_if(reader, '-', '+');
	any = take_if(reader, '0', '0');
	if (any && take_if(reader, 'x', 'X'))
		return take_digits(reader, true) && !is_in_word(look(reader));
	any |= take_digits(reader, false);
	if (look(reader) == '.') {
		struct reader point = *reader;

		take(reader);
		if (take_digits(reader, false))
			any = true;
		else
			*reader = point;
	}
	if (any && take_if(reader, 'e', 'E')) {
		take_if(reader, '-', '+');
		any = take_digits(reader, false);
	}
	return any && !is_in_word(look(reader));
}

/* As in SQL, a quote is doubled. A backslash escapes only in "..." and in E'...'. */
static void take_quoted(struct reader *reader)
{
	bool escapes = look(reader) == '"' || (reader->last | 0x20) == 'e';
	uint8_t quote = take(reader);

	for (uint8_t c; (c = take(reader));) {
		if (c == '\\' && escapes)
			take(reader);
		else if (c == quote && !take_if(reader, quote, quote))
			break;
	}
}

static PMS_NOINLINE uint8_t take_folded(struct reader *reader)
{
	uint8_t c = look(reader);
	struct reader start = *reader;

	if (c == '\'' || c == '"') {
		take_quoted(reader);
		return '?';
	}
	if ((is_digit(c) || c == '-' || c == '+' || c == '.') && take_number(reader))
		return '?';
	*reader = start;
	return take(reader);
}

/* `out` and `hash` may each be NULL. */
PMS_INLINE enum pms_peek read_text(struct pms_key_text *text, bool folds, char *out, uint64_t *hash)
{
	struct reader reader = {.at = text->address, .end = text->address + text->readable};
	uint64_t word = 0, sum = 0;
	unsigned length = 0;
	enum pms_peek result;

	for (uint8_t c;
	     length < text->length && (c = folds ? take_folded(&reader) : take(&reader));) {
		if (out)
			out[length] = (char)c;
		word = word << 8 | c;
		if (++length % 8 == 0)
			sum = pms_key_mix(sum, word);
	}
	result = reader.result;
	text->is_cut = look(&reader) || reader.at - text->address == PMS_KEY_SOURCE_MAX;
	text->length = length;
	if (hash)
		*hash = pms_key_mix(pms_key_mix(sum, word), 2 * length + text->is_cut);
	return result;
}

enum pms_peek pms_key_text_scan(struct pms_key_text *text, uint64_t *hash)
{
	return text->folds ? read_text(text, true, NULL, hash) : read_text(text, false, NULL, hash);
}

void pms_key_text_copy(struct pms_key_text text, char *out)
{
	if (text.address)
		read_text(&text, text.folds, out, NULL);
}
