/* Which secrets a VM has, and their way from its caller to fcvm-egress. */
#pragma once

#include "fcvm-egress/protocol.h"
#include "text/json.h"

struct secrets {
	struct fcvm_list specs; /* each as --secret takes it */

	/* The VM's authority. It has no certificate yet if its hosts are new. */
	char seed[EGRESS_SEED_DIGITS + 1];
	char *certificate;

	int values; /* a file in memory, or -1 */
};

/* Takes those of the command line. */
int secrets_choose(struct secrets *secrets, const struct fcvm_list *specs, struct fcvm_error *err);

/* Adds those of `network`, which describes the VM's earlier run or its source. */
int secrets_follow(struct secrets *secrets, const cJSON *network, bool is_trusted,
		   struct fcvm_error *err);

/* Fills in `values`, and leaves no value in this process's memory or environment. */
int secrets_gather(struct secrets *secrets, const struct fcvm_list *files, struct fcvm_error *err);

void secrets_describe(const struct secrets *secrets, cJSON *network);
