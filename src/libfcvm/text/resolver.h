/* A guest's resolv.conf and hosts. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "core/list.h"

/* Each list that is not empty replaces what the host has. */
struct fcvm_resolver {
	struct fcvm_list servers, search, options;
};

/* Writes the guest's resolv.conf, from the text of the host's. A named network `has_members`. */
void fcvm_resolver_compose(const struct fcvm_resolver *chosen, const char *hosts_own,
			   bool has_members, struct fcvm_buffer *out);
void fcvm_resolver_free(struct fcvm_resolver *resolver);

/* A domain or an option, which must not break its line. */
int fcvm_resolver_check_word(const char *word, struct fcvm_error *err);

/* Appends a line of a hosts file, for NAME:ADDRESS or NAME=ADDRESS. */
int fcvm_hosts_add_entry(const char *entry, struct fcvm_buffer *out, struct fcvm_error *err);
