/*
 * The ways in which a person may write a demangled C++ or Rust name:
 *
 *   full     std::vector<int, std::allocator<int> >::push_back    <shop::Cart>::add
 *   simple   std::vector<int>::push_back                          shop::Cart::add
 *   elided   std::vector<…>::push_back
 *   bare     std::vector::push_back
 *
 * These functions only read and write text. Brackets that do not balance are plain characters.
 */
#pragma once

#include "rt/text.h"

#define PMS_ELLIPSIS "\xe2\x80\xa6"

/* In rising order. A glob is the loosest fit of all. */
enum pms_fit { PMS_FIT_NONE, PMS_FIT_GLOB, PMS_FIT_LOOSE, PMS_FIT_EXACT };

/* The length of what begins here: a word, an operator's name, an escape, or one character. */
size_t pms_spelling_token(const char *at);
/* The length from an opening bracket to the one that closes it; 0 for anything else. */
size_t pms_spelling_group(const char *at);
/* The function's own name, without scope, template arguments or parameters. */
const char *pms_spelling_last_word(const char *name, size_t *length);

/* Leaves out the standard library's default arguments and inline namespaces. */
void pms_spelling_simplify(struct pms_text *out, const char *name);

/* The functions below take simple names. */

/* Writes <…> for the template arguments that are nested `depth` deep, counted from 0. */
void pms_spelling_elide(struct pms_text *out, const char *name, unsigned depth);
/* Leaves out template arguments, anonymous and inline namespaces, and a Rust method's trait. */
void pms_spelling_bare(struct pms_text *out, const char *name);
/* How well `written`, which may be elided or lack any of those parts, fits `name`. */
enum pms_fit pms_spelling_fit(const char *written, const char *name);
