#include "pumps.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "core/io.h"
#include "core/passing.h"
#include "spawn.h"

#define CHUNK_SIZE (64 * FCVM_KIB)
#define STACK_SIZE (256 * FCVM_KIB)

/* A terminal counts only the first 4 KiB of what it holds, which is never this much. */
#define TERMINAL_BACKLOG (128 * FCVM_KIB)

/* Enough for the workload and a command beside it, so that a clone starts none. */
#define SPARE_THREADS 7

struct pump {
	int control, from, to;
	uint8_t chunk[CHUNK_SIZE];
};

static int orders = -1;
static atomic_int idle_threads;

/* True if `fd` is ready, and false if the control has spoken or the reader has gone. */
static bool await(const struct pump *pump, int control, int fd, short events)
{
	struct pollfd polled[] = { { fd, events }, { control, POLLIN }, { pump->to } };

	return poll(polled, FCVM_COUNT(polled), -1) > 0 && !polled[1].revents && !polled[2].revents;
}

static bool deliver(const struct pump *pump, int control, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count = write(pump->to, pump->chunk + done, size - done);

		if (count > 0)
			done += (size_t)count;
		else if (errno != EAGAIN || !await(pump, control, pump->to, POLLOUT))
			return false;
	}
	return true;
}

/* False once the stream is over. `control` may interrupt the write, unless it is negative. */
static bool move_chunk(struct pump *pump, int control)
{
	ssize_t count = read(pump->from, pump->chunk, sizeof(pump->chunk));

	return count > 0 ? deliver(pump, control, (size_t)count) : count < 0 && errno == EAGAIN;
}

static void move_backlog(struct pump *pump)
{
	int backlog = TERMINAL_BACKLOG;

	if (!isatty(pump->from))
		ioctl(pump->from, FIONREAD, &backlog);
	for (ssize_t count; backlog > 0; backlog -= (int)count) {
		count = read(pump->from, pump->chunk, MIN(sizeof(pump->chunk), (size_t)backlog));
		if (count <= 0 || !deliver(pump, -1, (size_t)count))
			return;
	}
}

static void pump_input(struct pump *pump)
{
	while (await(pump, pump->control, pump->from, POLLIN) && move_chunk(pump, pump->control))
		continue;
}

static void pump_output(struct pump *pump)
{
	int has_finished = 0;

	while (await(pump, pump->control, pump->from, POLLIN))
		if (!move_chunk(pump, -1))
			return;
	if (ioctl(pump->control, FIONREAD, &has_finished) < 0 || !has_finished)
		return;
	move_backlog(pump);
	fcvm_close(&pump->to);
	for (ssize_t count = 1; count > 0 || (count < 0 && errno == EAGAIN);) {
		await(pump, -1, pump->from, POLLIN);
		count = read(pump->from, pump->chunk, sizeof(pump->chunk));
	}
}

static void *serve(void *unused);

static void add_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	idle_threads++;
	if (pthread_create(&thread, &attributes, serve, NULL) != 0)
		idle_threads--;
	pthread_attr_destroy(&attributes);
}

/* True if the thread is still wanted. Threads that end together must not all see one too many. */
static bool become_idle(void)
{
	int idle = idle_threads;

	while (idle < SPARE_THREADS)
		if (atomic_compare_exchange_weak(&idle_threads, &idle, idle + 1))
			return true;
	return false;
}

/* An order is the stream's number, with the three descriptors of a pump. */
static void *serve(void *unused)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer order = { 0 };
	struct pump pump;

	do {
		struct fcvm_passed_fds passed = { .fds = { -1, -1, -1 } };

		order.length = 0;
		if (fcvm_socket_receive(orders, &order, &passed) <= 0)
			_exit(EXIT_FAILURE);
		if (--idle_threads == 0)
			add_thread();
		pump.control = passed.fds[0];
		pump.from = passed.fds[1];
		pump.to = passed.fds[2];
		if (pump.to >= 0)
			(order.data[0] == STDIN_FILENO ? pump_input : pump_output)(&pump);
		fcvm_close(&pump.to);
		fcvm_close(&pump.from);
		fcvm_close(&pump.control);
	} while (become_idle());
	return unused;
}

int pumps_start(struct fcvm_error *err)
{
	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ?: spawn_helper();

	if (pid < 0)
		return fcvm_fail_errno(err, "start a process");
	orders = ends[pid == 0];
	if (pid > 0)
		return close(ends[1]);

	fcvm_close_strays(&orders, 1);
	fcvm_write_setting(AT_FDCWD, "/proc/self/oom_score_adj", "-1000");
	for (int i = 0; i < SPARE_THREADS; i++)
		add_thread();
	for (;;)
		pause();
}

bool pumps_watch(struct fcvm_loop *loop)
{
	static bool has_ended;

	if (!has_ended)
		fcvm_loop_watch(loop, &orders, POLLIN, fcvm_loop_set_flag, &has_ended);
	return !has_ended;
}

static int interpose(int control, uint8_t number, int *stream)
{
	bool is_input = number == STDIN_FILENO;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return -1;
	FCVM_AUTO_CLOSE int from = is_input ? ends[0] : *stream;
	FCVM_AUTO_CLOSE int to = is_input ? *stream : ends[1];

	*stream = ends[is_input];
	return fcvm_socket_send(orders, &(struct fcvm_buffer){ .data = &number, .length = 1 },
				&(struct fcvm_passed_fds){ { control, from, to }, 3 });
}

int pumps_interpose(int streams[FCVM_STREAM_COUNT])
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return -1;
	FCVM_AUTO_CLOSE int pumps_end = ends[0], control = ends[1];

	for (uint8_t number = 0; number < FCVM_STREAM_COUNT; number++)
		if (streams[number] >= 0 && interpose(pumps_end, number, &streams[number]) < 0)
			return -1;
	return fcvm_take_fd(&control);
}

void pumps_finish(int *control)
{
	if (*control >= 0)
		fcvm_write_all(*control, "", 1);
	fcvm_close(control);
}
