/* The guest's processes, as the host sees them. */
#pragma once

#include "core/channel.h"
#include "core/process.h"

/* A process in the guest, and the descriptors that its streams lead to. */
struct session {
	struct session *next;
	struct fcvm_channel channel;
	bool is_held; /* until session_release(), it is not freed */
	bool is_detached, dies_whole;
	bool has_started, has_exited, lost_output;
	int users_signal; /* the last that the user of its streams sent */
	struct fcvm_exit exit;

	/* These are a pod's. */
	bool announces_start; /* until its client has been told */
	bool is_question;
	struct fcvm_buffer answer;
};

struct sessions {
	struct fcvm_link *link;
	struct session *first;
	uint32_t last_channel;
};

/*
 * Takes `fds`, unless it returns NULL. `start` is the payload of a START frame, or NULL for a
 * process that runs already.
 */
struct session *session_open(struct sessions *sessions, const int fds[FCVM_STREAM_COUNT],
			     const struct fcvm_bytes *start);
/* Sends an ASK. It has no process and no streams, and ends with its answer. */
struct session *session_ask(struct sessions *sessions, struct fcvm_bytes fields);

void session_signal(struct session *session, int number);
void session_resize(struct session *session, uint16_t rows, uint16_t columns);

/* For a command whose user has gone. */
void session_hang_up(struct session *session);

/* Notes a signal from the user of its streams. If that ends it, they do not wait for its output. */
void session_note_users_signal(struct session *session, int number);

/* True once it has exited and its output is written. Its `exit` is then final. */
bool session_conclude(struct session *session);

/* It is freed between turns of the loop, once it has concluded. */
void session_release(struct session *session);

int sessions_receive(struct sessions *sessions, const struct fcvm_frame *frame);

/* The guest is gone: gives `exit` to each session that has none yet. */
void sessions_cut_off(struct sessions *sessions, const struct fcvm_exit *exit);
void sessions_advance(struct sessions *sessions);
void sessions_watch(struct sessions *sessions, struct fcvm_loop *loop);
bool sessions_all_written(const struct sessions *sessions);
void sessions_free(struct sessions *sessions);
