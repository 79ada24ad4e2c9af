/*
 * Gets tokens for the registries that a pull is redirected to.
 *
 * Those are known only once the puller is confined, when it can read no login. To read them all
 * beforehand would put every password of the user's within reach of any registry's bytes. So a
 * process stays outside, and for each request starts a worker that finds one host's login, confines
 * itself and asks that host for its challenge. Only the token comes back.
 */
#pragma once

#include <sys/types.h>

#include "sources.h"

struct registry_options;

struct broker {
	int fd;
	pid_t pid;
};

#define BROKER_INIT                                                                                \
	{                                                                                          \
		.fd = -1                                                                           \
	}

/* Call it before a thread is started. */
int broker_start(const struct source_settings *settings, const struct registry_options *options,
		 struct broker *broker, struct fcvm_error *err);
void broker_stop(struct broker *broker);

/*
 * Gives the value for an Authorization header to `url`, over a connection whose certificate
 * `is_unchecked` or not. Fails with -ENOKEY if no login can be used; the message is then the
 * reason, or empty if none is stored. One thread at a time may ask.
 */
int broker_get_token(const struct broker *broker, const char *url, bool is_unchecked,
		     char **ret_authorization, struct fcvm_error *err);
