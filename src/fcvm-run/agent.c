#include "agent.h"

#include <sys/random.h>

#include "core/clock.h"

#define SEED_SIZE 32

int agent_open(struct agent *agent, struct fcvm_vmm *vmm, bool has_booted,
	       const struct fcvm_link_events *events, void *owner, struct fcvm_error *err)
{
	uint64_t session;

	if (getrandom(&session, sizeof(session), 0) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	agent->vmm = vmm;
	agent->has_booted = has_booted;
	fcvm_link_init(&agent->link, session | 1, events, owner);
	return 0;
}

static void take_connection(struct agent *agent)
{
	int fd = agent->vmm->machine.is_bare
			 ? bare_agent_connect(&agent->bare, agent->vmm, agent->has_booted)
			 : fcvm_vmm_take_link(agent->vmm);

	if (fd >= 0)
		fcvm_link_attach(&agent->link, fd);
	else if (fd != -EAGAIN && fd != -ECONNABORTED)
		agent->link.failure =
			fcvm_fail_code(&agent->link.error, fd, "connect to the agent");
}

/* While a call is expected, a new one replaces the old, whose end Firecracker may never report. */
static void on_call(void *object, short events)
{
	struct agent *agent = object;

	(void)events;
	if (agent->expects_call || agent->link.fd < 0)
		take_connection(agent);
	else
		fcvm_vmm_refuse_links(agent->vmm);
}

void agent_reconnect(struct agent *agent)
{
	agent->expects_call = true;
	fcvm_link_detach(&agent->link);
	if (!agent->vmm->link_listens || agent->vmm->machine.is_bare)
		take_connection(agent);
}

int64_t agent_watch(struct agent *agent, struct fcvm_loop *loop)
{
	struct fcvm_vmm *vmm = agent->vmm;

	fcvm_link_watch(&agent->link, loop);
	if (vmm->machine.is_bare)
		return bare_agent_watch(&agent->bare, loop);
	if (vmm->link_listens)
		fcvm_loop_watch(loop, &vmm->link_fd, POLLIN, on_call, agent);
	fcvm_loop_watch(loop, &vmm->console.fd, POLLIN, fcvm_tail_read, &vmm->console);
	return FCVM_NEVER;
}

void agent_ask(struct agent *agent, enum fcvm_frame_type type)
{
	fcvm_link_send_fields(&agent->link, (uint8_t)type, 0, NULL);
}

/* The time is read last, when the agent is listening, so that it arrives fresh. */
static void send_with_time(struct agent *agent, uint8_t type, struct fcvm_buffer *fields)
{
	fcvm_put_number(fields, FCVM_FIELD_TIME_NS, (uint64_t)fcvm_clock_ns(CLOCK_REALTIME));
	fcvm_link_send_fields(&agent->link, type, 0, fields);
}

void agent_send_identity(struct agent *agent, const char *hostname, struct fcvm_buffer *fields)
{
	uint8_t seed[SEED_SIZE];

	/* With no seed the agent refuses to go on. */
	if (getrandom(seed, sizeof(seed), 0) == sizeof(seed))
		fcvm_put_bytes(fields, FCVM_FIELD_SEED, seed, sizeof(seed));
	fcvm_put_text(fields, FCVM_FIELD_HOSTNAME, hostname);
	send_with_time(agent, FCVM_FRAME_IDENTITY, fields);
}

void agent_thaw(struct agent *agent)
{
	struct fcvm_buffer fields = { 0 };

	agent->expects_call = false;
	send_with_time(agent, FCVM_FRAME_THAW, &fields);
}

void agent_close(struct agent *agent)
{
	fcvm_link_finish(&agent->link);
	bare_agent_finish(&agent->bare);
}
