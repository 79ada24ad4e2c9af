/*
 * Telling the client that what it has cached is out of date. To expire a name only has the client
 * look it up again, so it is harmless where nothing has changed.
 *
 * An answer that is on its way may be older than a notice, and the client's kernel would then keep
 * it. So the notices that were sent while the client was busy are sent once more.
 */
#pragma once

#include "core/base.h"

/* These three only gather notices. */
void expiry_add_attributes(uint64_t node);
void expiry_add_listing(uint64_t directory); /* and its attributes */
void expiry_add_name(uint64_t directory, const char *name);

/* It goes only with the repeats, and so within half a second. */
void expiry_add_listing_soon(uint64_t directory);

/* For the names that were missing, which the server does not know. */
void expiry_add_all_unused(void);

/* True if something has been gathered since the last sending. */
bool expiry_has_unsent(void);
void expiry_send(bool may_cross_answers);

/* Sends again those from before the last call. */
void expiry_repeat(void);
bool expiry_awaits_repeat(void);
