#include "names.h"

#include <arpa/nameser.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/addresses.h"
#include "core/lock.h"
#include "log.h"
#include "policy.h"
#include "secrets.h"

#define MAX_RECENT 1024

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char recent[MAX_RECENT][FCVM_MAX_HOST_LENGTH + 1];
static size_t recent_count;

/* Two names that share one are told apart by what their clients say, and are judged each. */
static struct fcvm_address stand_in_of(const char *name, sa_family_t family)
{
	struct fcvm_address address =
		fcvm_network_of(family == AF_INET ? FCVM_STAND_INS_IPV4 : FCVM_STAND_INS_IPV6);
	uint64_t hash = XXH64(name, strlen(name), 0);

	if (family == AF_INET)
		address.v4.s_addr |= htonl((uint32_t)hash >> address.prefix_length);
	else
		memcpy(&address.v6.s6_addr[8], &(uint64_t){ htobe64(hash) }, sizeof(hash));
	address.prefix_length = family == AF_INET ? 32 : 128;
	return address;
}

bool names_is_stand_in_of(const char *name, const struct fcvm_address *address)
{
	struct fcvm_address stand_in = stand_in_of(name, address->family);

	return fcvm_network_contains(&stand_in, address);
}

static void remember(const char name[FCVM_MAX_HOST_LENGTH + 1])
{
	FCVM_LOCK(&lock);

	for (size_t i = 0; i < MIN(recent_count, MAX_RECENT); i++)
		if (strcmp(recent[i], name) == 0)
			return;
	memcpy(recent[recent_count++ % MAX_RECENT], name, sizeof(*recent));
}

bool names_find(const struct fcvm_address *stand_in, char ret[FCVM_MAX_HOST_LENGTH + 1])
{
	if (policy_find_name(names_is_stand_in_of, stand_in, ret))
		return true;
	FCVM_LOCK(&lock);

	for (size_t i = 0; i < MIN(recent_count, MAX_RECENT); i++) {
		if (names_is_stand_in_of(recent[i], stand_in)) {
			memcpy(ret, recent[i], sizeof(*recent));
			return true;
		}
	}
	return false;
}

static struct egress_answer judge(const struct egress_question *question)
{
	size_t length = strnlen(question->name, sizeof(question->name));
	char name[FCVM_MAX_HOST_LENGTH + 1] = "";
	bool is_host = fcvm_normalize_host(question->name, length, name);
	bool may_ask = policy_allows_address(&question->server, NS_DEFAULTPORT);
	bool stands_in =
		is_host && (policy_lists_name(name) || (may_ask && secrets_have_host(name, 0)));

	if (stands_in || may_ask)
		log_event("allowed dns %.*s", (int)length, question->name);
	else
		log_event("refused dns %.*s: it is not listed", (int)length, question->name);
	if (!stands_in)
		return (struct egress_answer){ may_ask ? EGRESS_PASS_ON : EGRESS_UNKNOWN_NAME };
	remember(name);
	return (struct egress_answer){ EGRESS_STAND_IN, stand_in_of(name, AF_INET).v4,
				       stand_in_of(name, AF_INET6).v6 };
}

void names_answer(void *fd, short events)
{
	struct egress_question question;

	(void)events;
	if (recv(*(int *)fd, &question, sizeof(question), 0) != sizeof(question)) {
		fcvm_close(fd);
		return;
	}
	struct egress_answer answer = judge(&question);

	send(*(int *)fd, &answer, sizeof(answer), MSG_DONTWAIT);
}
