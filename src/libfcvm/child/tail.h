/* The last of what came through a pipe. The writer never waits, and memory stays bounded. */
#pragma once

#include "core/frame.h"
#include "core/list.h"

struct fcvm_tail {
	int fd; /* closed at the pipe's end */
	struct fcvm_buffer kept;
};

/* Returns the end to write to. */
int fcvm_tail_open(struct fcvm_tail *tail);

/* Takes in what is waiting. A loop handler, whose object is the tail. */
void fcvm_tail_read(void *object, short events);

/* The same, up to `limit` bytes, which it returns. They last until the next read. */
struct fcvm_bytes fcvm_tail_take(struct fcvm_tail *tail, size_t limit);

/* Appends the last `count` lines that are not blank, made printable. */
void fcvm_tail_lines(struct fcvm_tail *tail, size_t count, struct fcvm_list *lines);

bool fcvm_tail_has(struct fcvm_tail *tail, const char *text);
void fcvm_tail_close(struct fcvm_tail *tail);
