/*
 * The runner: one thread, one loop, one VM.
 *
 * Handlers only note what happened. Between turns, advance() and its like act on it, so
 * nothing that the loop refers to is freed during a turn.
 */
#pragma once

#include <signal.h>

#include "control/socket.h"
#include "control/supply.h"
#include "core/channel.h"
#include "home.h"
#include "stand_in.h"
#include "store/log.h"
#include "vmm/save.h"

enum phase {
	PHASE_STARTING, /* until the workload runs */
	PHASE_RUNNING,
	PHASE_FREEZING, /* for a snapshot: waiting for the agent to park */
	PHASE_FROZEN,
	PHASE_THAWING, /* waiting for the link to come back */
	PHASE_ENDING,  /* the workload has ended, and execs are sending their last output */
	PHASE_ENDED,   /* the VM is gone, and slow readers are getting what it left */
};

/* Within PHASE_STARTING: saving a booted VM for the cache, to start it again from there. */
enum priming {
	PRIMING_NONE,
	PRIMING_PARKING,
	PRIMING_PARKED,
	PRIMING_ABANDONED, /* it could not be saved, and goes on as it is */
};

/* A process in the guest, and the descriptors that its streams lead to. */
struct session {
	struct session *next;
	struct fcvm_channel channel;
	struct client *client; /* who waits for it, if anyone */
	bool is_detached, dies_whole;
	bool has_started, has_exited, lost_output;
	int users_signal; /* the last that the user of its streams sent */
	struct fcvm_exit exit;
};

/* A connection to the control socket. */
struct client {
	struct client *next;
	int fd; /* closed when it is done with */
	struct fcvm_buffer input;
	struct fcvm_passed_fds passed;
	struct session *session;
	bool awaits_end, awaits_usage, awaits_phase, wants_fork;
	struct fcvm_list redirected; /* the mounts that its forks will not take from this VM */
};

struct caller {
	int ready_fd;
	int leash;	     /* --leash-fd, or that of front.h */
	int service_manager; /* NOTIFY_SOCKET, until it has been told */
	int signals;
	int streams[FCVM_STREAM_COUNT]; /* copies of this process's, until a session takes them */
	sigset_t held_signals;		/* until there is a workload to take them */
	bool has_signal, missed_resize, has_detached, has_vanished, gave_up_on_output;
};

struct pulse {
	int64_t deadline_ms;
	bool has_asked;
	bool is_silent; /* it has missed a deadline, and said nothing since */
};

struct runner {
	const struct fcvm_store *store;
	struct plan *plan;
	struct home home;
	struct fcvm_vmm vmm;
	struct fcvm_rings rings;
	struct fcvm_supply supply;
	struct fcvm_link link;
	struct stand_in stand_in;
	struct fcvm_loop loop;
	struct fcvm_log_writer log;
	struct caller caller;
	struct pulse pulse;

	enum phase phase;
	enum priming priming;
	bool has_begun; /* the guest has been told of this run, so there is no starting again */
	bool is_confined;
	bool awaits_timeline;
	bool runs_vms; /* of its own, as the agent said when it last parked */
	bool vmm_exited, network_failed, supply_failed;
	bool out_of_descriptors; /* no client is accepted until one leaves */
	const char *health;	 /* as the agent last said; it reaches the record in its own time */

	struct client *clients;
	struct session *sessions;
	size_t client_count;
	uint32_t last_channel;
	struct session *workload;
	struct session *primary; /* its end is the VM's: the workload, or a clone's one command */

	struct volume *volumes;
	bool awaits_settling;

	struct session *hook; /* --on-restore, until it has ended */
	struct fcvm_buffer hook_output;

	/* The snapshot being taken is for one of these, or is no longer wanted. */
	struct fcvm_save save;
	struct client *snapshot_client;
	struct fcvm_stage entry;
	bool has_draft_point; /* the memory server has begun a fork point for it */
	bool cannot_protect;  /* though its memory server could */
	bool has_own_layer;   /* of a live origin's pages, which are otherwise in no file */

	/* Each is FCVM_NEVER when unused. */
	int64_t phase_deadline_ms;
	int64_t timeout_deadline_ms; /* --timeout */
	int64_t kill_deadline_ms;    /* a stop turns into SIGKILL */
	int64_t force_deadline_ms;   /* SIGKILL has not worked */
	int64_t health_deadline_ms;  /* until then, changes of health are not recorded */
	bool timed_out, is_told_to_end;
	int abort_signal; /* whose status the VM ends with, once its mounts are written out */
	struct fcvm_error failure; /* or else why it cannot go on, though its guest is well */

	struct fcvm_exit exit;
	struct fcvm_error cache_warning;     /* for when another way to start has worked */
	struct fcvm_list last_console_lines; /* if the guest is to blame for the end */
};

/* runner.c: the VM's life. */

/* Reports what goes wrong, and returns the exit status. `leash` may be negative. */
int runner_supervise(const struct fcvm_store *store, struct plan *plan, int leash);
void runner_enter(struct runner *runner, enum phase phase, int64_t limit_ms);

/* Signals the primary process, and kills it at `kill_deadline_ms`. */
void runner_stop(struct runner *runner, int number, int64_t kill_deadline_ms);

/* Ends the VM as soon as its mounts are written out, as if signal `number` had killed it. */
void runner_abort(struct runner *runner, int number);

/* The same without waiting, for a guest that has not done as it was told. */
void runner_give_up_on_guest(struct runner *runner);

/* pulse.c */
void pulse_advance(struct runner *runner);
void pulse_note_answer(struct pulse *pulse);

/* Fails the clients that wait for the guest. */
void pulse_note_silence(struct runner *runner, int64_t limit_ms);

/* confinement.c: after this, it can start no program. */
int runner_confine(struct runner *runner, struct fcvm_error *err);

/* start.c */

/* Starts a VMM, in place of any earlier one. */
int start_vmm(struct runner *runner, struct fcvm_error *err);

/* True if the cache may be to blame, and there is now another origin to start from. */
bool start_can_fall_back(struct runner *runner, int code, const struct fcvm_error *why);

/* Ends the VMM, and lets go of its link and memory. */
void start_undo(struct runner *runner);

/* begin.c */
void begin_workload(struct runner *runner);

/* Goes on once --on-restore has ended. Fails if that did. */
int begin_advance(struct runner *runner, struct fcvm_error *err);

/* caller.c */
int caller_open(struct runner *runner, struct fcvm_error *err);
void caller_close(struct runner *runner);
void caller_watch(struct runner *runner);
void caller_advance(struct runner *runner);
void caller_notify_if_healthy(struct runner *runner);
void caller_announce_start(struct runner *runner);
void caller_hand_over_record(const struct runner *runner);
void caller_announce_end(struct runner *runner);

/* guest.c: what the agent says. */
int guest_link_init(struct runner *runner, struct fcvm_error *err);

/* Drops the link's connection, and makes another unless that is the agent's part. */
void guest_reach_out(struct runner *runner);

/* Returns when the loop must wake next. */
int64_t guest_watch(struct runner *runner);

/* sessions.c */

/* Takes `fds`. `start` is the payload of a START frame, or NULL for a process that runs already. */
struct session *session_open(struct runner *runner, const int fds[FCVM_STREAM_COUNT],
			     const struct fcvm_bytes *start);
void session_signal(struct session *session, int number);

/* For a command whose user has gone. */
void session_hang_up(struct session *session);

/* Notes a signal from the user of its streams. If that ends it, they do not wait for its output. */
void session_note_users_signal(struct session *session, int number);
void session_resize(struct session *session, uint16_t rows, uint16_t columns);
int sessions_receive(struct runner *runner, const struct fcvm_frame *frame);

/* Words the end of a process that the guest's kernel has killed. */
void sessions_blame_memory(const struct runner *runner, const char *victim, struct fcvm_error *err);

bool sessions_all_exited(const struct runner *runner);

/* The guest is gone: gives `exit` to each session that has none yet. */
void sessions_cut_off(struct runner *runner, const struct fcvm_exit *exit);
void sessions_advance(struct runner *runner);
void sessions_watch(struct runner *runner);
bool sessions_all_written(const struct runner *runner);
void sessions_free(struct runner *runner);

/* clients.c: the control socket. */
void clients_advance(struct runner *runner);
void clients_watch(struct runner *runner);

/* These answer a client and are done with it. */
void client_finish(struct client *client, const struct fcvm_exit *exit);
void client_fail(struct client *client, const char *message);

bool clients_wait_for_guest(const struct runner *runner);
void clients_fail_waiting(struct runner *runner, const char *message);

/* Passes the agent's figures to all who asked for them. */
void clients_announce_usage(struct runner *runner, struct fcvm_bytes fields);

/* Answers all who are not waiting for a session's output. */
void clients_announce_end(struct runner *runner);
void clients_free(struct runner *runner);

/* volumes.c */

/* For a VM that resumes, it fails unless each server has all that the guest had open. */
int volumes_start(struct runner *runner, struct fcvm_error *err);
int volumes_receive(struct runner *runner, const struct fcvm_frame *frame);
void volumes_watch(struct runner *runner);

/* Reports servers that have ended. Fails if the VM has yet to start, and so cannot do without. */
int volumes_advance(struct runner *runner, struct fcvm_error *err);

/* Writes the servers' states and copies into a snapshot, and appends the files' names. */
int volumes_save(struct runner *runner, int dirfd, struct fcvm_list *names, struct fcvm_error *err);
void volumes_stop(struct runner *runner);

/* saving.c: what goes into a snapshot's directory. */

/* Takes `save` as the runner's, and does what needs no pause. */
int saving_prepare(struct runner *runner, struct fcvm_save save, struct fcvm_error *err);

/* The rest is for a parked guest. This appends the names of the files that it writes. */
int saving_write_mounts(struct runner *runner, struct fcvm_list *names, struct fcvm_error *err);

/* `config` is the VM's, or for a pre-start entry no more than its shape. */
cJSON *saving_describe(const struct runner *runner, const cJSON *config,
		       const struct fcvm_list *mount_files);

/* Does both, with the VMM's part in between. */
int saving_write(struct runner *runner, const cJSON *config, struct fcvm_error *err);

/* fork.c: the same two steps for a fork point. */
int fork_prepare(struct runner *runner, int dirfd, struct fcvm_error *err);
int fork_write(struct runner *runner, struct fcvm_error *err);

/* For when it is settled how the VM has its memory. */
void fork_warn_of_fallback(const struct runner *runner);

/* Drops a point that was prepared and not written. */
void fork_abandon(struct runner *runner);

/* For a VM that is about to end: returns when its forks no longer need it. */
void fork_hand_over(struct runner *runner);

/* snapshot.c: when to save. */
void snapshot_freeze(struct runner *runner);
void snapshot_begin(struct runner *runner, struct client *client);

/*
 * For a guest that is parked. True if the VM is to be started again, from the new entry. The caller
 * ends the entry's stage after that.
 */
bool snapshot_take_prestart(struct runner *runner);

/* Begins the cache's startup entry, if its moment has come. */
void snapshot_consider_startup(struct runner *runner);
void snapshot_advance(struct runner *runner, bool is_overdue);

/* True if the guest was to come to rest long ago, and still has not. */
bool snapshot_is_stuck(const struct runner *runner);
