/* Functions and modules that are known by name to need care. */
#pragma once

#include "plan/target.h"

/* A list of globs, for pms_glob_match_any(). */
#define PMS_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Why a function of this name cannot be hooked, or NULL. */
const char *pms_special_refusal(const char *name);
/* Why it can only be counted, or NULL. With a reason, *role is set too. `soname` may be NULL. */
const char *pms_special_entry_only(const char *soname, const char *name, enum pms_role *role);

/* Whether it depends on its return address, so that its tail callers can only be counted too. */
bool pms_special_needs_real_caller(const char *name);
bool pms_special_is_go(const struct pms_image *image, const struct pms_image *file);
/* Before glibc 2.34 these read their return address, but only to hand it to __malloc_hook. */
bool pms_special_is_allocator(const char *soname, const char *name);
