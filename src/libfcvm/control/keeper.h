/*
 * Talking to the process that keeps a VM's network going. fcvm-net(1) leaves a socket to it, on
 * which each message is a line.
 */
#pragma once

#include "core/error.h"
#include "core/passing.h"
#include "text/json.h"

#define FCVM_KEEPER_VARIABLE "FCVM_NET_FD"
#define FCVM_KEEPER_FORMAT 1

/* The kernel makes one network change at a time, and hundreds of VMs may be asking. */
#define FCVM_KEEPER_LIMIT_S 120

#define FCVM_KEEPER_ALLOW "allow "
#define FCVM_KEEPER_MEMBER "member "
#define FCVM_KEEPER_CUT "cut"
#define FCVM_KEEPER_MEND "mend"
#define FCVM_KEEPER_UP "up"
#define FCVM_KEEPER_OPEN "open"
#define FCVM_KEEPER_CLIENTS "clients"
#define FCVM_KEEPER_LINGER "linger"
#define FCVM_KEEPER_FILES "files" /* with the network's log, and a listener for new lists */
#define FCVM_KEEPER_UPDATE "update"
#define FCVM_KEEPER_REST "rest"
#define FCVM_KEEPER_WAKE "wake"
#define FCVM_KEEPER_PORTS "ports " /* the guest's, as JSON, with a socket for each */

#define FCVM_KEEPER_OK "ok"
#define FCVM_KEEPER_NONE "none"
#define FCVM_KEEPER_SOME "some"
#define FCVM_KEEPER_ERROR "error "

/* Makes the two ends. Neither waits longer than the limit for the other to take a line. */
int fcvm_keeper_pair(int ret_ends[2], struct fcvm_error *err);

int fcvm_keeper_say(int fd, const char *prefix, const char *text);

/* A line with descriptors, which the other side takes once it has heard that. */
int fcvm_keeper_give(int fd, const char *text, const struct fcvm_passed_fds *passed);
int fcvm_keeper_take(int fd, size_t count, struct fcvm_passed_fds *ret_passed);

/* Takes one line and no more off the socket. The caller frees it. Fails with -EPIPE at the end. */
int fcvm_keeper_hear(int fd, int64_t deadline_ms, char **ret_line);

/* Fails unless the keeper's next line is "ok". */
int fcvm_keeper_await(int fd, struct fcvm_error *err);

/* Returns 1 if a client of a published port may have reached the guest, and 0 if none has. */
int fcvm_keeper_ask_clients(int fd, struct fcvm_error *err);

/* Has it apply the list that `fcvm update` has sent. The caller frees the list that then holds. */
int fcvm_keeper_update(int fd, cJSON **ret_list, struct fcvm_error *err);

/* Reads the members of a VM's "config" that describe its network. */
int fcvm_keeper_read_description(int fd, cJSON **ret_description, struct fcvm_error *err);

/* The same for a VM that has no network, as a base to fill in. */
cJSON *fcvm_keeper_describe_none(void);

/* Ends the network. If `awaits_ports`, returns only when its ports are free for another. */
void fcvm_keeper_dismiss(int *fd, bool awaits_ports);
