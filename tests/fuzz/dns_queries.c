/* Whatever a guest asks, an answer is a DNS message that the C library can read to its end. */
#include <resolv.h>

#include "../../src/fcvm-net/dns.h"
#include "core/io.h"
#include "fuzz.h"
#include "store/member.h"

static struct fcvm_netdir network = FCVM_NETDIR_INIT;

static void make_network(void)
{
	static struct fcvm_store store = FCVM_STORE_INIT;
	struct fcvm_member_order order = { .address = "" };
	struct fcvm_address address;
	struct fcvm_error err;

	require(fcvm_store_open_at(fuzz_place(), &store, &err) == 0);
	require(fcvm_netdir_make(&store, "app", &(struct fcvm_netdir_order){ 0 }, &err) == 0);
	require(fcvm_netdir_open(&store, "app", &network, &err) == 0);
	fcvm_list_add(&order.names, "db");
	/* More share the name than fit in an answer. */
	for (int i = 0; i < 40; i++) {
		struct fcvm_stage vm = FCVM_STAGE_INIT;

		require(fcvm_stage_begin(&store, &vm, &err) == 0);
		order.vm_fd = vm.fd;
		require(fcvm_member_announce(fcvm_member_claim(&network, &order, &address, &err)) ==
			0);
	}
	fcvm_list_free(&order.names);
}

static void check(const struct dns_answer *answer, const uint8_t *query)
{
	const uint8_t *next = answer->bytes + NS_HFIXEDSZ, *end = answer->bytes + answer->length;

	require(answer->length <= sizeof(answer->bytes) && memcmp(answer->bytes, query, 2) == 0);
	next += dn_skipname(next, end) + NS_QFIXEDSZ;
	for (int count = answer->bytes[7]; count > 0; count--) {
		next += dn_skipname(next, end) + NS_RRFIXEDSZ;
		require(next <= end);
		next += next[-1];
	}
	require(next == end);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct dns_answer answer;

	if (network.fd < 0)
		make_network();
	if (dns_answer(&(struct dns_sources){ &network, -1 }, &(struct fcvm_address){ AF_INET },
		       (struct fcvm_bytes){ data, size }, &answer))
		check(&answer, data);
	if (dns_refuse((struct fcvm_bytes){ data, size }, &answer))
		check(&answer, data);
	return 0;
}
