/* The VM's own certificate authority, which can vouch only for the hosts of its secrets. */
#pragma once

#include <openssl/ssl.h>

#include "core/error.h"

/* The same `seed`, of hexadecimal digits, gives the same key. It must last. */
void authority_set_seed(const char *seed);

/* Its certificate as PEM, which the caller frees, or NULL. */
char *authority_describe(void);

/* Gives `server` a certificate for that name, and its key. */
bool authority_vouch(SSL *server, const char *name);
