#include "policy.h"

#include <string.h>

#include "core/lock.h"
#include "scope.h"
#include "text/json.h"

struct policy {
	bool is_open; /* the VM has secrets, and no list */
	bool denies_host;
	struct fcvm_destinations listed, on_host;
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct policy policy;

static void free_policy(struct policy *old)
{
	fcvm_destinations_free(&old->listed);
	fcvm_destinations_free(&old->on_host);
}

static int read_list(const cJSON *object, const char *key, struct fcvm_destinations *ret,
		     struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list texts = { 0 };

	fcvm_json_strings(object, key, &texts);
	return fcvm_destinations_parse(&texts, ret, err);
}

int policy_set(const char *json, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *object = cJSON_Parse(json);
	struct policy next = { fcvm_json_flag(object, "open"),
			       fcvm_json_flag(object, "no_host_access") };

	if (!object)
		return fcvm_fail(err, -EPROTO, "its policy is not JSON");
	int r = read_list(object, "allow_egress", &next.listed, err)
			?: read_list(object, "on_host", &next.on_host, err);
	if (r < 0) {
		free_policy(&next);
		return r;
	}
	FCVM_WRITE_LOCK(&lock);

	free_policy(&policy);
	policy = next;
	return 0;
}

static bool has_name(const char *name, unsigned port)
{
	for (size_t i = 0; i < policy.listed.count; i++)
		if (fcvm_destination_has_name(&policy.listed.items[i], name) &&
		    (port == 0 || fcvm_destination_has_port(&policy.listed.items[i], port)))
			return true;
	return false;
}

bool policy_lists_name(const char *name)
{
	FCVM_READ_LOCK(&lock);

	return has_name(name, 0);
}

static bool is_any(const struct fcvm_address *network)
{
	(void)network;
	return true;
}

static bool is_everything(const struct fcvm_address *network)
{
	return network->prefix_length == 0;
}

/* Only the items whose network `counts` are looked at. */
static bool has_address(const struct fcvm_destinations *list, const struct fcvm_address *address,
			unsigned port, bool (*counts)(const struct fcvm_address *network))
{
	for (size_t i = 0; i < list->count; i++)
		if (fcvm_network_contains(&list->items[i].network, address) &&
		    fcvm_destination_has_port(&list->items[i], port) &&
		    counts(&list->items[i].network))
			return true;
	return false;
}

/* A list that has every address has no need to name a secret's host. */
bool policy_allows_name(const char *name, unsigned port)
{
	const struct fcvm_address any = fcvm_network_of("0.0.0.0");
	FCVM_READ_LOCK(&lock);

	return policy.is_open || has_name(name, port) ||
	       has_address(&policy.listed, &any, port, is_everything);
}

bool policy_allows_address(const struct fcvm_address *address, unsigned port)
{
	FCVM_READ_LOCK(&lock);

	return policy.is_open || has_address(&policy.listed, address, port, is_any) ||
	       has_address(&policy.on_host, address, port, is_any);
}

/* It may be listed as the host knows it, or be open under the address that the guest has for it. */
static bool opens_loopback(const struct fcvm_address *address, unsigned port)
{
	struct fcvm_address guests = *address;
	struct fcvm_error ignored;
	bool has_alias = fcvm_address_for_guest(&guests, &ignored) > 0;

	if (has_alias && has_address(&policy.on_host, &guests, port, is_any))
		return true;
	return !policy.denies_host &&
	       (has_address(&policy.listed, address, port, fcvm_address_is_loopback) ||
		(has_alias && has_address(&policy.listed, &guests, port, fcvm_network_is_guarded)));
}

const char *policy_find_obstacle(const struct fcvm_address *address, unsigned port)
{
	struct fcvm_address plain = *address;
	enum scope scope = scope_of(&plain);
	FCVM_READ_LOCK(&lock);
	bool is_listed = policy.is_open || has_address(&policy.listed, &plain, port, is_any);

	switch (scope) {
	case SCOPE_PUBLIC:
		return NULL;
	case SCOPE_PRIVATE:
		return is_listed ? NULL : "is private, and not listed";
	case SCOPE_HOST:
		if (policy.denies_host)
			return "is the host's own";
		return is_listed ? NULL : "is the host's own, and not listed";
	case SCOPE_LOOPBACK:
		return opens_loopback(&plain, port) ? NULL
						    : "is the host's loopback, and not listed";
	case SCOPE_GUARDED:
		return has_address(&policy.listed, &plain, port, fcvm_network_is_guarded)
			       ? NULL
			       : "is link-local or a metadata service, and not listed";
	default:
		return "is no server's";
	}
}

bool policy_find_name(bool (*matches)(const char *name, const struct fcvm_address *address),
		      const struct fcvm_address *address, char ret[FCVM_MAX_HOST_LENGTH + 1])
{
	FCVM_READ_LOCK(&lock);

	for (size_t i = 0; i < policy.listed.count; i++) {
		const char *name = policy.listed.items[i].name;

		if (*name && *name != '*' && matches(name, address)) {
			memcpy(ret, name, FCVM_MAX_HOST_LENGTH + 1);
			return true;
		}
	}
	return false;
}
