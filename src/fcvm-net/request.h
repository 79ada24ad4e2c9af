/* The network that the command line asks for. */
#pragma once

#include "cli/command.h"

enum mode {
	MODE_NONE,
	MODE_ROOTLESS,
	MODE_BRIDGED,
};

struct request {
	enum mode mode;
	bool is_optional; /* having no network is better than failing */
	bool needs_tap;
	int64_t ready_fd;

	struct fcvm_list mappings;
	bool denies_host, limits_egress;
	struct fcvm_list destinations;
};

extern struct request request;
extern const struct cli_option option_table[];

/* Fills in what a snapshot or the environment sets, and refuses what makes no sense. */
int request_complete(struct fcvm_error *err);

const char *mode_name(enum mode mode);
