/* The [[registry]] tables of containers-registries.conf(5) and its drop-ins. */
#pragma once

#include "core/error.h"
#include "core/list.h"

struct registry_mirror {
	char *location;
	bool is_insecure, serves_tags, serves_digests;
};

struct registry_table {
	const char *file;
	char *prefix;
	char *location; /* empty if names stay as they are */
	bool is_insecure, is_blocked;
	struct registry_mirror *mirrors;
	size_t mirror_count;
	struct registry_table *next;
};

/* All zeros has no tables. */
struct registries_conf {
	struct fcvm_list files;
	struct registry_table *tables; /* the one that was read last comes first */
};

/* Reads the files that Podman would. `conf` must be freed even if this fails. */
int registries_conf_read(struct registries_conf *conf, struct fcvm_error *err);
void registries_conf_free(struct registries_conf *conf);

/* The table that governs an image's full name, or NULL. */
const struct registry_table *registries_conf_find(const struct registries_conf *conf,
						  const char *name);

/* What follows the table's prefix in `name`, or NULL if the prefix does not fit. */
const char *registry_table_match(const struct registry_table *table, const char *name);
