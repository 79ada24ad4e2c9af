/*
 * Kernel modules for the initramfs. A package has no modules.dep, so each module is asked itself.
 */
#pragma once

#include "core/buffer.h"
#include "core/error.h"
#include "core/list.h"

struct modules {
	const char *directory;
	struct kmod_ctx *kmod;
	struct fcvm_list
		available; /* NAME=path; the path is empty if it is built in or added already */
	struct fcvm_list spare; /* NAME= for each that is there to load on demand */
	unsigned added;
};

/* `directory` is a /lib/modules/VERSION, or NULL for a kernel that has everything built in. */
int modules_open(const char *directory, struct modules *modules, struct fcvm_error *err);
void modules_close(struct modules *modules);

/* Adds a module, after those that it needs, to modules/GROUP/ in `archive`. */
int modules_add(struct modules *modules, const char *name, const char *group,
		struct fcvm_buffer *archive, struct fcvm_error *err);

/*
 * Adds a module, if the kernel has it, for the guest to load when its kernel asks. Each gets the
 * directory modules/spare/NAME, with links to those that it needs, and a link there from each
 * alias.
 */
int modules_add_spare(struct modules *modules, const char *name, struct fcvm_buffer *archive,
		      struct fcvm_error *err);

/* True also if it is built in, as all is taken to be where there is no directory. */
bool modules_have(const struct modules *modules, const char *name);
