#include "claims.h"

#include <string.h>

#include "cli/report.h"
#include "control/claim.h"
#include "control/control.h"
#include "fcvm-net/exposed.h"
#include "fcvm-net/ports.h"
#include "spec/options.h"

static int check_settings(const struct fcvm_list *own, const struct fcvm_list *claimers,
			  struct fcvm_error *err)
{
	for (size_t i = 0; i < own->count + claimers->count; i++) {
		const char *setting =
			i < own->count ? own->items[i] : claimers->items[i - own->count];

		if (!fcvm_list_has(own, setting) || !fcvm_list_has(claimers, setting))
			return fcvm_fail(err, -ENOTSUP, "the pool was started with another %.*s",
					 (int)strcspn(setting, "="), setting);
	}
	return 0;
}

static int list_mappings(const struct fcvm_network_spec *spec, const cJSON *network,
			 struct fcvm_list *mappings, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list exposed = { 0 };
	FCVM_AUTO_LIST struct fcvm_list others = { 0 };

	for (size_t i = 0; i < spec->published.count; i++) {
		FCVM_AUTO_FREE char *copy = strdup(spec->published.items[i]);

		mappings->failed |= !copy;
		for (char *rest = copy, *item; (item = strsep(&rest, ","));)
			fcvm_list_add(mappings, item + strspn(item, " "));
	}
	fcvm_json_strings(network, "exposed", &exposed);
	int r = spec->publishes_exposed
			? exposed_list_unpublished(&exposed, NULL, mappings, &others, err)
			: 0;

	fcvm_list_extend(mappings, &others);
	return mappings->failed ? fcvm_fail_memory(err) : r;
}

static int take_sockets(struct ports *ports, struct fcvm_claim *claim, struct fcvm_error *err)
{
	cJSON *guests = cJSON_AddArrayToObject(claim->ports, "guest_ports");

	if (ports->count > FCVM_MAX_CLAIMED_SOCKETS)
		return fcvm_fail(err, -E2BIG, "a member takes fewer ports");
	fcvm_json_set(claim->ports, "port_mappings", ports_describe(ports));
	for (size_t i = 0; i < ports->count; i++) {
		fcvm_json_append(guests, cJSON_CreateNumber(ports->items[i].guest));
		claim->sockets.fds[claim->sockets.count++] = fcvm_take_fd(&ports->items[i].fd);
	}
	return guests ? 0 : fcvm_fail_memory(err);
}

/* The member's keeper is in the VM's namespace, and so cannot bind the host's ports any more. */
static int bind_ports(const struct member *member, const struct fcvm_network_spec *spec,
		      struct fcvm_claim *claim, struct fcvm_error *err)
{
	const cJSON *config = fcvm_json_get(member->vm.record, "config");
	const cJSON *network = fcvm_json_get(config, "network");
	FCVM_AUTO_LIST struct fcvm_list mappings = { 0 };
	struct ports ports = { 0 };
	struct fcvm_address own;

	int r = list_mappings(spec, network, &mappings, err);
	if (r < 0 || mappings.count == 0)
		return r;
	if (strcmp(fcvm_json_text(config, "network_mode"), "rootless") != 0)
		return fcvm_fail(err, -ENOTSUP, "only a rootless member takes ports");
	claim->ports = cJSON_CreateObject();
	fcvm_json_set_strings(claim->ports, "published", &mappings);
	r = fcvm_address_parse(fcvm_json_text(network, "host_ip"), &own, err)
		    ?: ports_bind(&ports, &mappings, NULL, &own, err);
	if (r == 0)
		r = take_sockets(&ports, claim, err);
	ports_close(&ports);
	free(ports.items);
	return r;
}

static int answer(int client, const struct member *member)
{
	return fcvm_control_send(client, FCVM_FRAME_DONE, NULL,
				 &(struct fcvm_passed_fds){ { member->runner.process.pidfd }, 1 });
}

/* Whatever is wrong with a claim, the plain clone that follows says so in the usual words. */
static int grant(struct members *members, struct fcvm_claim *claim, struct fcvm_error *err)
{
	FCVM_AUTO_SPEC struct fcvm_spec spec = FCVM_SPEC_INIT;
	struct member *member = members_choose(members);
	const struct fcvm_store *store = members->store;

	pace_note_claim(&members->pace);
	if (!member)
		return fcvm_fail(err, -EAGAIN, "the pool is empty");
	const struct fcvm_vmdir *vm = &member->vm;

	spec.launch.server_pid = getpid();
	int r = fcvm_claim_apply(claim, &spec, err)
			?: fcvm_spec_complete(&spec, (char *[]){ NULL }, err);
	if (r == 0)
		r = bind_ports(member, &spec.network, claim, err);
	if (r == 0 && spec.name)
		r = fcvm_store_rename(store, FCVM_STORE_VMS, vm->name, vm->fd, spec.name, err);
	if (r < 0)
		return r;
	if (answer(claim->fds[FCVM_CLAIM_CONNECTION], member) < 0) {
		if (spec.name)
			fcvm_store_rename(store, FCVM_STORE_VMS, spec.name, vm->fd, vm->name, err);
		return fcvm_fail(err, -EPIPE, "the claimer has gone");
	}
	/* If the member has just died, the claimer learns that as of any runner. */
	fcvm_claim_send(member->runner.ready, claim);
	member->state = MEMBER_CLAIMED;
	return 0;
}

void claims_serve(int listener, struct members *members, const struct fcvm_list *settings)
{
	FCVM_AUTO_CLOSE int client = fcvm_socket_accept(listener, FCVM_PEER_USER, 0);
	FCVM_AUTO_CLAIM struct fcvm_claim claim = FCVM_CLAIM_INIT;
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	int *connection = &claim.fds[FCVM_CLAIM_CONNECTION];
	struct fcvm_error why;

	if (client < 0 || write(client, "", 1) != 1 || fcvm_claim_receive(client, &claim) < 0 ||
	    *connection >= 0 || claim.sockets.count > 0 || claim.ports)
		return;
	*connection = fcvm_take_fd(&client);
	if (check_settings(settings, &claim.settings, &why) == 0 &&
	    grant(members, &claim, &why) == 0)
		return;
	cli_log("a claim gets a plain clone: %s", why.message);
	/* That clone wants the same ports. */
	fcvm_passed_fds_close(&claim.sockets);
	fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, why.message);
	fcvm_control_send(*connection, FCVM_FRAME_FAILED, &fields, NULL);
}
