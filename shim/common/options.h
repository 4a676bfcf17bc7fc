/* The /OPTION part of an item of PMSHIM_SYMBOLS. */
#pragma once

#include "rt/base.h"

enum pms_source { PMS_SOURCE_NONE, PMS_SOURCE_ARGUMENT, PMS_SOURCE_RESULT };
enum pms_key_kind { PMS_KEY_NONE, PMS_KEY_CALLEE, PMS_KEY_SIGNED, PMS_KEY_UNSIGNED };

struct pms_expr {
	uint8_t source;	  /* enum pms_source */
	uint8_t argument; /* from 0 */
	uint8_t spare_bits;
	bool is_signed;
};

struct pms_options {
	struct pms_expr items, key;
	uint8_t key_kind; /* enum pms_key_kind */
	bool count_only;
};

/* Adds one option, and may write on its text. Returns NULL, or the cause and the next step. */
const char *pms_options_parse(struct pms_options *options, char *text);

/* Narrows a register to the expression's type, and widens it again. */
PMS_INLINE int64_t pms_expr_value(struct pms_expr expr, uint64_t raw)
{
	raw <<= expr.spare_bits;
	return expr.is_signed ? (int64_t)raw >> expr.spare_bits : (int64_t)(raw >> expr.spare_bits);
}
