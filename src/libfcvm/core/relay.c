#include "core/relay.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/clock.h"
#include "core/io.h"

/* The kernel numbers its requests from 2 up. */
#define BARRIER_UNIQUE 1

#define READ_AHEAD_KIB "1024"

int fcvm_relay_identify(struct fcvm_relay *relay, int dirfd, const char *path)
{
	struct statx status;

	if (statx(dirfd, path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC, 0, &status) < 0)
		return fcvm_errno();
	relay->connection = status.stx_dev_minor;
	return 0;
}

static bool is_answered(uint32_t opcode)
{
	return opcode != FUSE_FORGET && opcode != FUSE_BATCH_FORGET && opcode != FUSE_INTERRUPT;
}

static void consider_tracing(struct fcvm_relay *relay, struct fcvm_fuse_request *request)
{
	size_t slot = fcvm_fuse_trace_slot(request->unique);

	if (relay->trace_rate == 0 || ++relay->request_count % relay->trace_rate != 0)
		return;
	request->is_traced = true;
	relay->traced[slot].unique = request->unique;
	relay->traced[slot].since_ns = fcvm_clock_ns(CLOCK_MONOTONIC);
}

int fcvm_relay_take(struct fcvm_relay *relay)
{
	struct fcvm_buffer *requests = &relay->requests;
	ssize_t size = fcvm_buffer_read(requests, relay->device, FCVM_FUSE_MAX_MESSAGE);
	struct fcvm_fuse_request request;

	if (size < (ssize_t)sizeof(request))
		return size < 0 ? (int)size : -EPROTO;
	uint8_t *start = requests->data + requests->length - size;

	memcpy(&request, start, sizeof(request));
	/* All that a server does at each close(2) is to drop locks. */
	if (request.opcode == FUSE_FLUSH && !relay->has_seen_locks) {
		const struct fuse_out_header success = { sizeof(success), 0, request.unique };

		requests->length -= (size_t)size;
		fcvm_write_all(relay->device, &success, sizeof(success));
		return 0;
	}
	if (request.opcode == FUSE_INIT) {
		relay->init_unique = request.unique;
		request.uid = relay->uid;
		request.gid = relay->gid;
		request.node = relay->abilities;
	}
	request.is_replayed = relay->replayer > 0 && request.pid == (uint32_t)relay->replayer;
	relay->has_looked_up |= request.opcode == FUSE_LOOKUP;
	relay->has_seen_locks |= request.opcode == FUSE_SETLK || request.opcode == FUSE_SETLKW;
	if (is_answered(request.opcode)) {
		relay->awaited++;
		consider_tracing(relay, &request);
	} else {
		relay->needs_barrier = true;
	}
	memcpy(start, &request, sizeof(request));
	return 0;
}

/* The protocol can only lower the kernel's 128 KiB. It takes root, and is no loss without. */
static void read_further_ahead(const struct fcvm_relay *relay)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/class/bdi/0:%u/read_ahead_kb", relay->connection);
	fcvm_write_setting(AT_FDCWD, path, READ_AHEAD_KIB);
}

static void note_answer(struct fcvm_relay *relay, uint64_t unique)
{
	size_t slot = fcvm_fuse_trace_slot(unique);

	relay->awaited -= relay->awaited > 0;
	if (unique == relay->init_unique)
		read_further_ahead(relay);
	if (relay->traced[slot].unique != unique)
		return;
	const struct {
		struct fcvm_fuse_request header;
		int64_t total_ns;
	} trace = {
		{ sizeof(trace), FCVM_FUSE_TRACE, unique },
		fcvm_clock_ns(CLOCK_MONOTONIC) - relay->traced[slot].since_ns,
	};

	fcvm_buffer_append(&relay->requests, &trace, sizeof(trace));
}

/* The kernel may have lost interest in a request or a file. */
static int pass_on(const struct fcvm_relay *relay, struct fcvm_bytes message)
{
	int r = fcvm_write_all(relay->device, message.data, message.length);

	return r == -ENOENT ? 0 : r;
}

static int add_change(struct fcvm_relay *relay, int kind, const uint8_t *body, size_t size)
{
	struct fcvm_mount_task task = { kind, relay->device, relay->mount, .size = size };

	if (size > sizeof(task.bytes) || !relay->changes)
		return -EPROTO;
	memcpy(task.bytes, body, size);
	fcvm_mount_tasks_add(relay->changes, &task);
	relay->is_replaying |= kind == FCVM_MOUNT_TASK_REPLAY;
	return relay->changes->queue.failed ? -ENOMEM : 0;
}

/* A directory's new time does that, long before the helper has dropped its pages. */
static void expire_listings_at_once(const struct fcvm_relay *relay, const uint8_t *notices,
				    size_t size)
{
	struct {
		struct fuse_out_header header;
		struct fuse_notify_inval_inode_out file;
	} next;

	for (; size >= sizeof(next); notices += next.header.len, size -= next.header.len) {
		memcpy(&next, notices, sizeof(next));
		if (next.header.len < sizeof(next.header) || next.header.len > size)
			return;
		if (next.header.error != FUSE_NOTIFY_INVAL_INODE || next.file.off < 0)
			continue;
		next.file.off = -1;
		fcvm_write_all(relay->device, &next, sizeof(next));
	}
}

void fcvm_relay_report_replay(struct fcvm_relay *relay)
{
	const struct fcvm_fuse_request report = { sizeof(report), FCVM_FUSE_REPLAYED,
						  BARRIER_UNIQUE };

	if (!relay->is_replaying || !fcvm_mount_tasks_are_done(relay->changes))
		return;
	fcvm_buffer_append(&relay->requests, &report, sizeof(report));
	relay->is_replaying = false;
}

static int heed_notice(struct fcvm_relay *relay, int32_t code, struct fcvm_bytes message)
{
	struct fcvm_mount_task task = { FCVM_MOUNT_TASK_REFRESH, relay->device, relay->mount };
	const uint8_t *body = message.data + sizeof(struct fuse_out_header);
	size_t size = message.length - sizeof(struct fuse_out_header);

	switch (code) {
	case FUSE_NOTIFY_INVAL_INODE:
		return pass_on(relay, message);
	case FCVM_FUSE_REFRESH:
		if (size < sizeof(task.refresh))
			return -EPROTO;
		memcpy(&task.refresh, body, sizeof(task.refresh));
		if (task.refresh.unique != 0)
			note_answer(relay, task.refresh.unique);
		break;
	case FCVM_FUSE_RESIZED:
		if (size >= sizeof(relay->reopened)) {
			memcpy(&relay->reopened, body, sizeof(relay->reopened));
			return 0;
		}
		if (size < sizeof(task.resized))
			return -EPROTO;
		memcpy(&task.resized, body, sizeof(task.resized));
		task.kind = FCVM_MOUNT_TASK_RESIZE;
		break;
	case FCVM_FUSE_EXPIRED:
		expire_listings_at_once(relay, body, size);
		return add_change(relay, FCVM_MOUNT_TASK_EXPIRE, body, size);
	case FCVM_FUSE_REPLAY:
		return add_change(relay, FCVM_MOUNT_TASK_REPLAY, body, size);
	case FCVM_FUSE_LIST:
		return add_change(relay, FCVM_MOUNT_TASK_LIST, body, size);
	case FCVM_FUSE_PRUNE:
		task.kind = FCVM_MOUNT_TASK_PRUNE;
		break;
	default:
		relay->has_resumed |= code == FCVM_FUSE_RESUMED;
		return 0;
	}
	fcvm_mount_tasks_add(relay->tasks, &task);
	return relay->tasks->queue.failed ? -ENOMEM : 0;
}

static int pass_on_with_size(struct fcvm_relay *relay, struct fcvm_bytes answer)
{
	struct fcvm_mount_task task = { FCVM_MOUNT_TASK_RESIZE, relay->device, relay->mount,
					.resized = relay->reopened.file };

	relay->reopened.unique = 0;
	if (answer.length != sizeof(task.opened))
		return pass_on(relay, answer);
	memcpy(&task.opened, answer.data, answer.length);
	fcvm_mount_tasks_add(relay->tasks, &task);
	return relay->tasks->queue.failed ? -ENOMEM : 0;
}

static int deliver(struct fcvm_relay *relay, const struct fuse_out_header *header,
		   struct fcvm_bytes message)
{
	if (header->unique == 0)
		return heed_notice(relay, header->error, message);
	int r = 0;

	if (header->unique == relay->reopened.unique)
		r = pass_on_with_size(relay, message);
	else if (header->unique != BARRIER_UNIQUE)
		r = pass_on(relay, message);

	note_answer(relay, header->unique);
	return r;
}

int fcvm_relay_give(struct fcvm_relay *relay, struct fcvm_bytes bytes)
{
	struct fcvm_buffer *replies = &relay->replies;
	struct fuse_out_header header;
	int r = 0;

	fcvm_buffer_append(replies, bytes.data, bytes.length);
	while (r == 0 && replies->length >= sizeof(header)) {
		memcpy(&header, replies->data, sizeof(header));
		if (header.len < sizeof(header) || header.len > FCVM_FUSE_MAX_MESSAGE)
			return -EPROTO;
		if (header.len > replies->length)
			break;
		r = deliver(relay, &header, (struct fcvm_bytes){ replies->data, header.len });
		fcvm_buffer_consume(replies, header.len);
	}
	return replies->failed || relay->requests.failed ? -ENOMEM : r;
}

bool fcvm_relay_is_drained(struct fcvm_relay *relay)
{
	const struct fcvm_fuse_request barrier = { sizeof(barrier), FCVM_FUSE_BARRIER,
						   BARRIER_UNIQUE };

	if (relay->awaited == 0 && relay->needs_barrier) {
		fcvm_buffer_append(&relay->requests, &barrier, sizeof(barrier));
		relay->needs_barrier = false;
		relay->awaited++;
	}
	return relay->awaited == 0;
}

void fcvm_relay_note_pruning(struct fcvm_relay *relay)
{
	relay->has_looked_up = relay->awaited > 0;
}

void fcvm_relay_change_server(struct fcvm_relay *relay)
{
	/* The new server knows nothing of the names that were found missing. */
	if (relay->has_looked_up)
		fcvm_mount_tasks_add(
			relay->tasks,
			&(struct fcvm_mount_task){ FCVM_MOUNT_TASK_PRUNE, .mount = relay->mount });
	relay->requests.length = relay->replies.length = 0;
	relay->has_resumed = relay->is_replaying = false;
}
