/* Tells the user about items of PMSHIM_SYMBOLS that came to nothing. Needs the module lock. */
#pragma once

#include "modules/module.h"

/* Gives each item that asks for functions a record. */
bool pms_patterns_init(const struct pms_selectors *list);
/* After a module was searched, and after its hooks were installed. */
void pms_patterns_consider(const struct pms_module *module);
void pms_patterns_tally(const struct pms_module *module);
/* For a snapshot, which the tool takes without the library's help. */
void pms_patterns_publish(void);
/* Warns once of each item whose every match was refused. */
void pms_patterns_warn_refused(void);
/* For a report: brings the records up to date, and with `warn` warns once of each unmatched item.
 */
void pms_patterns_prepare_report(bool warn);
