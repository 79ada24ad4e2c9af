/*
 * The health check: a request or a command, again and again. It runs in the guest, where it needs
 * no network and outlives snapshots, and the host hears only of changes.
 */
#pragma once

#include "http_probe.h"
#include "jobs.h"

enum health_status {
	HEALTH_STARTING,
	HEALTH_HEALTHY,
	HEALTH_UNHEALTHY,
};

/* All zeros is no check. */
struct health {
	struct jobs *jobs; /* NULL if there is no check */
	struct fcvm_buffer order;
	struct http_probe probe;
	bool is_command;
	int64_t interval_ms, timeout_ms, start_period_ms;
	int64_t start_interval_ms; /* or 0, for pauses that grow */
	uint64_t retries;

	enum health_status status;
	uint64_t failures;
	int last_status; /* of a command */
	bool has_begun, is_checking, counts;
	int64_t grace_deadline_ms, counted_deadline_ms, next_ms, pause_ms;
};

/* Takes the fields of a CHECK_HEALTH frame. */
int health_start(struct health *health, struct jobs *jobs, struct fcvm_bytes fields,
		 struct fcvm_error *err);

/* Tells a new host what the last one knew. */
void health_repeat(const struct health *health);

/* A check that is under way will not count if it fails. */
void health_excuse(struct health *health);

/* Does what is due. Returns when the loop must wake next: never, if there is no check. */
int64_t health_watch(struct health *health, struct fcvm_loop *loop);
