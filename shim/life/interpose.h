/* Wrappers that replace some functions of libc. Each is also listed in exports.map. */
#pragma once

/*
 * Context: setup. Looks up the real functions now, because dlsym() is unsafe in a signal handler.
 */
void pms_interpose_init(void);
