/*
 * Confining a program that is not ours. The parent describes the jail, and its child enters that
 * between fork(2) and execve(2). A layer that the host does not offer is left out.
 */
#pragma once

#include "confine/confine.h"
#include "core/buffer.h"
#include "core/list.h"

/*
 * Under root, each jailed program is a user of its own: this number plus its process id. It is
 * also the group of them all, and begins a range that systemd leaves unused.
 */
#define FCVM_JAIL_ID 0x70000000U

enum fcvm_jail_layer {
	FCVM_JAIL_HAS_SECCOMP = 1 << 0,
	FCVM_JAIL_HAS_LANDLOCK = 1 << 1,
	FCVM_JAIL_HAS_ROOT = 1 << 2, /* a mount namespace that has only its places */
	FCVM_JAIL_HAS_USER = 1 << 3,
};

/* A relative path starts at the program's working directory. */
struct fcvm_place {
	char *path;
	uint64_t rights;
	bool is_ours; /* it lies in a private directory, so the jailed group can be given it */
};

struct fcvm_jail {
	const struct sock_fprog *filter;
	uint64_t capabilities;
	bool keeps_root; /* it goes on seeing the host's mounts, with the system's files */
	bool listens;	 /* on sockets that it makes in its working directory */
	struct fcvm_buffer places; /* as struct fcvm_place */
	struct fcvm_list environment;
};

/* A place that does not exist is passed over. */
void fcvm_jail_add(struct fcvm_jail *jail, const char *path, uint64_t rights);
void fcvm_jail_add_ours(struct fcvm_jail *jail, const char *path, uint64_t rights);

/* Adds the program with its libraries, and the variables that help to find those. */
void fcvm_jail_add_program(struct fcvm_jail *jail, const char *program);

/* Adds a directory beneath the prefix of a program that has one of its own. */
void fcvm_jail_add_installed(struct fcvm_jail *jail, const char *program, const char *directory);

/* Passes a variable on, and adds the directories that it lists. */
void fcvm_jail_add_named(struct fcvm_jail *jail, const char *variable);

/* False if the user wants none; and for a script, since there is no telling what that needs. */
bool fcvm_jail_suits(const char *program);

/* Allocates nothing. Returns the layers that are now in force. */
int fcvm_jail_enter(const struct fcvm_jail *jail, struct fcvm_error *err);

/* Returns the layers that a jail has on this host, by having a child enter one. */
int fcvm_jail_survey(struct fcvm_error *err);
void fcvm_jail_free(struct fcvm_jail *jail);

#define FCVM_FOR_EACH_PLACE(place, jail)                                                           \
	for (const struct fcvm_place *(place) = (const void *)(jail)->places.data;                 \
	     (place) && (const uint8_t *)(place) < (jail)->places.data + (jail)->places.length;    \
	     (place)++)

#define FCVM_AUTO_JAIL FCVM_CLEANUP(fcvm_jail_free)
