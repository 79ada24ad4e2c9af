#include "server.h"

#include "control/control.h"
#include "core/clock.h"

void server_answer(int control, int result, const struct fcvm_error *err, int passed_fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	if (result < 0) {
		fcvm_put_text(&fields, FCVM_FIELD_MESSAGE, err->message);
		fcvm_put_number(&fields, FCVM_FIELD_STATUS, (uint64_t)-result);
	}
	fcvm_control_send(control, result < 0 ? FCVM_FRAME_FAILED : FCVM_FRAME_DONE, &fields,
			  passed_fd < 0 ? NULL : &(struct fcvm_passed_fds){ { passed_fd }, 1 });
}

static int written(int result, struct fcvm_error *err)
{
	return result < 0 ? fcvm_fail_code(err, result, "flush to the host's disk") : 0;
}

static int seal(struct server *server, struct fcvm_bytes fields, int dirfd, struct fcvm_error *err)
{
	char name[FCVM_DISK_NAME_SIZE];

	fcvm_get_text(fields, FCVM_FIELD_SOURCE, name, sizeof(name));
	int r = fcvm_stack_seal(&server->stack, dirfd, name, err);
	if (r == 0)
		merger_consider(&server->merger);
	return r;
}

static int carry_out(struct server *server, const struct fcvm_frame *frame,
		     const struct fcvm_passed_fds *passed, struct fcvm_error *err)
{
	if (frame->type == FCVM_FRAME_PREPARE_SEAL)
		return merger_make_room(&server->merger, err)
			       ?: written(fcvm_stack_write_back(&server->stack), err);
	if (frame->type == FCVM_FRAME_SEAL && passed->count == 1)
		return seal(server, frame->payload, passed->fds[0], err);
	if (frame->type == FCVM_FRAME_FLUSH)
		return written(fcvm_stack_flush(&server->stack), err);
	return fcvm_fail(err, -EPROTO, "it cannot carry out request %u", frame->type);
}

static void on_request(void *object, short events)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer input = { 0 };
	struct server *server = object;
	struct fcvm_frame frame;
	struct fcvm_error err;

	(void)events;
	if (fcvm_socket_receive(server->control, &input, &passed) <= 0 ||
	    fcvm_frame_parse(fcvm_bytes_of(&input), &frame) <= 0) {
		fcvm_close(&server->control);
		return;
	}
	/* What the guest had freed must not be sealed. */
	trimmer_drain(&server->trimmer);
	if (frame.type == FCVM_FRAME_TRIM && passed.count == 1)
		trimmer_begin(&server->trimmer, fcvm_take_fd(&passed.fds[0]));
	else
		server_answer(server->control, carry_out(server, &frame, &passed, &err), &err, -1);
}

static void on_input(void *object, short events)
{
	struct server *server = object;
	char ignored[256];

	(void)events;
	if (read(server->control, ignored, sizeof(ignored)) <= 0)
		fcvm_close(&server->control);
}

int server_run(struct server *server, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_loop_free) struct fcvm_loop loop = { 0 };

	while (server->control >= 0) {
		trimmer_watch(&server->trimmer, &loop);
		fcvm_loop_watch(&loop, &server->control, POLLIN,
				server->has_runner ? on_request : on_input, server);
		int r = fcvm_loop_turn(&loop, FCVM_NEVER);
		if (r < 0)
			return fcvm_fail_code(err, r, "wait for events");
	}
	return written(fcvm_stack_flush(&server->stack), err);
}
