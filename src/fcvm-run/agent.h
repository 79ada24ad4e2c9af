/* The runner's end of the link to the guest's agent. Nothing that the agent says is trusted. */
#pragma once

#include "bare_agent.h"

struct agent {
	struct fcvm_link link;
	struct fcvm_vmm *vmm;
	struct bare_agent bare; /* for a machine that has none */
	bool has_booted;

	/*
	 * The agent connects before the container starts and while that is frozen. Whoever calls at
	 * another time, while the link is up, is a stranger.
	 */
	bool expects_call;
};

#define AGENT_INIT                                                                                 \
	{                                                                                          \
		.link.fd = -1                                                                      \
	}

/* Begins a new session, for a VMM that is about to start. */
int agent_open(struct agent *agent, struct fcvm_vmm *vmm, bool has_booted,
	       const struct fcvm_link_events *events, void *owner, struct fcvm_error *err);

/* Drops the link's connection, and makes another unless that is the agent's part. */
void agent_reconnect(struct agent *agent);

/* Returns when the loop must wake next. */
int64_t agent_watch(struct agent *agent, struct fcvm_loop *loop);

/* Sends a frame about the whole VM that has no fields. */
void agent_ask(struct agent *agent, enum fcvm_frame_type type);

/* Takes `fields`, and adds the time, a seed and the host name to them. */
void agent_send_identity(struct agent *agent, const char *hostname, struct fcvm_buffer *fields);

/* Lets a container go on that was frozen for a save. */
void agent_thaw(struct agent *agent);

void agent_close(struct agent *agent);
