/* The bits of pms_a64_vectors. */
#pragma once

#define PMS_A64_SVE_BIT 0
#define PMS_A64_SME_BIT 1
