/* The family of bundles (events/family.c) for the family and model numbers that cpuid gives. */
#pragma once

#include "rt/base.h"

const char *pms_x86_intel_family(unsigned family, unsigned model);
const char *pms_x86_amd_family(unsigned family, unsigned model);
