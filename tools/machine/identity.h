/* What this machine is. Each result is allocated. */
#pragma once

/* The release of the kernel, the architecture and the version of glibc. */
char *identity_system(void);
/* The CPU's name, with the numbers that tell its model and revision. */
char *identity_cpu(void);
/* These two return NULL if there is no sign of one. */
char *identity_hypervisor(void);
char *identity_container(void);
