/* The functions of libc that the library stands in front of. exports.map lists them too. */
#pragma once

/* Context: setup. Finds the real ones, so that a signal handler never has to. */
void pms_interpose_init(void);
