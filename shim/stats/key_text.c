#include "stats/key_text.h"

/*
 * Reads a string byte by byte, for /fold. It fetches aligned words, and so never touches a page
 * beyond the one on which the string ends.
 */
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

static uint8_t take_folded(struct reader *reader)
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

/* These two set `length` and `is_cut`, and add to *hash. `out` may be NULL. */
static enum pms_peek read_folded(struct pms_key_text *text, char *out, uint64_t *hash)
{
	struct reader reader = {.at = text->address, .end = text->address + text->readable};
	unsigned length = 0;
	enum pms_peek result;

	for (uint8_t c; length < text->length && (c = take_folded(&reader)); length++) {
		if (out)
			out[length] = (char)c;
		*hash = pms_key_mix(*hash, c);
	}
	result = reader.result;
	text->is_cut = look(&reader) || reader.at - text->address == PMS_KEY_SOURCE_MAX;
	text->length = length;
	return result;
}

/* How many bytes of the word come before its first NUL. */
PMS_INLINE unsigned length_in(uint64_t word)
{
	uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

	return zeros ? __builtin_ctzll(zeros) / 8 : 8;
}

PMS_INLINE uint64_t first_bytes(uint64_t word, unsigned count)
{
	return count < 8 ? word & ((1ULL << 8 * count) - 1) : word;
}

/* Reads 1 to 8 bytes, and goes on to the next page only if the string does. */
PMS_INLINE enum pms_peek read_word(uintptr_t at, unsigned wanted, uint64_t *word)
{
	unsigned here = PMS_MIN((uintptr_t)wanted, PMS_PEEK_PAGE - at % PMS_PEEK_PAGE);
	enum pms_peek result = pms_peek(at, here, word, true);
	uint64_t rest = 0;

	*word = first_bytes(*word, here);
	if (pms_unlikely(!result && here < wanted && length_in(*word) == here)) {
		result = pms_peek(at + here, wanted - here, &rest, true);
		*word = first_bytes(*word | rest << 8 * here, wanted);
	}
	return result;
}

PMS_INLINE enum pms_peek read_plain(struct pms_key_text *text, char *out, uint64_t *hash)
{
	unsigned most = PMS_MIN((uint32_t)text->length, text->readable), length = 0, count = 8;
	uint64_t word = 0;

	for (; count == 8 && length < most; length += count) {
		enum pms_peek result =
			read_word(text->address + length, PMS_MIN(most - length, 8U), &word);

		if (result)
			return result;
		count = length_in(word);
		if (count)
			*hash = pms_key_mix(*hash, first_bytes(word, count));
		for (unsigned i = 0; out && i < count; i++)
			out[length + i] = (char)(word >> 8 * i);
	}
	text->is_cut = length == most && most < text->readable &&
		       !pms_peek(text->address + length, 1, &word, true) && (uint8_t)word;
	text->length = length;
	return PMS_PEEK_DONE;
}

enum pms_peek pms_key_text_scan(struct pms_key_text *text, uint64_t *hash)
{
	enum pms_peek result;

	*hash = 1;
	result = text->folds ? read_folded(text, NULL, hash) : read_plain(text, NULL, hash);
	*hash += text->is_cut;
	return result;
}

void pms_key_text_copy(struct pms_key_text text, char *out)
{
	uint64_t unused = 0;

	if (text.address && text.folds)
		read_folded(&text, out, &unused);
	else if (text.address)
		read_plain(&text, out, &unused);
}
