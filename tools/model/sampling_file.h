/* Reads and writes a report's "sampling". */
#pragma once

#include "model/loader.h"
#include "segment/json_out.h"

/* Adds it to the profile, if the report has one. */
void sampling_load(struct loader *loader, const struct json *report);
/* Writes nothing for a profile without samples. */
void sampling_save(struct pms_json *json, const struct profile *profile);
