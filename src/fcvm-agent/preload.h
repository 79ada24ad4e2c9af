#pragma once

/*
 * Reads the files under the current root that most commands need. In a cached VM, each run then
 * finds them in memory that it shares with the others, and need not wait for the disk.
 */
void preload_common_files(void);
