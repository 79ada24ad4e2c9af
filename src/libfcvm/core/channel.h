/*
 * The three standard streams of one process, carried over the link between descriptors.
 *
 * Each stream has a source at one end, which reads a descriptor, and a sink at the other, which
 * writes one. A source may be FCVM_CHANNEL_WINDOW bytes ahead of its sink's descriptor,
 * so a slow reader slows its own writer and nobody else.
 */
#pragma once

#include "core/endpoint.h"
#include "core/link.h"

#define FCVM_CHANNEL_WINDOW ((int64_t)256 * 1024)

/*
 * What a process leaves in its pipe is sent beyond the window, so that its end is reported however
 * slow its reader.
 */
#define FCVM_CHANNEL_OVERDRAFT ((int64_t)1024 * 1024)

#define FCVM_STREAM_COUNT 3

struct fcvm_channel;

struct fcvm_stream {
	struct fcvm_channel *channel;
	uint8_t number;
	bool is_source;
	bool ended;		  /* the source has sent its EOF */
	bool unwanted;		  /* the sink's reader has gone */
	struct fcvm_endpoint end; /* once closed, a source is silent, and a sink discards */

	int64_t credit;		    /* source: bytes that it may send */
	struct fcvm_buffer pending; /* sink: bytes not yet written */
	int64_t owed;		    /* sink: credit not yet returned */
	int write_error;	    /* sink: why it gave up, unless its reader left */
};

struct fcvm_channel {
	struct fcvm_link *link; /* NULL: nobody listens, and sources discard what they read */
	uint32_t id;
	int64_t overdraft; /* how far the sources' credit may go below zero */
	struct fcvm_stream streams[FCVM_STREAM_COUNT];
	bool is_lent; /* its descriptors are a visitor's, whose going the other end must not notice
		       */

	/* If set, sees each byte that arrives for a sink. */
	void (*observe)(void *observer, uint8_t stream, struct fcvm_bytes data);
	void *observer;
};

/* Takes `fds`, of which any may be negative. The channel must not move afterwards. */
void fcvm_channel_init(struct fcvm_channel *channel, struct fcvm_link *link, uint32_t id,
		       const int fds[FCVM_STREAM_COUNT]);
void fcvm_channel_finish(struct fcvm_channel *channel);

/* Gives a sink bytes that did not come over the link, and so earn its source no credit. */
void fcvm_channel_preload(struct fcvm_channel *channel, uint8_t stream, struct fcvm_bytes data);

/* For a source that has no descriptor. While it can, it may send anything up to the overdraft. */
bool fcvm_channel_can_send(const struct fcvm_channel *channel, uint8_t stream);
void fcvm_channel_send(struct fcvm_channel *channel, uint8_t stream, struct fcvm_bytes data);

/* True for the frame types that fcvm_channel_receive() takes. */
bool fcvm_is_stream_frame(const struct fcvm_frame *frame);
int fcvm_channel_receive(struct fcvm_channel *channel, const struct fcvm_frame *frame);
void fcvm_channel_watch(struct fcvm_channel *channel, struct fcvm_loop *loop);

bool fcvm_channel_sources_closed(const struct fcvm_channel *channel);
bool fcvm_channel_sinks_empty(const struct fcvm_channel *channel);

/* This end's user has gone: ends the sources and tells the other end to stop sending. */
void fcvm_channel_hang_up(struct fcvm_channel *channel);

/* This end's user has detached: closes the descriptors, and the other end notices nothing. */
void fcvm_channel_discard(struct fcvm_channel *channel);

/* For a host's channel that has no descriptor open. Takes `fds`, until it is discarded again. */
void fcvm_channel_lend(struct fcvm_channel *channel, const int fds[FCVM_STREAM_COUNT]);
bool fcvm_channel_has_descriptors(const struct fcvm_channel *channel);

/* After a new session begins: carry on with its host, or with nobody. */
void fcvm_channel_renew(struct fcvm_channel *channel);
void fcvm_channel_orphan(struct fcvm_channel *channel);
