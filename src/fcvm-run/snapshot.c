/*
 * Taking a snapshot of the running VM, into a directory that a client passed.
 *
 * The agent freezes the container and both ends empty the link. The VM is saved in that state, and
 * the link is opened again. A clone wakes up in the same wait as its source, and hears another
 * host.
 */
#include "cli/report.h"
#include "core/clock.h"
#include "runner.h"
#include "text/format.h"

#define FREEZE_LIMIT_MS 60000

static int destination(const struct client *client)
{
	return client->passed.fds[0];
}

void snapshot_begin(struct runner *runner, struct client *client)
{
	struct fcvm_error err = { "the request named no directory" };

	if (client->passed.count != 1 ||
	    fcvm_vmm_prepare_save(&runner->vmm, destination(client), &err) < 0) {
		client_fail(client, err.message);
		return;
	}
	fcvm_link_send_fields(&runner->link, FCVM_FRAME_FREEZE, 0, NULL);
	fcvm_link_hold(&runner->link);
	runner->snapshot_client = client;
	runner_enter(runner, PHASE_FREEZING, FREEZE_LIMIT_MS);
}

static int write_record(const struct runner *runner, int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FCVM_SNAPSHOT_FORMAT);

	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(record, "source", runner->home.name);
	fcvm_json_set_number(record, "link_version", runner->link.peer_version);
	fcvm_json_set(record, "config", cJSON_Duplicate(home_config(&runner->home), true));
	return fcvm_record_save(dirfd, FCVM_SNAPSHOT_RECORD, record, false, err);
}

static void save(struct runner *runner, struct client *client)
{
	struct fcvm_error err;

	cli_log("saving a snapshot");
	if (fcvm_vmm_save(&runner->vmm, destination(client), &err) < 0 ||
	    write_record(runner, destination(client), &err) < 0)
		client_fail(client, err.message);
	else
		client_finish(client, &(struct fcvm_exit){ 0 });
	cli_log("resumed");
}

void snapshot_advance(struct runner *runner, bool is_overdue)
{
	struct client *client = runner->snapshot_client;

	if (runner->phase == PHASE_FREEZING && is_overdue) {
		/* If the agent answers after all, the VM is thawed without a save. */
		if (client)
			client_fail(client, "its guest does not answer");
		runner->phase_deadline_ms = FCVM_NEVER;
	}
	if (runner->phase != PHASE_FROZEN)
		return;
	if (client && runner->workload->has_exited)
		client_fail(client, "its workload has ended");
	else if (client && client->fd >= 0)
		save(runner, client);
	runner->snapshot_client = NULL;
	runner_enter(runner, PHASE_THAWING, 0);
	fcvm_link_detach(&runner->link);
	if (!runner->vmm.link_listens)
		guest_connect(runner, 0);
}
