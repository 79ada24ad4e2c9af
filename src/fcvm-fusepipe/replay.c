#include "replay.h"

#include <string.h>
#include <sys/inotify.h>

#include "core/buffer.h"
#include "core/clock.h"
#include "core/lock.h"
#include "export.h"
#include "handles.h"
#include "nodes.h"
#include "operations.h"
#include "pretence.h"
#include "stream.h"
#include "watches.h"

#define MAX_QUEUED 16384

/* The report may never come, or there may be no thread left to read it. */
#define FINISH_LIMIT_S 2

/* How far back a change to the same file is looked for, so that the two go as one. */
#define MERGE_DEPTH 64

/* Stands for the directories that are not watched, and for all outside the volume. */
#define ELSEWHERE ".fcvm-elsewhere"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fcvm_buffer queue; /* of struct pretence; the first may be with the client */
static bool is_under_way;
static uint64_t finished_count;
static pthread_cond_t has_finished = PTHREAD_COND_INITIALIZER;

static struct pretence *queued(void)
{
	return (struct pretence *)queue.data;
}

static size_t count(void)
{
	return queue.length / sizeof(struct pretence);
}

static struct pretended_entry hold(struct replay_entry entry)
{
	return (struct pretended_entry){ nodes_retain(entry.directory),
					 entry.name ? strdup(entry.name) : NULL,
					 nodes_retain(entry.node) };
}

static void release(struct pretence *pretence)
{
	for (struct pretended_entry *entry = pretence->entries;
	     entry < pretence->entries + FCVM_COUNT(pretence->entries); entry++) {
		nodes_forget(entry->directory, 1);
		nodes_forget(entry->node, 1);
		free(entry->name);
	}
}

static void add(uint32_t events, struct replay_entry first, struct replay_entry second)
{
	if (count() >= MAX_QUEUED || !fcvm_buffer_reserve(&queue, sizeof(struct pretence)))
		return;
	const struct pretence pretence = { events, { hold(first), hold(second) } };

	fcvm_buffer_append(&queue, &pretence, sizeof(pretence));
}

void replay_add_change(uint64_t directory, const char *name, uint32_t events)
{
	FCVM_LOCK(&lock);

	if (!export.is_replayed)
		return;
	for (size_t i = count(); i > is_under_way && i + MERGE_DEPTH > count(); i--) {
		struct pretence *earlier = &queued()[i - 1];
		const struct pretended_entry *entry = earlier->entries;

		if (!(earlier->events & OF_CONTENTS))
			break;
		if (entry->directory == directory && entry->name &&
		    strcmp(entry->name, name) == 0) {
			earlier->events |= events & OF_CONTENTS;
			return;
		}
	}
	add(events & OF_CONTENTS, (struct replay_entry){ directory, name },
	    (struct replay_entry){ 0 });
}

static bool is_anchor(struct replay_entry entry)
{
	struct node anchor;

	return entry.name && nodes_find_anchor(entry.directory, entry.name, &anchor);
}

void replay_add_entries(uint32_t events, struct replay_entry from, struct replay_entry to)
{
	FCVM_LOCK(&lock);

	/* The client would unmount what is on an anchor. */
	if (!export.is_replayed || is_anchor(from) || is_anchor(to))
		return;
	if (events & IN_MOVE)
		add(events | IN_MOVE, from, to);
	else
		add(events, from.name ? from : to, (struct replay_entry){ 0 });
}

static bool is_of_type(uint64_t id, mode_t type)
{
	struct node node;

	return nodes_copy(id, &node) && S_ISDIR(node.key.type) == S_ISDIR(type);
}

static void replace(uint64_t *slot, uint64_t held)
{
	nodes_forget(*slot, 1);
	*slot = held;
}

/* Made-up nodes take the parts that no known one has. */
static void cast(struct pretence *pretence)
{
	struct pretended_entry *first = &pretence->entries[0], *second = &pretence->entries[1];
	mode_t type = pretence->events & IN_ISDIR ? S_IFDIR : S_IFREG;

	if (pretence->events & OF_CONTENTS)
		return;
	if (!is_of_type(first->node, type))
		replace(&first->node, nodes_invent(type));
	if (!(pretence->events & IN_MOVE))
		return;
	/* The client's kernel never again uses a directory that it has seen replaced. */
	if (S_ISDIR(type) || !is_of_type(second->node, type))
		replace(&second->node, 0);
	struct pretended_entry *unseen = !first->name ? first : !second->name ? second : NULL;

	if (!unseen)
		return;
	unseen->directory = nodes_invent(S_IFDIR);
	unseen->name = strdup(ELSEWHERE);
	pretence->entries[2] =
		hold((struct replay_entry){ FUSE_ROOT_ID, ELSEWHERE, unseen->directory });
}

/* The node whose contents or attributes it changes, or 0. */
static uint64_t edited_node(const struct pretence *pretence)
{
	const struct pretended_entry *entry = pretence->entries;

	if (!(pretence->events & OF_CONTENTS) || !entry->name)
		return 0;
	return *entry->name ? nodes_find(entry->directory, entry->name) : FUSE_ROOT_ID;
}

static void spare_running_program(struct pretence *pretence)
{
	if ((pretence->events & IN_CLOSE_WRITE) && handles_run(edited_node(pretence)))
		pretence->events &= ~(uint32_t)IN_CLOSE_WRITE;
}

static bool put_path(const struct pretence *pretence, size_t index, struct fcvm_buffer *body)
{
	const struct pretended_entry *entry = &pretence->entries[index];
	FCVM_AUTO_FREE char *path = nodes_path(entry->directory);
	const char *directory = entry->directory == pretence->entries[2].node ? ELSEWHERE : path;

	if (!entry->name || (!directory && entry->directory != FUSE_ROOT_ID))
		return false;
	fcvm_buffer_printf(body, "%s%s%s", directory ?: "", directory ? "/" : "", entry->name);
	fcvm_buffer_append(body, "", 1);
	return !body->failed && body->length <= FCVM_FUSE_MAX_TASK_BYTES;
}

static void drop_first(void)
{
	release(queued());
	fcvm_buffer_consume(&queue, sizeof(struct pretence));
	if (queue.length == 0)
		fcvm_buffer_free(&queue);
}

static void send_next(void)
{
	while (!is_under_way && count() > 0) {
		FCVM_AUTO_BUFFER struct fcvm_buffer body = { 0 };

		cast(queued());
		spare_running_program(queued());
		const struct fcvm_fuse_replay replay = { queued()->events };

		fcvm_buffer_append(&body, &replay, sizeof(replay));
		is_under_way = put_path(queued(), 0, &body) &&
			       (!(replay.events & IN_MOVE) || put_path(queued(), 1, &body));
		if (!is_under_way) {
			drop_first();
			continue;
		}
		pretence_expire(queued());
		stream_send(0, FCVM_FUSE_REPLAY, body.data, body.length);
	}
}

void replay_send(void)
{
	FCVM_LOCK(&lock);

	send_next();
}

static bool is_editing(uint64_t node)
{
	return is_under_way && edited_node(queued()) == node;
}

bool replay_is_editing(uint64_t node)
{
	FCVM_LOCK(&lock);

	return is_editing(node);
}

bool replay_make_way(uint64_t node)
{
	struct timespec deadline;
	FCVM_LOCK(&lock);

	if (!is_editing(node))
		return false;
	clock_gettime(CLOCK_MONOTONIC, &deadline);
	deadline.tv_sec += FINISH_LIMIT_S;
	for (uint64_t before = finished_count; finished_count == before;)
		if (pthread_cond_clockwait(&has_finished, &lock, CLOCK_MONOTONIC, &deadline) != 0)
			break;
	return true;
}

void replay_finish(void)
{
	FCVM_LOCK(&lock);

	if (is_under_way)
		drop_first();
	is_under_way = false;
	finished_count++;
	pthread_cond_broadcast(&has_finished);
	send_next();
}

bool replay_answer(const struct fcvm_fuse_request *request)
{
	struct pretended_answer answer;
	bool is_answered = false;

	FCVM_LOCKED(&lock)
		is_answered = pretence_answer(is_under_way ? queued() : NULL, request, &answer);
	if (is_answered)
		reply_directly(request, answer.result, &answer.body, answer.size);
	return is_answered;
}
