/*
 * The columns of 'pmshim report': one table, in columns.c, for the terminal, CSV and JSON.
 *
 * CSV and JSON print a column's exact `value`. The terminal prints its `cell`, which is rounded,
 * scaled up and marked. A column leaves out the formats that do not show it. Metrics are not
 * listed here, because each report brings its own.
 */
#pragma once

#include "render/record.h"

enum column_group {
	/* The objects of a JSON row: itself, each of its "events", its "latency" and its
	 * "spread". */
	JSON_ROW = 1,
	JSON_EVENT,
	JSON_LATENCY,
	JSON_SPREAD,
	/* The parts of the terminal's table. */
	TABLE_ROW,   /* once, at the left */
	TABLE_TIME,  /* once, if time was measured */
	TABLE_EVENT, /* for time, and then for each other event, under its name */
};

struct column {
	const char *name; /* the CSV heading, and the JSON key unless json.key is set */
	struct value (*value)(const struct record *record);
	/* Whether this view has the column in CSV, and in JSON_ROW. NULL means always. JSON's other
	 * objects are either left out or complete. */
	bool (*is_listed)(const struct page *page);
	bool in_csv;
	/* In JSON and on the terminal, the columns are ordered by `place`, which starts at 1. */
	struct {
		enum column_group group;
		int place;
		const char *key;
	} json;
	struct {
		enum column_group group;
		int place;
		const char *heading, *title; /* the heading stands above the title, for time only */
		char *(*cell)(const struct record *record); /* allocated, or NULL for a blank */
		bool (*is_shown)(
			const struct record *record); /* given no line. NULL means always */
		bool is_text;
	} table;
};

/* Iterators: each returns the format's column after `previous`, which is NULL at first, or NULL. */
const struct column *columns_next_in_csv(const struct column *previous, const struct page *page);
const struct column *columns_next_in_json(const struct column *previous, const struct page *page,
					  enum column_group group);
const struct column *columns_next_in_table(const struct column *previous,
					   const struct record *record, enum column_group group);
