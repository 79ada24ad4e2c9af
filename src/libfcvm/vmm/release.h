/*
 * Which release of a VMM runs a machine. Set-up keeps each Firecracker that it has downloaded as
 * bin/firecracker-MAJOR.MINOR, for as long as a snapshot or a VM is of that release.
 */
#pragma once

#include "core/list.h"
#include "vmm/machine.h"

/* MAJOR.MINOR, within which both VMMs keep their formats. It is empty for what is no version. */
struct fcvm_release {
	char text[16];
};

struct fcvm_release fcvm_release_of(const char *version);

/* Negative if `version` is of an earlier release than `other`, and 0 if of the same. */
int fcvm_release_compare(const char *version, const char *other);

/* What programs have said of their versions, so that each is asked once. */
struct fcvm_versions {
	struct fcvm_list programs, versions;
};

void fcvm_versions_free(struct fcvm_versions *known);

/* The path of the machine's VMM, which the caller frees. `guest` may bring one of its own. */
int fcvm_release_find(const struct fcvm_store *store, const struct fcvm_guest *guest,
		      const struct fcvm_machine *machine, struct fcvm_versions *known,
		      char **ret_path, struct fcvm_error *err);

/* Fails, and says why, unless this host and its VMM can run the snapshot that has `config`. */
int fcvm_release_check(const struct fcvm_store *store, const cJSON *config,
		       struct fcvm_versions *known, struct fcvm_error *err);

/* Fails with -EXDEV, for a machine that `present` cannot load. */
int fcvm_release_refuse(const struct fcvm_machine *machine, const char *present,
			struct fcvm_error *err);

#define FCVM_AUTO_VERSIONS FCVM_CLEANUP(fcvm_versions_free)
