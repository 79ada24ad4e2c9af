/* The VM's secrets, with their values. They are fixed before the first connection. */
#pragma once

#include "text/secret.h"

/* `text` has two lines for each: what --secret said, and the value. */
int secrets_load(char *text, struct fcvm_error *err);

/* A `port` of 0 stands for any. */
bool secrets_have_host(const char *name, unsigned port);

/* Appends each host's name, or a wildcard's domain. */
void secrets_list_domains(struct fcvm_list *domains);

/* Appends the forms in which a reply from that host could repeat its secrets. */
void secrets_list_echoes(const char *name, struct fcvm_list *echoes);

/* The same for any one text. */
void secrets_list_forms(const char *value, struct fcvm_list *echoes);

/*
 * Appends a header's value, with that host's secrets in place of their placeholders, and adds
 * their names to `used`. It stops, and fails, once `out` is longer than `limit`.
 */
int secrets_fill_in(const char *name, unsigned port, const char *header, size_t limit,
		    struct fcvm_buffer *out, struct fcvm_list *used);

void secrets_append_base64(struct fcvm_buffer *out, const void *bytes, size_t size);
