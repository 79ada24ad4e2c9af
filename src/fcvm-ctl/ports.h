#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "text/json.h"

/* Appends a VM's published ports as Docker lists them: "127.0.0.1:8080->80/tcp, ...". */
void ports_summarize(const cJSON *record, struct fcvm_buffer *out);

/* Adds to a map from "80/tcp" to a list of the host's ends, as in Docker's records. */
void ports_add_bindings(const cJSON *mappings, cJSON *map);

/* Adds each exposed or published port that the map lacks, with a value from `make`. */
void ports_add_exposed(const cJSON *config, cJSON *map, cJSON *(*make)(void));

/* Tests for --filter. `value` is PORT[-PORT][/PROTOCOL], of the host or of the guest. */
int ports_are_published(const char *value, const cJSON *record, struct fcvm_error *err);
int ports_are_exposed(const char *value, const cJSON *record, struct fcvm_error *err);
