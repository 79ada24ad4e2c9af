#pragma once

#include <check.h>

#include "core/base.h"

/* Each file adds its tests to the one suite. */
void add_account_tests(TCase *tests);
void add_artifact_tests(TCase *tests);
void add_changes_tests(TCase *tests);
void add_disk_tests(TCase *tests);
void add_egress_tests(TCase *tests);
void add_fork_tests(TCase *tests);
void add_link_tests(TCase *tests);
void add_memory_tests(TCase *tests);
void add_network_tests(TCase *tests);
void add_pace_tests(TCase *tests);
void add_stack_tests(TCase *tests);
void add_store_tests(TCase *tests);
void add_template_tests(TCase *tests);
void add_text_tests(TCase *tests);
void add_tree_tests(TCase *tests);
void add_volume_tests(TCase *tests);

/* The same numbers from the same seed, everywhere. Returns one below `bound`. */
uint32_t next_random(uint64_t *state, uint32_t bound);

/* A new directory, which is removed when the run ends. */
const char *temporary_directory(void);
