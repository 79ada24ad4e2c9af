#include "translation.h"

#include <libnftnl/chain.h>
#include <libnftnl/expr.h>
#include <libnftnl/rule.h>
#include <libnftnl/table.h>
#include <netinet/ip_icmp.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>

#include "core/addresses.h"

#define TABLE "fcvm-member"

/* Outside of connection tracking, which so sees the guest's address both ways. */
#define FIRST_PRIORITY (-450)
#define LAST_PRIORITY 450

#define SOURCE offsetof(struct iphdr, saddr)
#define DESTINATION offsetof(struct iphdr, daddr)

/* Several times what the rules take. */
#define BATCH_SIZE (16 * FCVM_KIB)

struct batch {
	_Alignas(struct nlmsghdr) char bytes[BATCH_SIZE];
	size_t length;
	struct nlmsghdr *last;
	bool failed;
};

struct direction {
	const char *chain;
	uint32_t hook, device_key;
	int32_t priority;
	uint32_t field, quoted_field; /* an error quotes a packet that went the other way */
	struct in_addr from, to;
};

static char *end_of(struct batch *batch)
{
	batch->length += batch->last ? NLMSG_ALIGN(batch->last->nlmsg_len) : 0;
	return batch->bytes + batch->length;
}

static struct nlmsghdr *begin_message(struct batch *batch, uint16_t type)
{
	return batch->last = nftnl_nlmsg_build_hdr(end_of(batch), type, NFPROTO_IPV4,
						   NLM_F_CREATE | NLM_F_APPEND, 0);
}

static void add_table(struct batch *batch)
{
	struct nftnl_table *table = nftnl_table_alloc();

	batch->failed |= !table || nftnl_table_set_str(table, NFTNL_TABLE_NAME, TABLE) < 0;
	if (!table)
		return;
	nftnl_table_nlmsg_build_payload(begin_message(batch, NFT_MSG_NEWTABLE), table);
	nftnl_table_free(table);
}

static void add_chain(struct batch *batch, const struct direction *direction)
{
	struct nftnl_chain *chain = nftnl_chain_alloc();

	batch->failed |= !chain;
	if (!chain)
		return;
	nftnl_chain_set_str(chain, NFTNL_CHAIN_TABLE, TABLE);
	nftnl_chain_set_str(chain, NFTNL_CHAIN_NAME, direction->chain);
	nftnl_chain_set_u32(chain, NFTNL_CHAIN_HOOKNUM, direction->hook);
	nftnl_chain_set_s32(chain, NFTNL_CHAIN_PRIO, direction->priority);
	nftnl_chain_nlmsg_build_payload(begin_message(batch, NFT_MSG_NEWCHAIN), chain);
	nftnl_chain_free(chain);
}

/* All the steps of a rule work on one register. */
struct rule_maker {
	struct batch *batch;
	struct nftnl_rule *rule;
};

/* `settings` are pairs of an attribute and its value, up to a zero. */
static void add_step(const struct rule_maker *maker, const char *kind, const uint32_t *settings,
		     uint16_t data_attribute, const void *data, uint32_t size)
{
	struct nftnl_expr *step = maker->rule ? nftnl_expr_alloc(kind) : NULL;

	maker->batch->failed |= !step;
	if (!step)
		return;
	for (; *settings; settings += 2)
		nftnl_expr_set_u32(step, (uint16_t)settings[0], settings[1]);
	if (data)
		nftnl_expr_set(step, data_attribute, data, size);
	nftnl_rule_add_expr(maker->rule, step);
}

#define SETTINGS(...) ((const uint32_t[]){ __VA_ARGS__, 0 })

static void compare(const struct rule_maker *maker, const void *value, uint32_t size)
{
	add_step(maker, "cmp",
		 SETTINGS(NFTNL_EXPR_CMP_SREG, NFT_REG_1, NFTNL_EXPR_CMP_OP, NFT_CMP_EQ),
		 NFTNL_EXPR_CMP_DATA, value, size);
}

static void match_meta(const struct rule_maker *maker, uint32_t key, const void *value,
		       uint32_t size)
{
	add_step(maker, "meta", SETTINGS(NFTNL_EXPR_META_KEY, key, NFTNL_EXPR_META_DREG, NFT_REG_1),
		 0, NULL, 0);
	compare(maker, value, size);
}

#define BYTES_AT(base, offset, size)                                                               \
	NFTNL_EXPR_PAYLOAD_BASE, base, NFTNL_EXPR_PAYLOAD_OFFSET, offset, NFTNL_EXPR_PAYLOAD_LEN,  \
		size

static void match_bytes(const struct rule_maker *maker, uint32_t base, uint32_t offset,
			const void *value, uint32_t size)
{
	add_step(maker, "payload",
		 SETTINGS(BYTES_AT(base, offset, size), NFTNL_EXPR_PAYLOAD_DREG, NFT_REG_1), 0,
		 NULL, 0);
	compare(maker, value, size);
}

/* `base` is the IP header, or the ICMP header. */
static void replace_address(const struct rule_maker *maker, const struct direction *direction,
			    uint32_t base, uint32_t offset)
{
	bool is_ip = base == NFT_PAYLOAD_NETWORK_HEADER;
	uint32_t checksum =
		is_ip ? offsetof(struct iphdr, check) : offsetof(struct icmphdr, checksum);

	match_bytes(maker, base, offset, &direction->from, sizeof(direction->from));
	add_step(maker, "immediate", SETTINGS(NFTNL_EXPR_IMM_DREG, NFT_REG_1), NFTNL_EXPR_IMM_DATA,
		 &direction->to, sizeof(direction->to));
	add_step(maker, "payload",
		 SETTINGS(BYTES_AT(base, offset, sizeof(direction->to)), NFTNL_EXPR_PAYLOAD_SREG,
			  NFT_REG_1, NFTNL_EXPR_PAYLOAD_CSUM_TYPE, NFT_PAYLOAD_CSUM_INET,
			  NFTNL_EXPR_PAYLOAD_CSUM_OFFSET, checksum, NFTNL_EXPR_PAYLOAD_FLAGS,
			  is_ip ? NFT_PAYLOAD_L4CSUM_PSEUDOHDR : 0),
		 0, NULL, 0);
}

/* For the packet's own address or, if `error_type` is set, for the one that such an error quotes.
 */
static void add_rule(struct batch *batch, const struct direction *direction, int device,
		     const uint8_t *error_type)
{
	const struct rule_maker maker = { batch, nftnl_rule_alloc() };

	match_meta(&maker, direction->device_key, &device, sizeof(device));
	if (error_type) {
		match_meta(&maker, NFT_META_L4PROTO, &(uint8_t){ IPPROTO_ICMP }, 1);
		match_bytes(&maker, NFT_PAYLOAD_TRANSPORT_HEADER, 0, error_type, 1);
		replace_address(&maker, direction, NFT_PAYLOAD_TRANSPORT_HEADER,
				(uint32_t)sizeof(struct icmphdr) + direction->quoted_field);
	} else {
		replace_address(&maker, direction, NFT_PAYLOAD_NETWORK_HEADER, direction->field);
	}
	if (!maker.rule)
		return;
	nftnl_rule_set_str(maker.rule, NFTNL_RULE_TABLE, TABLE);
	nftnl_rule_set_str(maker.rule, NFTNL_RULE_CHAIN, direction->chain);
	nftnl_rule_nlmsg_build_payload(begin_message(batch, NFT_MSG_NEWRULE), maker.rule);
	nftnl_rule_free(maker.rule);
}

static void add_direction(struct batch *batch, const struct direction *direction, int device)
{
	static const uint8_t error_types[] = { ICMP_DEST_UNREACH, ICMP_TIME_EXCEEDED };

	add_chain(batch, direction);
	add_rule(batch, direction, device, NULL);
	for (size_t i = 0; i < FCVM_COUNT(error_types); i++)
		add_rule(batch, direction, device, &error_types[i]);
}

/* Any failure is reported before the one acknowledgement. */
static int send_batch(struct nl_sock *socket, struct batch *batch)
{
	batch->last->nlmsg_flags |= NLM_F_ACK;
	batch->last = nftnl_batch_end(end_of(batch), 0);
	end_of(batch);
	nl_socket_disable_seq_check(socket);
	int r = nl_connect(socket, NETLINK_NETFILTER)
			?: nl_sendto(socket, batch->bytes, batch->length);

	return r < 0 ? r : nl_wait_for_ack(socket);
}

int translation_apply(struct nl_sock **ret_socket, int device, struct in_addr address,
		      struct fcvm_error *err)
{
	const struct in_addr guest = fcvm_network_of(FCVM_GUEST_IPV4).v4;
	const struct direction directions[] = {
		{ "leaving", NF_INET_POST_ROUTING, NFT_META_OIF, LAST_PRIORITY, SOURCE, DESTINATION,
		  guest, address },
		{ "arriving", NF_INET_PRE_ROUTING, NFT_META_IIF, FIRST_PRIORITY, DESTINATION,
		  SOURCE, address, guest },
	};
	FCVM_AUTO_FREE struct batch *batch = calloc(1, sizeof(*batch));

	*ret_socket = nl_socket_alloc();
	if (!batch || !*ret_socket)
		return fcvm_fail_memory(err);
	batch->last = nftnl_batch_begin(end_of(batch), 0);
	add_table(batch);
	for (size_t i = 0; i < FCVM_COUNT(directions); i++)
		add_direction(batch, &directions[i], device);
	if (batch->failed)
		return fcvm_fail_memory(err);
	return netlink_check(send_batch(*ret_socket, batch), "give the VM its address",
			     "with the kernel's nftables", err);
}
