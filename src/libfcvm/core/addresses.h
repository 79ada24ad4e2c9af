/*
 * The network as every guest sees it. Each VM has a namespace of its own, so all have the same
 * addresses, and a clone has nothing to change. Snapshots hold these values, so they are fixed.
 */
#pragma once

#define FCVM_GUEST_MAC "02:fc:00:00:00:02"
#define FCVM_GUEST_IPV4 "10.0.2.100"
#define FCVM_GUEST_NETMASK "255.255.255.0"
#define FCVM_GUEST_IPV6 "fd00:1::2"
#define FCVM_GUEST_IPV6_PREFIX_LENGTH 64

/* The other end of the guest's cable. Published ports are connected to from its IPv4 address. */
#define FCVM_ROUTER_MAC "02:fc:00:00:00:01"
#define FCVM_ROUTER_IPV4 "10.0.2.1"
#define FCVM_ROUTER_IPV6 "fd00:1::1"

/* These stand for the host's loopback. The first is the guest's gateway too. */
#define FCVM_HOST_IPV4 "10.0.2.2"
#define FCVM_HOST_IPV6 "fd00::2"

/* These stand for the host's first name server of each family. */
#define FCVM_RESOLVER_IPV4 "10.0.2.3"
#define FCVM_RESOLVER_IPV6 "fd00::3"

/* All that libslirp turns into the host's loopback or name server, but for broadcasts. */
#define FCVM_HOST_IPV4_ALIASES "10.0.2.2/31"
#define FCVM_HOST_IPV6_ALIASES "fd00::/64"

/* These stand for the names in a VM's list of destinations, and lead to fcvm-egress. */
#define FCVM_STAND_INS_IPV4 "240.0.0.0/5"
#define FCVM_STAND_INS_IPV6 "fd00:2::/64"

/* slirp4netns pays for each packet and hardly for each byte. */
#define FCVM_ROOTLESS_MTU 65520
