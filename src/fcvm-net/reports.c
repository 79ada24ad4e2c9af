#include "reports.h"

#include <fcntl.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include <linux/netfilter/nfnetlink.h>
#include <linux/netfilter/nfnetlink_log.h>

#include "core/base.h"

/* Enough for the addresses and the ports. */
#define HEADER_SIZE 64

/* Each packet is reported at once, and not in a batch. */
static struct nl_msg *ask_to_bind(void)
{
	struct nfgenmsg group = { AF_UNSPEC, NFNETLINK_V0, htons(REPORTS_GROUP) };
	const struct nfulnl_msg_config_mode mode = { htonl(HEADER_SIZE), NFULNL_COPY_PACKET };
	struct nl_msg *message = nlmsg_alloc_simple(NFNL_SUBSYS_ULOG << 8 | NFULNL_MSG_CONFIG, 0);

	if (message && (nlmsg_append(message, &group, sizeof(group), NLMSG_ALIGNTO) < 0 ||
			nla_put_u8(message, NFULA_CFG_CMD, NFULNL_CFG_CMD_BIND) < 0 ||
			nla_put(message, NFULA_CFG_MODE, sizeof(mode), &mode) < 0 ||
			nla_put_u32(message, NFULA_CFG_QTHRESH, htonl(1)) < 0))
		nlmsg_free(FCVM_TAKE(message));
	return message;
}

int reports_open(void)
{
	struct nl_sock *socket = nl_socket_alloc();
	struct nl_msg *message =
		socket && nl_connect(socket, NETLINK_NETFILTER) == 0 ? ask_to_bind() : NULL;
	int fd = message && nl_send_sync(socket, message) == 0
			 ? fcntl(nl_socket_get_fd(socket), F_DUPFD_CLOEXEC, 0)
			 : -1;

	nl_socket_free(socket);
	return fd;
}
