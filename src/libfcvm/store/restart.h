/*
 * A VM's restart policy, as its directory shows it. While the policy is in force, a watcher process
 * holds a FIFO there open. A byte in it dismisses the watcher.
 */
#pragma once

#include "text/json.h"
#include "text/restart_policy.h"

struct fcvm_restart_policy fcvm_restart_policy_of(const cJSON *record);

/* For the record of a VM that has ended: true if its policy asks for another start. */
bool fcvm_restart_is_due(const cJSON *record);

/* Dismisses any watcher, and returns the descriptor for a new one. It is readable once dismissed.
 */
int fcvm_restart_arm(int dirfd);
bool fcvm_restart_is_armed(int dirfd);

/* Returns true if there was a watcher. */
bool fcvm_restart_disarm(int dirfd);

/* The same, and an `unless-stopped` VM then stays down when the host boots. */
bool fcvm_restart_disarm_for_user(int dirfd, const cJSON *record);

/* True if a VM that has this record is to run whenever the host does. */
bool fcvm_restart_is_due_at_boot(int dirfd, const cJSON *record);
