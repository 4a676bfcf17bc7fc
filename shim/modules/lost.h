/* Patches that the program has undone, as by discarding or remapping pages of its text. */
#pragma once

/* Context: setup, with the module lock. Marks each such hook in the report, and warns once. */
void pms_lost_patches_report(void);
