#include "pooling.h"

#include <stdio.h>

#include "control/keeper.h"
#include "core/addresses.h"

void pooling_init(struct pooling *pooling, struct start *start, int pool)
{
	*pooling = (struct pooling){ start, pool < 0 ? POOLING_OVER : POOLING_RESTORING, pool,
				     .claim = FCVM_CLAIM_INIT };
}

void pooling_watch(struct pooling *pooling, struct fcvm_loop *loop)
{
	if (pooling->state != POOLING_OVER)
		fcvm_loop_watch(loop, &pooling->pool, POLLIN, fcvm_loop_set_flag,
				&pooling->has_news);
}

/*
 * A restored guest has to fault in, and an emulator to translate, all that starting a command goes
 * through. A tool takes the same way, runs while the container is frozen, and changes nothing. Its
 * connection is refused at the other end of the guest's cable, and the image's shell brings in the
 * image's own C library.
 */
static int rehearse(struct pooling *pooling, struct fcvm_error *err)
{
	const char *const command[] = { "sh", "-c",
					pooling->start->plan->network.keeper < 0
						? "echo; exec /bin/sh -c :"
						: "nc -w 1 " FCVM_ROUTER_IPV4
						  " 9; echo; exec /bin/sh -c :" };
	FCVM_AUTO_PROCESS struct fcvm_process process = { .flags = FCVM_PROCESS_TOOL };
	FCVM_AUTO_BUFFER struct fcvm_buffer start = { 0 };

	for (size_t i = 0; i < FCVM_COUNT(command); i++)
		fcvm_list_add(&process.argv, command[i]);
	int r = fcvm_process_encode(&process, &start, err);
	if (r < 0)
		return r;
	pooling->rehearsal =
		session_open(&pooling->start->container->sessions, (int[]){ -1, -1, -1 },
			     &(struct fcvm_bytes){ start.data, start.length });
	pooling->state = POOLING_REHEARSING;
	return pooling->rehearsal ? 0 : fcvm_fail_memory(err);
}

static int rest(struct pooling *pooling, struct fcvm_error *err)
{
	struct start *start = pooling->start;

	session_release(FCVM_TAKE(pooling->rehearsal));
	fcvm_keeper_say(start->plan->network.keeper, "", FCVM_KEEPER_REST);
	int r = fcvm_vmm_set_resting(&start->machine->vmm, true, err)
			?: record_note_pooled(start->record, err);
	if (r < 0)
		return r;
	pooling->state = POOLING_RESTING;
	start->deadline_ms = FCVM_NEVER;
	dprintf(pooling->pool, FCVM_POOLED_PREFIX "%s\n", start->record->id);
	return 0;
}

static int take_claim(struct pooling *pooling, struct fcvm_error *err)
{
	struct fcvm_claim *claim = &pooling->claim;
	struct start *start = pooling->start;

	pooling->state = POOLING_OVER;
	dup2(claim->fds[FCVM_CLAIM_MESSAGES], STDERR_FILENO);
	fcvm_close(&claim->fds[FCVM_CLAIM_MESSAGES]);
	fcvm_keeper_say(start->plan->network.keeper, "", FCVM_KEEPER_WAKE);
	int r = plan_take_claim(start->plan, claim, start->record->config, err);

	record_note_claim(start->record, start->plan->spec);
	if (r == 0)
		r = fcvm_vmm_set_resting(&start->machine->vmm, false, err);
	if (r < 0)
		return r;
	start_claim(start);
	return 0;
}

int pooling_advance(struct pooling *pooling, struct fcvm_error *err)
{
	bool has_news = pooling->has_news;

	pooling->has_news = false;
	if (has_news && (pooling->state != POOLING_RESTING ||
			 fcvm_claim_receive(pooling->pool, &pooling->claim) < 0))
		return fcvm_fail(err, -EPIPE, "its pool has gone");
	if (has_news)
		return take_claim(pooling, err);
	if (pooling->state == POOLING_RESTORING && container_has_started(pooling->start->container))
		return rehearse(pooling, err);
	if (pooling->state == POOLING_REHEARSING && pooling->rehearsal->has_exited)
		return rest(pooling, err);
	return 0;
}

void pooling_close(struct pooling *pooling)
{
	fcvm_close(&pooling->pool);
	fcvm_claim_free(&pooling->claim);
}
