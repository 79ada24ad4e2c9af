/*
 * The agent of a bare machine, played on the host. Its one process is the machine itself, and that
 * one's streams are the serial console. So the rest of the runner sees no difference.
 */
#pragma once

#include "core/channel.h"
#include "vmm/vmm.h"

struct bare_agent {
	struct fcvm_vmm *vmm; /* NULL while it is unused */
	struct fcvm_link link;
	struct fcvm_channel console;
	bool has_spoken, has_ended;
	int64_t silence_deadline_ms;
};

/* Returns the runner's end of a new connection to it. */
int bare_agent_connect(struct bare_agent *agent, struct fcvm_vmm *vmm, bool has_booted);

/* Does what is due, and says what to wait for. Returns when the loop must wake next. */
int64_t bare_agent_watch(struct bare_agent *agent, struct fcvm_loop *loop);

/* The VMM has ended: reports that, with the likely cause, as the process's end. */
void bare_agent_note_end(struct bare_agent *agent);

void bare_agent_finish(struct bare_agent *agent);
