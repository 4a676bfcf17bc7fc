/* A parsed bundle file, with its entries for every CPU. docs/bundles.md has the format. */
#pragma once

#include "config/parse.h"
#include "events/family.h"

#define PMS_BUNDLE_SUFFIX ".bundle"

struct pms_bundle_entry {
	struct pms_bundle_entry *next;
	bool is_metric;
	uint32_t families; /* bit mask of the CPU families that it applies to */
	const char *name;
	const char *text;	 /* an event's spelling, or a metric's formula */
	const char *reference;	 /* an event's name in libpfm4; may be empty */
	const char *unit, *help; /* of a metric; may be empty */
	const char *file;	 /* NULL if it is built in */
	unsigned line;
	uint32_t section; /* bit mask of the families on the `cpu` line above it */
};

struct pms_bundle {
	const char *name, *description;
	const char *file; /* NULL if it is built in */
	struct pms_bundle_entry *entries;
	bool count_only;
};

/* The directories of PMSHIM_BUNDLE_PATH. */
struct pms_bundle_path {
	const char *directories[32];
	unsigned count;
};

/* `text` may be NULL. A directory that cannot be read gets a complaint. */
void pms_bundle_path_parse(struct pms_bundle_path *path, const char *text,
			   struct pms_parser *parser);

enum pms_bundle_result { PMS_BUNDLE_LOADED, PMS_BUNDLE_MISSING, PMS_BUNDLE_WRONG };

/*
 * Loads NAME.bundle from the path, or else the built-in bundle of that name. Complains about
 * mistakes in the file; a missing bundle is for the caller to report.
 */
enum pms_bundle_result pms_bundle_load(struct pms_bundle *bundle, const char *name,
				       const struct pms_bundle_path *path,
				       struct pms_parser *parser);
/* The length of the bundle's name in this file name; 0 if it is not a bundle's. */
size_t pms_bundle_stem(const char *file_name);
