#include "store/netdir.h"

#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/member.h"
#include "store/timed_lock.h"
#include "store/vmdir.h"
#include "text/format.h"
#include "text/labels.h"

#define RECORD "network.json"
#define FORMAT 1
#define ID_LENGTH 32

#define WIDEST_SUBNET 16
#define NARROWEST_SUBNET 29

#define LOCK_LIMIT_MS 120000

bool fcvm_is_network_mode(const char *word)
{
	static const char *const modes[] = { "bridge", "bridged", "default",
					     "host",   "none",	  "rootless" };

	for (size_t i = 0; i < FCVM_COUNT(modes); i++)
		if (strcmp(word, modes[i]) == 0)
			return true;
	return false;
}

static int parse_subnet(const char *text, struct fcvm_address *ret, struct fcvm_error *err)
{
	/* Every VM's own network, and what is never routed. */
	static const char *const taken[] = { "10.0.2.0/24",    "0.0.0.0/8",    "127.0.0.0/8",
					     "169.254.0.0/16", "192.0.0.0/24", "224.0.0.0/3" };

	if (fcvm_network_parse(text, ret, err) < 0 || ret->family != AF_INET ||
	    ret->prefix_length < WIDEST_SUBNET || ret->prefix_length > NARROWEST_SUBNET)
		return fcvm_fail(err, -EINVAL, "\"%.200s\" is not an IPv4 subnet from /%d to /%d",
				 text, WIDEST_SUBNET, NARROWEST_SUBNET);
	for (size_t i = 0; i < FCVM_COUNT(taken); i++) {
		struct fcvm_address other = fcvm_network_of(taken[i]);

		if (fcvm_network_contains(&other, ret) || fcvm_network_contains(ret, &other))
			return fcvm_fail(err, -EINVAL,
					 "the subnet %s overlaps %s, which is reserved", text,
					 taken[i]);
	}
	return 0;
}

int fcvm_netdir_make(const struct fcvm_store *store, const char *name,
		     const struct fcvm_netdir_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FORMAT);
	struct fcvm_address subnet;
	char id[ID_LENGTH + 1];

	if (fcvm_is_network_mode(name))
		return fcvm_fail(err, -EINVAL, "%s is a mode of --network; choose another name",
				 name);
	int r = fcvm_check_name(name, err)
			?: parse_subnet(order->subnet ?: FCVM_USUAL_SUBNET, &subnet, err);
	if (r == 0)
		r = fcvm_stage_begin(store, &stage, err);
	if (r < 0)
		return r;
	if (fcvm_random_hex(id, ID_LENGTH) < 0 || fcvm_members_lay_out(stage.fd) < 0)
		return fcvm_fail_errno(err, "make network %s", name);
	fcvm_json_set_text(record, "id", id);
	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(record, "subnet", fcvm_address_format(&subnet).text);
	fcvm_json_set_flag(record, "internal", order->is_internal);
	fcvm_labels_add(cJSON_AddObjectToObject(record, "labels"), &order->labels);
	r = fcvm_record_save(stage.fd, RECORD, record, false, err)
		    ?: fcvm_stage_publish(&stage, FCVM_STORE_NETWORKS, name, true, err);
	return r == -EEXIST ? fcvm_fail(err, r, "network %s exists", name) : r;
}

static int is_missing(const char *name, struct fcvm_error *err)
{
	return fcvm_fail(err, -ENOENT, "no network %.200s; `fcvm network create` makes one", name);
}

int fcvm_netdir_open(const struct fcvm_store *store, const char *name, struct fcvm_netdir *network,
		     struct fcvm_error *err)
{
	network->fd = fcvm_store_open_object(store, FCVM_STORE_NETWORKS, name);
	if (network->fd == -ENOENT)
		return is_missing(name, err);
	if (network->fd < 0)
		return fcvm_fail_code(err, network->fd, "open network %s", name);
	snprintf(network->name, sizeof(network->name), "%s", name);
	int r = fcvm_record_load(network->fd, RECORD, FORMAT, &network->record, err)
			?: parse_subnet(fcvm_json_text(network->record, "subnet"), &network->subnet,
					err);

	network->is_internal = fcvm_json_flag(network->record, "internal");
	return r < 0 ? fcvm_fail_within(err, r, "network %s", name) : 0;
}

void fcvm_netdir_close(struct fcvm_netdir *network)
{
	fcvm_close(&network->fd);
	cJSON_Delete(FCVM_TAKE(network->record));
}

/* Its remover holds the lock until the directory is gone. */
int fcvm_netdir_lock(const struct fcvm_netdir *network, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int lock = fcvm_open_dir(network->fd, ".");
	int r = lock < 0 ? lock : fcvm_lock_within(lock, LOCK_EX, LOCK_LIMIT_MS);

	if (r == -ENOENT || (r == 0 && faccessat(lock, RECORD, F_OK, 0) < 0))
		return is_missing(network->name, err);
	return r < 0 ? fcvm_fail_code(err, r, "lock network %s", network->name)
		     : fcvm_take_fd(&lock);
}

struct fcvm_address fcvm_netdir_address(const struct fcvm_netdir *network, uint32_t offset)
{
	return (struct fcvm_address){ AF_INET,
				      .v4 = { htonl(ntohl(network->subnet.v4.s_addr) + offset) },
				      .prefix_length = 32 };
}

static const cJSON *details_of(const cJSON *vm_record)
{
	return fcvm_json_get(fcvm_json_get(vm_record, "config"), "network");
}

bool fcvm_netdir_has_vm(const struct fcvm_netdir *network, const cJSON *vm_record)
{
	return strcmp(fcvm_json_text(details_of(vm_record), "name"), network->name) == 0;
}

static cJSON *describe_member(const cJSON *vm_record)
{
	static const char *const copied[] = { "vm_id", "name", "status" };
	FCVM_AUTO_LIST struct fcvm_list aliases = { 0 };
	cJSON *member = cJSON_CreateObject();

	for (size_t i = 0; i < FCVM_COUNT(copied); i++)
		fcvm_json_set_text(member, copied[i], fcvm_json_text(vm_record, copied[i]));
	fcvm_json_set_text(member, "address", fcvm_json_text(details_of(vm_record), "address"));
	fcvm_json_strings(fcvm_json_get(vm_record, "config"), "network_aliases", &aliases);
	fcvm_json_set_strings(member, "aliases", &aliases);
	return member;
}

cJSON *fcvm_netdir_describe(const struct fcvm_netdir *network, const cJSON *vm_records)
{
	cJSON *description = cJSON_Duplicate(network->record, true);
	cJSON *members = cJSON_CreateArray();
	const cJSON *record;

	cJSON_ArrayForEach(record, vm_records)
		if (fcvm_netdir_has_vm(network, record))
			fcvm_json_append(members, describe_member(record));
	fcvm_json_set_text(description, "name", network->name);
	fcvm_json_set(description, "members", members);
	return description;
}

int fcvm_netdir_discard(const struct fcvm_store *store, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_NETDIR struct fcvm_netdir network = FCVM_NETDIR_INIT;
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	/* One whose record is damaged must be removable too. */
	int r = fcvm_netdir_open(store, name, &network, err);
	if (network.fd < 0)
		return r;
	/* A transient VM whose runner was killed needs nothing. */
	fcvm_vmdir_sweep(store);
	FCVM_AUTO_CLOSE int lock = r < 0 ? -1 : fcvm_netdir_lock(&network, err);

	if (r == 0 && lock < 0)
		return lock;
	if (fcvm_members_find_any(&network, &names))
		return fcvm_fail(err, -EBUSY, "VM %s is in network %s; run `fcvm rm -f %s` first",
				 names.items[0], name, names.items[0]);
	return fcvm_store_remove(store, FCVM_STORE_NETWORKS, name, network.fd, err);
}
