/* Where the reports of a command that the tool starts are to go. */
#pragma once

#include "config/settings.h"

/*
 * Makes the directory before the command starts, so that a long run is not lost for want of one.
 * The part of it from the first placeholder on is left for later. Returns false after printing an
 * error.
 */
bool destination_prepare(const struct pms_settings *settings);
/* The path as seen from the directory, if it lies in there. */
const char *destination_shortened(const char *path, const char *directory);
