/* The servers of the VM's volumes: one process for each, on a channel of the link. */
#pragma once

#include "core/link.h"
#include "plan/plan.h"

struct volume_servers {
	struct volume *first;
	bool are_serving; /* the guest has been told of this run */
};

/* What the servers are to write into a snapshot's directory. */
struct volume_save {
	int dirfd;
	bool is_for_cache, is_for_clones;
	const struct fcvm_list *redirected; /* the mounts that its clones will point elsewhere */
	int interrupt_fd;		    /* readable once the save is given up */
};

/* For a VM that resumes, it fails unless each server has all that the guest had open. */
int volume_servers_start(struct volume_servers *servers, const struct plan *plan,
			 struct fcvm_link *link, bool stamps_files, struct fcvm_error *err);
int volume_servers_receive(struct volume_servers *servers, const struct fcvm_frame *frame);
void volume_servers_watch(struct volume_servers *servers, struct fcvm_loop *loop);

/* True once for each server that has ended. */
bool volume_servers_take_loss(struct volume_servers *servers, struct fcvm_error *ret_why);

/* Has them write their states and copies, and appends the files' names. */
int volume_servers_save(struct volume_servers *servers, const struct fcvm_mounts *mounts,
			const struct volume_save *save, struct fcvm_list *names,
			struct fcvm_error *err);
void volume_servers_stop(struct volume_servers *servers);
