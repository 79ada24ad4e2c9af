/* The rules in the VM's namespace, where nothing that runs in the guest can reach them. */
#pragma once

#include "core/loop.h"
#include "lease.h"
#include "nft.h"
#include "ports.h"

struct firewall {
	struct nft_ctx *nft;
	struct fcvm_buffer commands;

	/* A connection is marked with the number of the list that has allowed it, from 1 on. */
	unsigned list_version;
	bool has_reports; /* something reads REPORTS_GROUP */

	/* For --no-host-access, which follows the host's addresses as they come. */
	struct nl_sock *host;
	int news;
	void *denied; /* a tree of their texts */
};

/* Call in the host's namespace. */
int firewall_open(struct firewall *firewall, struct fcvm_error *err);

/* Call in the VM's. A rootless VM with no limits and no named network gets no rules. */
int firewall_raise(struct firewall *firewall, const struct lease *lease, const struct ports *ports,
		   struct fcvm_error *err);

/* Applies the request's new list, also to the connections that exist. */
int firewall_renew_list(struct firewall *firewall, struct fcvm_error *err);

/* Exchanges the guest's fixed address for the VM's own in its named network, and back. */
int firewall_translate_member(struct firewall *firewall, const char *address,
			      struct fcvm_error *err);

/* For when `news` is readable. */
int firewall_update(struct firewall *firewall, struct fcvm_error *err);
