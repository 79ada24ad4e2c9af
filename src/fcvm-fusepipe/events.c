#include "events.h"

#include <sys/inotify.h>

#include "core/buffer.h"
#include "expiry.h"
#include "nodes.h"
#include "own_changes.h"
#include "replay.h"
#include "watches.h"

/* So that one who changes files without a pause does not keep the notices from being sent. */
#define MAX_READS 64

static struct fcvm_buffer opened; /* of nodes' numbers */
static unsigned needs;

static const struct inotify_event *after(const struct inotify_event *event)
{
	return (const void *)(event->name + event->len);
}

/* Returns the node that has lost the name, or was made under it, if the client knows one. */
static uint64_t heed_entry(uint64_t directory, const struct inotify_event *event)
{
	uint64_t id = nodes_find(directory, event->name);
	struct node node;
	AUTO_FILE(file);

	expiry_add_name(directory, event->name);
	expiry_add_listing(directory);
	if (!nodes_copy(id, &node))
		return 0;
	expiry_add_attributes(id);
	if (node.is_anchor || (S_ISDIR(node.key.type) && !(event->mask & IN_DELETE)))
		needs |= EVENTS_NEED_RECHECK;
	bool is_there =
		nodes_open_by_name(id, &file) == 0 && inode_key_compare(&file.key, &node.key) == 0;

	/* The client may have come upon a new one already. */
	if (event->mask & IN_CREATE)
		return is_there && (S_ISREG(node.key.type) || S_ISDIR(node.key.type)) ? id : 0;
	if (node.is_anchor || is_there)
		return 0;
	nodes_displace(id, S_ISDIR(node.key.type) && (event->mask & IN_DELETE));
	return id;
}

static struct replay_entry entry_of(const struct inotify_event *event)
{
	uint64_t directory = event ? watches_node(event->wd) : 0;

	if (directory == 0 || own_changes_explain(event->mask, 0, directory, event->name))
		return (struct replay_entry){ 0 };
	return (struct replay_entry){ directory, event->name, heed_entry(directory, event) };
}

/* A removal has only `from`, and a creation only `to`. So may a move. */
static void heed_entries(const struct inotify_event *from, const struct inotify_event *to)
{
	const struct replay_entry source = entry_of(from), target = entry_of(to);

	if (source.name || target.name)
		replay_add_entries((from ?: to)->mask, source, target);
}

static void heed_contents(const struct inotify_event *event)
{
	uint64_t watched = watches_node(event->wd);
	uint64_t id = event->len > 0 ? nodes_find(watched, event->name) : watched;
	struct node_name name;

	if (watched == 0)
		return;
	if (event->len == 0 && (event->mask & (IN_OPEN | IN_CLOSE)) &&
	    nodes_count_open(id, event->mask & IN_OPEN))
		fcvm_buffer_append(&opened, &id, sizeof(id));
	if (!(event->mask & OF_CONTENTS) ||
	    own_changes_explain(event->mask, id, watched, event->len > 0 ? event->name : NULL))
		return;
	if (id != 0) {
		nodes_note_edit(id);
		expiry_add_attributes(id);
	}
	/* A file's own IN_ATTRIB is mostly for a link that it has lost. */
	if (event->len > 0)
		replay_add_change(watched, event->name, event->mask);
	else if (id == FUSE_ROOT_ID)
		replay_add_change(id, "", event->mask);
	else if (!(event->mask & IN_ATTRIB) && nodes_name(id, &name))
		replay_add_change(name.parent, name.text, event->mask);
}

static const struct inotify_event *find_other_half(const struct inotify_event *event,
						   const void *end)
{
	const struct inotify_event *next = after(event);

	return (const void *)next < end && (next->mask & IN_MOVED_TO) &&
			       next->cookie == event->cookie
		       ? next
		       : NULL;
}

static void heed_all(const struct inotify_event *event, const void *end)
{
	for (; (const void *)event < end; event = after(event)) {
		if (event->mask & IN_Q_OVERFLOW) {
			needs |= EVENTS_WERE_LOST;
		} else if (event->mask & IN_IGNORED) {
			nodes_unwatch(watches_node(event->wd));
		} else if (event->mask & (IN_CREATE | IN_MOVED_TO)) {
			heed_entries(NULL, event);
		} else if (event->mask & OF_ENTRIES) {
			const struct inotify_event *to = find_other_half(event, end);

			heed_entries(event, to);
			event = to ?: event;
		} else {
			heed_contents(event);
		}
	}
}

unsigned events_read(void)
{
	static _Alignas(struct inotify_event) char bytes[32 * FCVM_KIB];

	needs = 0;
	for (unsigned i = 0; i < MAX_READS; i++) {
		ssize_t size = read(watches_fd(), bytes, sizeof(bytes));

		if (size > 0)
			heed_all((const void *)bytes, bytes + size);
		if (size < (ssize_t)sizeof(bytes) / 2)
			break;
	}
	return needs;
}

void events_look_at_open_files(void)
{
	const uint64_t *ids = (const void *)opened.data;

	for (size_t i = 0; i < opened.length / sizeof(*ids); i++) {
		struct node node;

		if (nodes_copy(ids[i], &node) && node.opens > 0)
			expiry_add_attributes(node.id);
	}
	fcvm_buffer_free(&opened);
}

bool events_have_open_files(void)
{
	return opened.length > 0;
}
