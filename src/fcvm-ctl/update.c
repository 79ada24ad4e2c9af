/* Changing where a VM may connect. */
#include <string.h>

#include "cli/output.h"
#include "commands.h"
#include "control/control.h"
#include "control/keeper.h"
#include "ops/starting.h"
#include "store/journal.h"
#include "store/netdir.h"
#include "text/destination.h"

static struct fcvm_list destinations;
static bool is_given;

static int check_updatable(const struct fcvm_store *store, const struct fcvm_vmdir *vm,
			   struct fcvm_error *err)
{
	const cJSON *config = fcvm_json_get(vm->record, "config");
	const char *name = fcvm_json_text(fcvm_json_get(config, "network"), "name");
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;

	if (!config)
		return fcvm_fail(err, -EBADMSG, "VM %s: %s", vm->name,
				 fcvm_json_text(vm->record, "error"));
	if (strcmp(fcvm_json_text(config, "network_mode"), "none") == 0)
		return fcvm_fail(err, -ENOTSUP, "VM %s has no network of fcvm's", vm->name);
	int r = *name ? fcvm_netdir_open(store, name, &network, err) : 0;

	if (r == 0 && network.is_internal)
		return fcvm_fail(
			err, -EPERM,
			"VM %s is in the internal network %s, and reaches only its members",
			vm->name, name);
	return r;
}

/* fcvm-net's proposals.h says why this takes two steps. */
static int update_running(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int keeper = fcvm_socket_connect(vm->fd, FCVM_VM_NETWORK_SOCKET);
	FCVM_AUTO_BUFFER struct fcvm_buffer list = { 0 };

	if (keeper == -ENOENT)
		return fcvm_fail(
			err, -ENOTSUP,
			"VM %s runs with no list to change; stop it first, or start such VMs "
			"with --allow-egress all",
			vm->name);
	if (keeper < 0)
		return fcvm_fail_code(err, keeper, "reach the network of VM %s", vm->name);
	for (size_t i = 0; i < destinations.count; i++)
		fcvm_buffer_printf(&list, "%s%s", i > 0 ? "," : "", destinations.items[i]);
	if (!fcvm_buffer_text(&list))
		return fcvm_fail_memory(err);
	fcvm_keeper_say(keeper, "", destinations.count > 0 ? fcvm_buffer_text(&list) : "none");
	return fcvm_keeper_await(keeper, err) ?: fcvm_ask(vm, FCVM_FRAME_UPDATE, NULL, err);
}

static int update_stopped(const struct fcvm_vmdir *claimed, struct fcvm_error *err)
{
	cJSON *network = fcvm_json_get(fcvm_json_get(claimed->record, "config"), "network");

	fcvm_json_set_strings(network, "allow_egress", &destinations);
	return fcvm_record_save(claimed->fd, FCVM_VM_RECORD, claimed->record, true, err);
}

static int update_vm(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir found = FCVM_VMDIR_INIT;
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	const struct fcvm_store *store;

	int r = open_store(&store, err) ?: fcvm_vmdir_open(store, name, &found, err);
	if (r != 0 || ((r = fcvm_claim_vm(store, &found, &vm, err)) < 0 && r != -EALREADY))
		return r;
	r = check_updatable(store, &vm, err)
		    ?: (vm.alive ? update_running(&vm, err) : update_stopped(&vm, err));
	if (r < 0)
		return r;
	fcvm_journal_add(store, vm.record, "update", NULL, NULL);
	cli_print_line(name);
	return 0;
}

static int run(char **names, struct fcvm_error *err)
{
	return is_given
		       ? cli_for_each(names, update_vm)
		       : fcvm_fail(err, -EINVAL, "there is nothing to change; give --allow-egress");
}

static int add_destinations(const struct fcvm_option *option, const char *value,
			    struct fcvm_error *err)
{
	(void)option;
	is_given = true;
	return fcvm_destinations_split(value, &destinations, err);
}

static const struct fcvm_option options[] = {
	{ "allow-egress", "LIST", "let them connect only to these from now on", add_destinations },
	{ 0 },
};

const struct cli_command update_command = {
	"update", "VM...", "Change where VMs may connect.", options, 1, CLI_ANY_NUMBER, run,
};
