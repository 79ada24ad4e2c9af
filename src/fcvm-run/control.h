/* Serving the requests of fcvm-ctl and of other programs of the same user. */
#pragma once

#include "clients.h"
#include "shutdown.h"

struct control {
	struct clients clients;
	struct container *container;
	struct agent *agent;
	struct saver *saver;
	struct shutdown *shutdown;
	struct record *record;
	struct network *network;
	const struct fcvm_exit *vms_exit; /* once it has ended */
};

/* Serves what can be served, and answers the execs that are over. */
void control_advance(struct control *control);

/* Each of these answers the clients that wait for it. */
void control_report_save(struct control *control, const struct save_result *result);
void control_report_pause(struct control *control);
void control_report_usage(struct control *control, struct fcvm_bytes fields);

/* Is done with all but those that have output left to write. `exit` must last as long as they. */
void control_report_end(struct control *control, const struct fcvm_exit *exit);

/* True while a client wants the guest that it has had saved to stay frozen. */
bool control_holds_guest(const struct control *control);

bool control_waits_for_guest(const struct control *control);

/* Fails those that wait for the guest. */
void control_report_silence(struct control *control, const char *message);

void control_kill_execs(struct control *control);
bool control_has_running_execs(const struct control *control);
