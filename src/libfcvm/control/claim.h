/*
 * Claiming a member of a pool, in place of starting a clone. A claim has the options and the
 * descriptors that the clone's runner would have had, and the member then acts as that runner.
 * It goes to the pool, which passes it on. fcvm-pool(1) has the exchange.
 */
#pragma once

#include "core/passing.h"
#include "spec/spec.h"

#define FCVM_POOL_SOCKET "pool.sock"

#define FCVM_MAX_POOL_SIZE 1024

/* What a member says on its --ready-fd, before it waits for a claim there. Its id follows. */
#define FCVM_POOLED_PREFIX "pooled "

enum fcvm_claim_fd {
	FCVM_CLAIM_INPUT,
	FCVM_CLAIM_OUTPUT,
	FCVM_CLAIM_ERROR,
	FCVM_CLAIM_MESSAGES, /* the runner's own standard error */
	FCVM_CLAIM_READY,
	FCVM_CLAIM_LEASH,
	FCVM_CLAIM_RECORD,
	FCVM_CLAIM_CONNECTION, /* the pool adds the claimer's */
	FCVM_CLAIM_FD_COUNT,
};

#define FCVM_MAX_CLAIMED_SOCKETS (FCVM_MAX_PASSED_FDS - FCVM_CLAIM_FD_COUNT)

struct fcvm_claim {
	struct fcvm_list options;  /* each as NAME or NAME=VALUE */
	struct fcvm_list settings; /* the claimer's variables that bear on a start */
	int fds[FCVM_CLAIM_FD_COUNT];

	/* The pool adds these: the sockets of the published ports, and what to record of them. */
	struct fcvm_passed_fds sockets;
	cJSON *ports;
};

#define FCVM_CLAIM_INIT                                                                            \
	{                                                                                          \
		.fds = { -1, -1, -1, -1, -1, -1, -1, -1 }                                          \
	}

/* False if a member cannot take that option. `environment` is the claimer's. */
bool fcvm_claim_add_option(struct fcvm_claim *claim, const char *word, char *const *environment);

/* A member has its pool's, so the two lists must be equal. A pod's VM takes no proxies. */
void fcvm_claim_list_settings(char *const *environment, bool with_proxies,
			      struct fcvm_list *settings);

/*
 * Asks the pool whose directory is `home`. Returns the connection, and gives the member's pidfd. If
 * it fails, nothing has happened, and `why` says why a plain clone is needed.
 */
int fcvm_claim_make(int home, const struct fcvm_claim *claim, int *ret_pidfd,
		    struct fcvm_error *why);

int fcvm_claim_send(int fd, const struct fcvm_claim *claim);
int fcvm_claim_receive(int fd, struct fcvm_claim *claim);

/* Sets the options in `spec`, which must not outlast the claim. */
int fcvm_claim_apply(const struct fcvm_claim *claim, struct fcvm_spec *spec,
		     struct fcvm_error *err);

/* Closes its descriptors too. */
void fcvm_claim_free(struct fcvm_claim *claim);

#define FCVM_AUTO_CLAIM FCVM_CLEANUP(fcvm_claim_free)
