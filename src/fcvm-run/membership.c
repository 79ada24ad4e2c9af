#include "membership.h"

#include <string.h>

#include "control/keeper.h"
#include "store/member.h"

int membership_claim(struct membership *membership, const struct plan *plan,
		     const struct record *record, struct fcvm_error *err)
{
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	cJSON *details = fcvm_json_get(record->config, "network");
	const char *name = fcvm_json_text(details, "name");
	const cJSON *earlier = plan->origin.is_restart
				       ? fcvm_json_get(origin_config(&plan->origin), "network")
				       : NULL;
	struct fcvm_address address;

	if (!*name)
		return 0;
	/* A start that fails must not cost the VM its address. */
	fcvm_json_set_text(details, "address", fcvm_json_text(earlier, "address"));
	int r = fcvm_netdir_open(plan->store, name, &network, err);
	if (r < 0)
		return r;
	if (strcmp(fcvm_json_text(network.record, "id"), fcvm_json_text(details, "id")) != 0)
		return fcvm_fail(err, -ENOENT, "network %s has just been removed", name);
	fcvm_member_list_names(record->json, &names);

	const struct fcvm_member_order order = { record->dir.fd, names,
						 plan->spec->network.address
							 ?: fcvm_json_text(earlier, "address") };

	membership->fd = fcvm_member_claim(&network, &order, &address, err);
	if (membership->fd < 0)
		return membership->fd;
	fcvm_json_set_text(details, "address", fcvm_address_format(&address).text);
	fcvm_json_set_text(membership->network->details, "address",
			   fcvm_address_format(&address).text);
	return 0;
}

int membership_activate(struct membership *membership, struct fcvm_error *err)
{
	const struct network *network = membership->network;

	if (membership->fd < 0)
		return 0;
	fcvm_keeper_say(network->keeper, FCVM_KEEPER_MEMBER,
			fcvm_json_text(network->details, "address"));
	int r = fcvm_member_announce(membership->fd);

	return r < 0 ? fcvm_fail_code(err, r, "announce its names") : 0;
}

void membership_set_cut_off(struct membership *membership, bool is_cut_off)
{
	if (membership->fd < 0 || membership->is_cut_off == is_cut_off)
		return;
	membership->is_cut_off = is_cut_off;
	network_ask(membership->network, is_cut_off ? FCVM_KEEPER_CUT : FCVM_KEEPER_MEND);
}

void membership_close(struct membership *membership)
{
	fcvm_close(&membership->fd);
}
