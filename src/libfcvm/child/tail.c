#include "child/tail.h"

#include <fcntl.h>
#include <string.h>

#include "core/error.h"
#include "text/printable.h"

#define KEPT_SIZE (16 * FCVM_KIB)
#define PIPE_SIZE (64 * FCVM_KIB)
#define MAX_LINE_LENGTH 400

int fcvm_tail_open(struct fcvm_tail *tail)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return fcvm_errno();
	tail->fd = ends[0];
	return ends[1];
}

struct fcvm_bytes fcvm_tail_take(struct fcvm_tail *tail, size_t limit)
{
	struct fcvm_buffer *kept = &tail->kept;

	fcvm_buffer_consume(kept, kept->length - MIN(kept->length, KEPT_SIZE));
	ssize_t count = tail->fd < 0 ? 0 : fcvm_buffer_read(kept, tail->fd, limit);

	if (count > 0)
		return (struct fcvm_bytes){ kept->data + kept->length - count, (size_t)count };
	if (count != -EAGAIN)
		fcvm_close(&tail->fd);
	return (struct fcvm_bytes){ 0 };
}

void fcvm_tail_read(void *object, short events)
{
	(void)events;
	fcvm_tail_take(object, PIPE_SIZE);
}

bool fcvm_tail_has(struct fcvm_tail *tail, const char *text)
{
	fcvm_tail_read(tail, 0);
	return tail->kept.length > 0 &&
	       memmem(tail->kept.data, tail->kept.length, text, strlen(text));
}

static bool ends_line(char c)
{
	return c == '\n' || c == '\r' || c == '\0';
}

void fcvm_tail_lines(struct fcvm_tail *tail, size_t count, struct fcvm_list *lines)
{
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	fcvm_tail_read(tail, 0);
	const char *text = (const char *)tail->kept.data;

	for (size_t start = 0, end = 0; start < tail->kept.length; start = ++end) {
		while (end < tail->kept.length && !ends_line(text[end]))
			end++;
		if (end > start)
			fcvm_list_add_bytes(&all, text + start, MIN(end - start, MAX_LINE_LENGTH));
	}
	for (size_t i = all.count - MIN(all.count, count); i < all.count; i++) {
		fcvm_make_printable(all.items[i]);
		fcvm_list_add(lines, all.items[i]);
	}
}

void fcvm_tail_close(struct fcvm_tail *tail)
{
	fcvm_close(&tail->fd);
	fcvm_buffer_free(&tail->kept);
}
