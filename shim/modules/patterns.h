/* Tells the user about items of PMSHIM_SYMBOLS that hooked nothing. Needs the module lock. */
#pragma once

#include "modules/module.h"

/* Gives each item that asks for functions a record. False when memory runs out. */
bool pms_patterns_init(const struct pms_selectors *list);
/* Call this once the items have been matched against a module, while its files are open. */
void pms_patterns_note_search(const struct pms_module *module);
/* Call this once a module's hooks, inline and GOT, have been installed. */
void pms_patterns_note_hooks(const struct pms_module *module);
/* Marks the records of the items that have matched, where the tool's snapshots can see it. */
void pms_patterns_publish(void);
/* Warns once of each item whose every match was refused. */
void pms_patterns_warn_refused(void);
/* Says which items of the tool's list have matched nothing. True if one names an absent module. */
bool pms_patterns_explain(const struct pms_selectors *list);
/* Adds advice to the record of each unmatched item, and with `warn` prints it, once. */
void pms_patterns_prepare_report(bool warn);
