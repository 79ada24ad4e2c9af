/*
 * The kernel sizes its limits for the memory that it has. A container expects those of a large
 * host, and to be held back only by its cgroup.
 */
#pragma once

/* A setting that this kernel lacks, or that its command line has, is passed over. */
void sysctls_apply(void);
