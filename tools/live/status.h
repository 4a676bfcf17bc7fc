/* 'pmshim ctl status': what a running process is measuring. */
#pragma once

#include "live/segment.h"

void status_print(const struct segment *segment);
