/*
 * One end of the link: frames delivered once and in order, over connections that come and go.
 *
 * Each direction is one sequence of bytes, and a sender keeps them until they are acknowledged.
 * A connection opens with greetings that say how many bytes each end has received, and both carry
 * on from there. The host speaks first and names the session. An agent that hears a new name has
 * been booted or cloned, and starts from zero.
 *
 * The owner brings the connections: when `fd` is negative, the link waits for one.
 */
#pragma once

#include "core/error.h"
#include "core/frame.h"
#include "core/loop.h"

#define FCVM_LINK_GREETING_SIZE 32

struct fcvm_link_events {
	/* Greetings were exchanged. */
	void (*opened)(void *owner, bool new_session);
	/* Returns a negative errno for a frame that breaks the protocol, which fails the link. */
	int (*frame)(void *owner, const struct fcvm_frame *frame);
};

struct fcvm_link {
	const struct fcvm_link_events *events;
	void *owner;
	bool is_host;
	uint64_t session;
	uint32_t peer_version; /* 0 until the session's first greeting */

	int fd;
	uint8_t greeting_in[FCVM_LINK_GREETING_SIZE];
	size_t greeting_received;
	struct fcvm_buffer greeting_out;

	struct fcvm_buffer out; /* starts at offset `acked` */
	uint64_t acked, sent, hold_at;

	struct fcvm_buffer in; /* ends at offset `received` */
	uint64_t received, reported;

	/* Once negative, the link is of no more use and `error` says why. */
	int failure;
	struct fcvm_error error;
};

/* The host passes a random session other than 0; the agent passes 0. */
void fcvm_link_init(struct fcvm_link *link, uint64_t session, const struct fcvm_link_events *events,
		    void *owner);
void fcvm_link_finish(struct fcvm_link *link);

/* Takes `fd`, which must be non-blocking, in place of any earlier connection. */
void fcvm_link_attach(struct fcvm_link *link, int fd);

void fcvm_link_detach(struct fcvm_link *link);

/* Expects greetings again on the same connection. Both directions must be empty. */
void fcvm_link_regreet(struct fcvm_link *link);

/* Frames sent from now on stay queued until the next greetings. */
void fcvm_link_hold(struct fcvm_link *link);

/* True when everything before the hold has been written. */
bool fcvm_link_is_held(const struct fcvm_link *link);

/* True while so much is unacknowledged that bulk senders should wait. */
bool fcvm_link_is_congested(const struct fcvm_link *link);

void fcvm_link_send(struct fcvm_link *link, const struct fcvm_frame *frame);

/* Sends and frees `fields`, which may be NULL. */
void fcvm_link_send_fields(struct fcvm_link *link, uint8_t type, uint32_t channel,
			   struct fcvm_buffer *fields);

/* Writes what the connection takes now, and asks the loop for the rest. */
void fcvm_link_watch(struct fcvm_link *link, struct fcvm_loop *loop);
