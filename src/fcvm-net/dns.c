#include "dns.h"

#include <arpa/inet.h>
#include <resolv.h>
#include <string.h>
#include <sys/random.h>

#include "core/lock.h"
#include "fcvm-egress/protocol.h"
#include "store/member.h"

/* Members come and go, lists change, and asking again is cheap. */
#define TIME_TO_LIVE_S 1

#define REVERSE_DOMAIN ".in-addr.arpa"
#define MAX_SHARING 1024

struct question {
	HEADER header;
	char name[NS_MAXDNAME];
	uint16_t type, class;
	size_t end;
};

static bool read_question(struct fcvm_bytes query, struct question *ret)
{
	if (query.length < NS_HFIXEDSZ)
		return false;
	memcpy(&ret->header, query.data, NS_HFIXEDSZ);
	const uint8_t *next = query.data + NS_HFIXEDSZ;
	int length = dn_expand(query.data, query.data + query.length, next, ret->name,
			       sizeof(ret->name));

	ret->end = NS_HFIXEDSZ + (size_t)length + NS_QFIXEDSZ;
	if (ret->header.qr || ret->header.opcode != ns_o_query || ntohs(ret->header.qdcount) != 1 ||
	    length < 0 || ret->end > MIN(query.length, NS_PACKETSZ))
		return false;
	next += length;
	NS_GET16(ret->type, next);
	NS_GET16(ret->class, next);
	return true;
}

static void begin_answer(struct fcvm_bytes query, struct question *question, ns_rcode code,
			 struct dns_answer *answer)
{
	const HEADER *asked = &question->header;

	question->header = (HEADER){ .id = asked->id,
				     .qr = 1,
				     .aa = code == ns_r_noerror,
				     .rd = asked->rd,
				     .ra = 1,
				     .rcode = code & 0xfU,
				     .qdcount = asked->qdcount };
	memcpy(answer->bytes, query.data, question->end);
	memcpy(answer->bytes, &question->header, NS_HFIXEDSZ);
	answer->length = question->end;
}

/* One that does not fit is left out. */
static void add_record(struct question *question, ns_type type, const void *data, size_t size,
		       struct dns_answer *answer)
{
	/* Its name is a pointer to the question's. The time to live has 32 bits. */
	const uint16_t head[] = { htons(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ),
				  htons((uint16_t)type),
				  htons(ns_c_in),
				  0,
				  htons(TIME_TO_LIVE_S),
				  htons((uint16_t)size) };

	if (answer->length + sizeof(head) + size > sizeof(answer->bytes))
		return;
	memcpy(mempcpy(answer->bytes + answer->length, head, sizeof(head)), data, size);
	answer->length += sizeof(head) + size;
	question->header.ancount = htons((uint16_t)(ntohs(question->header.ancount) + 1));
	memcpy(answer->bytes, &question->header, NS_HFIXEDSZ);
}

/* As in Docker, "web.shop" stands for "web" in the network "shop". */
static size_t resolve(const struct fcvm_netdir *network, const char *name,
		      struct in_addr found[MAX_SHARING])
{
	size_t count = fcvm_members_resolve(network, name, found, MAX_SHARING);
	size_t length = strlen(name), suffix = strlen(network->name) + 1;

	if (count > 0 || length <= suffix || name[length - suffix] != '.' ||
	    strcasecmp(name + length - suffix + 1, network->name) != 0)
		return count;
	FCVM_AUTO_FREE char *bare = strndup(name, length - suffix);

	return bare ? fcvm_members_resolve(network, bare, found, MAX_SHARING) : 0;
}

/* Any of the members that share an alias may come first. */
static bool answer_name(const struct fcvm_netdir *network, struct fcvm_bytes query,
			struct question *question, struct dns_answer *answer)
{
	struct in_addr found[MAX_SHARING];
	size_t count = resolve(network, question->name, found);
	uint16_t first = 0;

	if (count == 0)
		return false;
	begin_answer(query, question, ns_r_noerror, answer);
	if (getrandom(&first, sizeof(first), 0) < 0)
		first = 0;
	for (size_t i = 0; i < count && (question->type == ns_t_a || question->type == ns_t_any);
	     i++)
		add_record(question, ns_t_a, &found[(first + i) % count], sizeof(*found), answer);
	return true;
}

static bool read_reverse_name(const char *name, struct fcvm_address *ret)
{
	const char *domain = strcasestr(name, REVERSE_DOMAIN);
	FCVM_AUTO_FREE char *reversed = domain ? strndup(name, (size_t)(domain - name)) : NULL;

	*ret = (struct fcvm_address){ AF_INET, .prefix_length = 32 };
	if (!reversed || domain[strlen(REVERSE_DOMAIN)] ||
	    inet_pton(AF_INET, reversed, &ret->v4) != 1)
		return false;
	ret->v4.s_addr = __builtin_bswap32(ret->v4.s_addr);
	return true;
}

/* No other server knows of these addresses. */
static bool answer_address(const struct fcvm_netdir *network, struct fcvm_bytes query,
			   struct question *question, struct dns_answer *answer)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct fcvm_address address;
	uint8_t packed[NS_MAXCDNAME];

	if (!read_reverse_name(question->name, &address) ||
	    !fcvm_network_contains(&network->subnet, &address))
		return false;
	fcvm_member_names(network, address.v4, &names);
	int size =
		names.count > 0 ? dn_comp(names.items[0], packed, sizeof(packed), NULL, NULL) : -1;

	begin_answer(query, question, size > 0 ? ns_r_noerror : ns_r_nxdomain, answer);
	if (size > 0 && question->type == ns_t_ptr)
		add_record(question, ns_t_ptr, packed, (size_t)size, answer);
	return true;
}

/* If it has gone, no name is known. */
static struct egress_answer ask_gateway(int fd, const struct egress_question *question)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct egress_answer answer;
	FCVM_LOCK(&lock);

	if (send(fd, question, sizeof(*question), MSG_NOSIGNAL) < 0 ||
	    recv(fd, &answer, sizeof(answer), 0) != sizeof(answer))
		return (struct egress_answer){ EGRESS_UNKNOWN_NAME };
	return answer;
}

static bool answer_listed(int gateway, const struct fcvm_address *server, struct fcvm_bytes query,
			  struct question *question, struct dns_answer *answer)
{
	struct egress_question asked = { *server };
	bool wants_any = question->type == ns_t_any;

	memcpy(asked.name, question->name, strnlen(question->name, sizeof(asked.name) - 1));
	struct egress_answer heard = ask_gateway(gateway, &asked);
	bool is_listed = heard.verdict == EGRESS_STAND_IN;

	if (heard.verdict == EGRESS_PASS_ON)
		return false;
	begin_answer(query, question, is_listed ? ns_r_noerror : ns_r_nxdomain, answer);
	if (is_listed && (question->type == ns_t_a || wants_any))
		add_record(question, ns_t_a, &heard.v4, sizeof(heard.v4), answer);
	if (is_listed && (question->type == ns_t_aaaa || wants_any))
		add_record(question, ns_t_aaaa, &heard.v6, sizeof(heard.v6), answer);
	return true;
}

bool dns_answer(const struct dns_sources *sources, const struct fcvm_address *server,
		struct fcvm_bytes query, struct dns_answer *ret)
{
	struct question question;

	if (!read_question(query, &question) || question.class != ns_c_in)
		return false;
	if (sources->network && (answer_name(sources->network, query, &question, ret) ||
				 answer_address(sources->network, query, &question, ret)))
		return true;
	return sources->gateway >= 0 &&
	       answer_listed(sources->gateway, server, query, &question, ret);
}

bool dns_refuse(struct fcvm_bytes query, struct dns_answer *ret)
{
	struct question question;

	if (!read_question(query, &question))
		return false;
	begin_answer(query, &question, ns_r_refused, ret);
	return true;
}
