#include "network.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/ethtool.h>
#include <linux/ipv6.h>
#include <linux/sockios.h>

#include "core/addresses.h"
#include "core/io.h"

static unsigned current_mtu;

static int set_flags(int fd, const char *name, short flags)
{
	struct ifreq request = { .ifr_flags = flags };

	memcpy(request.ifr_name, name, strlen(name));
	return ioctl(fd, SIOCSIFFLAGS, &request);
}

int network_prepare(struct fcvm_error *err)
{
	static const char *const settings[][2] = {
		/* Docker's defaults. */
		{ "/proc/sys/net/ipv4/ip_unprivileged_port_start", "0" },
		{ "/proc/sys/net/ipv4/ping_group_range", "0 2147483647" },
		/* Nothing else is on the link, so there is nothing to ask or to wait for. */
		{ "/proc/sys/net/ipv6/conf/" NETWORK_CARD "/accept_dad", "0" },
		{ "/proc/sys/net/ipv6/conf/" NETWORK_CARD "/accept_ra", "0" },
		/* Reports that are still to be sent at a snapshot would be sent by each clone. */
		{ "/proc/sys/net/ipv6/conf/" NETWORK_CARD "/mldv2_unsolicited_report_interval",
		  "1" },
	};
	FCVM_AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	/* A kernel that lacks one of these still runs containers. */
	for (size_t i = 0; i < FCVM_COUNT(settings); i++)
		fcvm_write_setting(AT_FDCWD, settings[i][0], settings[i][1]);
	if (fd < 0 || set_flags(fd, "lo", IFF_UP | IFF_LOOPBACK) < 0)
		return fcvm_fail_errno(err, "bring up the loopback interface");
	return 0;
}

static struct sockaddr ipv4(const char *text)
{
	union {
		struct sockaddr_in v4;
		struct sockaddr any;
	} address = { { .sin_family = AF_INET } };

	inet_pton(AF_INET, text, &address.v4.sin_addr);
	return address.any;
}

static int add_ipv4(int fd)
{
	struct ifreq address = { .ifr_name = NETWORK_CARD, .ifr_addr = ipv4(FCVM_GUEST_IPV4) };
	struct ifreq mask = { .ifr_name = NETWORK_CARD, .ifr_netmask = ipv4(FCVM_GUEST_NETMASK) };
	struct rtentry route = {
		.rt_dst = ipv4("0.0.0.0"),
		.rt_genmask = ipv4("0.0.0.0"),
		.rt_gateway = ipv4(FCVM_HOST_IPV4),
		.rt_flags = RTF_UP | RTF_GATEWAY,
	};

	if (ioctl(fd, SIOCSIFADDR, &address) < 0 || ioctl(fd, SIOCSIFNETMASK, &mask) < 0)
		return -1;
	return ioctl(fd, SIOCADDRT, &route) < 0 && errno != EEXIST ? -1 : 0;
}

/* The kernel may have no IPv6, the MTU may be too small for it, or it may be there already. */
static void try_ipv6(void)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int index = (int)if_nametoindex(NETWORK_CARD);
	struct in6_ifreq address = { .ifr6_prefixlen = FCVM_GUEST_IPV6_PREFIX_LENGTH,
				     .ifr6_ifindex = index };
	struct in6_rtmsg route = { .rtmsg_flags = RTF_UP | RTF_GATEWAY, .rtmsg_ifindex = index };

	inet_pton(AF_INET6, FCVM_GUEST_IPV6, &address.ifr6_addr);
	inet_pton(AF_INET6, FCVM_ROUTER_IPV6, &route.rtmsg_gateway);
	if (fd >= 0 && ioctl(fd, SIOCSIFADDR, &address) == 0)
		ioctl(fd, SIOCADDRT, &route);
}

/* Unasked, the kernel acts on the carrier up to a second later, and so again in each clone. */
static void notice_carrier(int fd)
{
	struct ethtool_value link = { .cmd = ETHTOOL_GLINK };
	struct ifreq request = { .ifr_name = NETWORK_CARD, .ifr_data = (void *)&link };

	ioctl(fd, SIOCETHTOOL, &request);
}

static int raise_card(int fd, unsigned mtu, short flags)
{
	struct ifreq size = { .ifr_name = NETWORK_CARD, .ifr_mtu = (int)mtu };

	if (ioctl(fd, SIOCSIFMTU, &size) < 0 ||
	    set_flags(fd, NETWORK_CARD, (short)(IFF_UP | IFF_BROADCAST | IFF_MULTICAST | flags)) <
		    0)
		return -1;
	notice_carrier(fd);
	return 0;
}

static int drop_ipv4(int fd)
{
	struct ifreq none = { .ifr_name = NETWORK_CARD, .ifr_addr = ipv4("0.0.0.0") };

	return ioctl(fd, SIOCSIFADDR, &none);
}

int network_raise_card(unsigned mtu)
{
	FCVM_AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	return drop_ipv4(fd) < 0 || raise_card(fd, mtu, IFF_NOARP) < 0 ? fcvm_errno() : 0;
}

static int connect_card(int fd, unsigned mtu)
{
	if (raise_card(fd, mtu, 0) < 0 || add_ipv4(fd) < 0)
		return -1;
	try_ipv6();
	return 0;
}

/* A workload that is running may have sockets on the address, and so it keeps that. */
static int disconnect_card(int fd, bool has_workload)
{
	if (!has_workload && drop_ipv4(fd) < 0)
		return -1;
	return set_flags(fd, NETWORK_CARD, IFF_BROADCAST | IFF_MULTICAST);
}

int network_set(unsigned mtu, bool has_workload, struct fcvm_error *err)
{
	if (mtu == current_mtu)
		return 0;
	FCVM_AUTO_CLOSE int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int r = mtu > 0 ? connect_card(fd, mtu) : disconnect_card(fd, has_workload);

	if (r < 0)
		return fcvm_fail_errno(err, "set up " NETWORK_CARD);
	current_mtu = mtu;
	return 0;
}

bool network_is_up(void)
{
	return current_mtu > 0;
}
