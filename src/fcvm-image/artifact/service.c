#include "service.h"

#include <string.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "core/lock.h"
#include "core/loop.h"
#include "fcvm-image/confinement.h"
#include "store/arrival.h"
#include "workers.h"

/* Deadlines here are seconds long, so one beat serves them all. */
#define BEAT_MS 200

struct client {
	struct client *next;
	struct service *service;
	int fd;
};

struct service {
	struct service_order order;
	int listener;
	struct client *clients;
	struct transfer transfer;
	struct workers workers;

	/* If it could not start, which it tells whoever asks. */
	int failure;
	struct fcvm_error error;
};

/* Takes `*socket` if there is to be a wait. */
static void add_waiter(struct service *service, const struct fcvm_need *need, int *socket)
{
	struct schedule *schedule = &service->workers.schedule;
	struct part *part = transfer_find(&service->transfer, need->file.text);
	struct waiter *waiter = need->file.text[0] && !part ? NULL : malloc(sizeof(*waiter));
	struct fcvm_error err;

	if (!waiter) {
		fcvm_need_answer(*socket,
				 fcvm_fail(&err, -ENOENT, "its file %s is not being fetched",
					   need->file.text),
				 &err);
		return;
	}
	FCVM_LOCK(&service->workers.lock);

	*waiter = (struct waiter){ schedule->waiters, fcvm_take_fd(socket), part,
				   part ? need->range : (struct fcvm_extent){ 0 }, fcvm_now_ms() };
	schedule->waiters = waiter;
	if (part) {
		schedule->asked_ms = waiter->since_ms;
		service->order.goes_on_alone = true;
	}
}

/* A read ends with a message that has a descriptor, so it brings one request. */
static void on_request(void *object, short events)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	struct client *client = object;
	struct service *service = client->service;
	struct fcvm_need need;

	(void)events;
	if (fcvm_socket_receive(client->fd, &line, &passed) <= 0 ||
	    !fcvm_need_parse(fcvm_buffer_text(&line) ?: "", &need))
		fcvm_close(&client->fd);
	else if (passed.count == 1 && service->failure < 0)
		fcvm_need_answer(passed.fds[0], service->failure, &service->error);
	else if (passed.count == 1)
		add_waiter(service, &need, &passed.fds[0]);
}

static void on_caller(void *object, short events)
{
	struct service *service = object;
	FCVM_AUTO_CLOSE int fd = fcvm_socket_accept(service->listener, FCVM_PEER_USER, 0);
	struct client *client = fd < 0 ? NULL : malloc(sizeof(*client));

	(void)events;
	if (!client)
		return;
	*client = (struct client){ service->clients, service, fcvm_take_fd(&fd) };
	service->clients = client;
}

static void on_hang_up(void *socket, short events)
{
	(void)events;
	fcvm_close(socket);
}

static void on_bell(void *bell, short events)
{
	(void)events;
	eventfd_read(*(int *)bell, &(eventfd_t){ 0 });
}

static bool has_lost_patience(const struct service *service, int64_t since_ms)
{
	return fcvm_now_ms() >=
	       MAX(since_ms, service->workers.arrived_ms) + service->order.patience_ms;
}

/* Returns 1 while it is to wait. A guest waits out any failure, since it cannot try again. */
static int judge(const struct service *service, const struct waiter *waiter, struct fcvm_error *err)
{
	const struct workers *workers = &service->workers;
	const char *name = service->order.remote->reference.name;
	const struct part *damaged;
	enum outlook outlook = schedule_outlook(&workers->schedule, waiter, &damaged);

	if (outlook == OUTLOOK_READY)
		return 0;
	if (outlook == OUTLOOK_DAMAGED)
		return fcvm_fail(
			err, -EBADMSG,
			"a chunk of %s in %s does not have the digest that its manifest says",
			damaged->name.text, name);
	if (workers->seal_failure < 0 && waiter->range.end == 0)
		return fcvm_fail(err, workers->seal_failure, "%s", workers->seal_error.message);
	bool is_overdue =
		outlook == OUTLOOK_FETCHING && has_lost_patience(service, waiter->since_ms);

	if (workers->is_lasting && !waiter->part)
		return fcvm_fail(err, workers->failure, "%s", workers->error.message);
	if (!is_overdue)
		return 1;
	return fcvm_fail(err, -ETIMEDOUT, "nothing of %s has arrived for %g s: %s", name,
			 (double)service->order.patience_ms / 1000,
			 workers->failure < 0 ? workers->error.message
					      : "the registry does not answer");
}

static void answer_waiters(struct service *service)
{
	struct fcvm_error err;

	for (struct waiter **slot = &service->workers.schedule.waiters, *waiter;
	     (waiter = *slot);) {
		int r = waiter->socket < 0 ? 0 : judge(service, waiter, &err);

		if (r > 0) {
			slot = &waiter->next;
			continue;
		}
		fcvm_need_answer(waiter->socket, r, &err);
		fcvm_close(&waiter->socket);
		*slot = waiter->next;
		free(waiter);
	}
}

static void drop_closed_clients(struct service *service)
{
	for (struct client **slot = &service->clients, *client; (client = *slot);) {
		if (client->fd >= 0) {
			slot = &client->next;
			continue;
		}
		*slot = client->next;
		free(client);
	}
}

static bool is_worth_going_on(const struct service *service, enum outlook outlook)
{
	const struct workers *workers = &service->workers;
	struct stat status;

	if (!service->order.goes_on_alone || outlook == OUTLOOK_DAMAGED ||
	    workers->seal_failure < 0 || (workers->failure < 0 && has_lost_patience(service, 0)))
		return false;
	return fstat(service->order.snapshot->fd, &status) == 0 && status.st_nlink > 0;
}

/* True while there is more to do. */
static bool advance(struct service *service)
{
	FCVM_LOCK(&service->workers.lock);
	const struct part *damaged;
	enum outlook outlook =
		schedule_outlook(&service->workers.schedule, &(struct waiter){ 0 }, &damaged);

	if (outlook == OUTLOOK_READY)
		transfer_remove(service->order.snapshot);
	answer_waiters(service);
	pthread_cond_broadcast(&service->workers.work);
	return outlook != OUTLOOK_READY &&
	       (service->clients || is_worth_going_on(service, outlook));
}

/* Only this thread changes the list of waiters, so it reads that without the lock. */
static void serve(struct service *service)
{
	struct workers *workers = &service->workers;
	struct fcvm_loop loop = { 0 };

	do {
		for (struct client *client = service->clients; client; client = client->next)
			fcvm_loop_watch(&loop, &client->fd, POLLIN, on_request, client);
		for (struct waiter *each = workers->schedule.waiters; each; each = each->next)
			fcvm_loop_watch(&loop, &each->socket, POLLIN, on_hang_up, &each->socket);
		fcvm_loop_watch(&loop, &service->listener, POLLIN, on_caller, service);
		fcvm_loop_watch(&loop, &workers->bell, POLLIN, on_bell, &workers->bell);
		if (fcvm_loop_turn(&loop, fcvm_now_ms() + BEAT_MS) < 0)
			return;
		drop_closed_clients(service);
	} while (service->failure < 0 ? service->clients != NULL : advance(service));
}

static int begin(struct service *service, int home, struct fcvm_error *err)
{
	const struct service_order *order = &service->order;

	int r = transfer_open(&service->transfer, order->snapshot, err);
	if (r == 0)
		r = confine_fetcher(order->store, order->snapshot->fd, home, order->remote, err);
	if (r == 0)
		r = transfer_survey(&service->transfer, err);
	return r ?: workers_start(&service->workers, &service->transfer, order->remote, err);
}

/* It keeps `home` locked for as long as it lives. */
static _Noreturn void become_fetcher(const struct service_order *order, int home, int listener)
{
	static struct service service = { .workers.bell = -1 };

	if (setsid() < 0 || fork() != 0 || chdir("/") < 0)
		_exit(EXIT_SUCCESS);
	fcvm_close_strays((int[]){ order->store->fd, order->snapshot->fd, home, listener }, 4);
	cli_close_streams();
	cli_allow_many_files();
	service.order = *order;
	service.listener = listener;
	service.failure = begin(&service, home, &service.error);
	serve(&service);
	_exit(EXIT_SUCCESS);
}

int service_start(const struct service_order *order, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int home = fcvm_open_dir(order->snapshot->fd, FCVM_SNAPSHOT_TRANSFER);

	if (home < 0 || TEMP_FAILURE_RETRY(flock(home, LOCK_EX)) < 0)
		return fcvm_fail_errno(err, "start fetching it");
	unlinkat(home, FCVM_FETCHER_SOCKET, 0);
	FCVM_AUTO_CLOSE int listener = fcvm_socket_listen(home, FCVM_FETCHER_SOCKET);
	FCVM_AUTO_CLOSE int connection =
		listener < 0 ? -1 : fcvm_socket_connect(home, FCVM_FETCHER_SOCKET);
	pid_t pid = connection < 0 ? -1 : fork();

	if (pid == 0)
		become_fetcher(order, home, listener);
	if (pid < 0)
		return fcvm_fail_errno(err, "start fetching it");
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return fcvm_take_fd(&connection);
}
