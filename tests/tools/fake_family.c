/*
 * Stands in for the runners and VMMs of a family of forks, before a real memory server.
 *
 *   fake-family SERVER SEED STEPS [kills]
 *
 * Each VM is a process that reads and writes random pages while it is being forked, and checks them
 * against a model of its own, which a fork copies whole. With "kills", some die without warning.
 * Their descendants may then be told to end, but must never see a wrong page.
 *
 * It works in the current directory, and prints how many forks it made and how many were lost.
 */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "control/forks.h"
#include "core/io.h"
#include "fake_memory.h"
#include "layer/pack.h"
#include "vmm/private_pages.h"

#define PAGES 2048
#define SIZE (PAGES * PAGE)
#define LOW_SIZE (777 * PAGE)
#define WORDS (PAGE / sizeof(uint64_t))
#define MAX_VMS 8
#define LIMIT_MS 60000

/* Every word of a page holds its stamp. */
struct model {
	uint64_t stamps[PAGES];
};

struct vm {
	pid_t pid; /* 0 if the place is free */
	int orders;
	int hold; /* of its last fork point, which stays on offer for a while */
	struct fcvm_memory_client memory_client;
	struct model *now, first;
	unsigned number;
};

static struct vm vms[MAX_VMS];
static struct fcvm_error error;
static uint64_t random_state;
static unsigned vm_count, lost_count;

/* By number: a VM that was killed, or descends from one. */
static bool is_tainted[1 << 16];
static unsigned parent_of[1 << 16];

static uint32_t random_below(uint32_t bound)
{
	random_state = random_state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(random_state >> 33) % bound;
}

static void must(int result)
{
	if (result < 0)
		errx(1, "%s", error.message);
}

static void stamp(uint64_t *words, uint64_t value)
{
	for (size_t i = 0; i < WORDS; i++)
		words[i] = value;
}

static void expect(const void *bytes, const struct model *model, size_t page)
{
	const volatile uint64_t *words = bytes;

	for (size_t i = 0; i < WORDS; i++)
		if (words[i] != model->stamps[page])
			errx(1, "page %zu is wrong", page);
}

static void work(struct model *model)
{
	size_t page = random_below(PAGES), length = random_below(8) ? 1 : 1 + random_below(100);
	uint32_t kind = random_below(8);

	for (size_t end = MIN(page + length, PAGES); page < end; page++) {
		if (kind < 6)
			expect(at(page * PAGE), model, page);
		if (kind < 3)
			continue;
		model->stamps[page] = kind == 3 ? 0 : random_state + page;
		stamp((uint64_t *)at(page * PAGE), model->stamps[page]);
	}
}

/* It answers each order. After Go it works until the next, and after Check or Pause it does not. */
static _Noreturn void live(struct vm *vm, int orders, const char *directory)
{
	char path[64], order;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	fcvm_close_strays((int[]){ orders, vm->memory_client.handle }, 2);
	snprintf(path, sizeof(path), "%s/" FCVM_SERVER_UFFD_SOCKET, directory);
	if (fcvm_forks_can_protect(&vm->memory_client))
		shake_hands(path, SIZE, LOW_SIZE, PAGE);
	else
		map_file(vm->memory_client.handle, SIZE);
	work(vm->now);
	while (read(orders, &order, 1) == 1) {
		for (size_t page = 0; order == 'C' && page < PAGES; page++)
			expect(at(page * PAGE), vm->now, page);
		fcvm_write_all(orders, &order, 1);
		for (int i = 0; order == 'G' && i < 40 && fcvm_wait_fd(orders, POLLIN, 0) < 0; i++)
			work(vm->now);
	}
	_exit(0);
}

static void end_vm(struct vm *vm)
{
	int status;

	kill(vm->pid, SIGKILL);
	if (waitpid(vm->pid, &status, 0) < 0 || !WIFSIGNALED(status))
		errx(1, "VM %u failed", vm->number);
	fcvm_close(&vm->orders);
	fcvm_close(&vm->hold);
	fcvm_memory_client_close(&vm->memory_client);
	munmap(vm->now, sizeof(*vm->now));
	vm->pid = 0;
}

static void accept_loss(unsigned number)
{
	while (number > 0 && !is_tainted[number])
		number = parent_of[number];
	if (!is_tainted[number] || !strstr(error.message, "died before its pages were saved"))
		errx(1, "a VM was lost without cause: %s", error.message);
	lost_count++;
}

/* False if the server has said that the VM cannot go on, which has then ended. */
static bool order(struct vm *vm, char what)
{
	struct pollfd awaited[] = { { vm->orders, POLLIN }, { vm->memory_client.fd, POLLIN } };

	send(vm->orders, &what, 1, MSG_NOSIGNAL);
	if (poll(awaited, FCVM_COUNT(awaited), LIMIT_MS) <= 0)
		errx(1, "VM %u hangs", vm->number);
	if (awaited[0].revents && read(vm->orders, &what, 1) == 1)
		return true;
	if (!fcvm_memory_client_has_failed(&vm->memory_client, &error))
		errx(1, "VM %u ended, and was not told why", vm->number);
	accept_loss(vm->number);
	is_tainted[vm->number] = true;
	end_vm(vm);
	return false;
}

static int make_directory(char name[32], const char *kind)
{
	static unsigned count;

	snprintf(name, 32, "%s.%u", kind, count++);
	mkdir(name, 0700);
	return fcvm_open_dir(AT_FDCWD, name);
}

/* `vm->memory_client` is connected. */
static void start_vm(struct vm *vm, const struct model *model, bool is_forkable)
{
	char directory[32];
	FCVM_AUTO_CLOSE int dirfd = make_directory(directory, "vm");
	int ends[2];

	if (is_forkable || fcvm_forks_share(&vm->memory_client, &error) < 0)
		must(fcvm_forks_use_uffd(&vm->memory_client, dirfd, &error));
	vm->now = mmap(NULL, sizeof(*model), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		       0);
	if (vm->now == MAP_FAILED || socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		err(1, "start a VM");
	*vm->now = vm->first = *model;
	vm->orders = ends[0];
	vm->hold = -1;
	vm->pid = fork();
	if (vm->pid == 0)
		live(vm, ends[1], directory);
	close(ends[1]);
}

static void start_child(unsigned parent, int point_fd, const struct model *model)
{
	struct vm *vm = vms;

	while (vm < vms + MAX_VMS && vm->pid)
		vm++;
	if (vm == vms + MAX_VMS)
		return;
	vm->memory_client = (struct fcvm_memory_client)FCVM_MEMORY_CLIENT_INIT;
	vm->number = ++vm_count;
	parent_of[vm->number] = parent;
	if (fcvm_memory_client_connect(point_fd, &vm->memory_client, &error) < 0)
		accept_loss(vm->number);
	else
		start_vm(vm, model, random_below(3) > 0);
}

static void fork_vm(struct vm *vm)
{
	static struct model point;
	char directory[32];
	FCVM_AUTO_CLOSE int point_fd = make_directory(directory, "point");
	int ends[2];

	/* It has touched its memory before it answers, so the server has had its handshake. */
	if (!order(vm, 'G'))
		return;
	FCVM_CLEANUP(fcvm_process_memory_close)
	struct fcvm_process_memory memory = fcvm_process_memory_open(vm->pid);

	must(fcvm_forks_begin(&vm->memory_client, memory.contents, &error));
	if (!order(vm, 'G') || !order(vm, 'P'))
		return;
	if (random_below(10) == 0) {
		fcvm_forks_cancel(&vm->memory_client);
		return;
	}
	if (pipe(ends) < 0)
		err(1, "make a pipe");
	must(fcvm_forks_fix(&vm->memory_client, point_fd, ends[0], &error));
	point = *vm->now;
	close(ends[0]);
	fcvm_close(&vm->hold);
	vm->hold = ends[1];
	unsigned number = vm->number;

	if (!order(vm, 'G'))
		return;
	for (uint32_t count = 1 + random_below(2); count > 0; count--)
		start_child(number, point_fd, &point);
	if (random_below(2))
		fcvm_close(&vm->hold);
}

static void check_layer(struct vm *vm)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("layer", 0);
	FCVM_AUTO_TABLE struct fcvm_table memory = { 0 };
	struct fcvm_batch batch = { 0 };
	static _Alignas(PAGE) uint8_t bytes[SIZE];

	if (fcvm_forks_write_layer(&vm->memory_client, fd, &error) < 0) {
		accept_loss(vm->number);
		return;
	}
	must(fcvm_table_init(&memory, SIZE, &error));
	must(fcvm_table_add_flat(&memory, AT_FDCWD, "memory", &error));
	must(fcvm_table_add_pack(&memory, AT_FDCWD, fcvm_fd_path(fd).text, &error));
	fcvm_table_read(&memory, &batch, 0, PAGES, bytes);
	must(fcvm_batch_flush(&batch));
	for (size_t page = 0; page < PAGES; page++)
		expect(bytes + page * PAGE, &vm->first, page);
}

static void exit_vm(struct vm *vm)
{
	if (fcvm_forks_can_protect(&vm->memory_client))
		must(fcvm_forks_save_shared(&vm->memory_client, &error));
	end_vm(vm);
}

static void found_family(const char *server, struct vm *vm)
{
	static const char record[] = "{\"format\":3,\"layers\":[\"memory\"],"
				     "\"config\":{\"hypervisor\":\"firecracker\","
				     "\"vcpu\":1,\"memory_mib\":8}}";
	static struct model model;
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = { fcvm_open_dir(AT_FDCWD, ".") };
	uint64_t words[WORDS];

	if (!model.stamps[0]) {
		FCVM_AUTO_CLOSE int memory = fcvm_create_file(snapshot.fd, "memory");
		FCVM_AUTO_CLOSE int json = fcvm_create_file(snapshot.fd, FCVM_SNAPSHOT_RECORD);

		for (size_t page = 0; page < PAGES; page += page % 100 == 60 ? 40 : 1) {
			stamp(words, model.stamps[page] = page + 1);
			must(fcvm_pwrite_all(memory, words, PAGE, page * PAGE));
		}
		must(ftruncate(memory, SIZE) ?: fcvm_write_all(json, record, strlen(record)));
	}
	vm->memory_client = (struct fcvm_memory_client)FCVM_MEMORY_CLIENT_INIT;
	vm->number = ++vm_count;
	must(fcvm_forks_start_server(&snapshot, server, &vm->memory_client, &error));
	start_vm(vm, &model, true);
}

static void take_step(struct vm *vm, bool kills)
{
	uint32_t kind = random_below(20);

	if (kind < 7 && fcvm_forks_can_protect(&vm->memory_client)) {
		fork_vm(vm);
	} else if (kind < 13) {
		order(vm, 'G');
	} else if (kind < 14) {
		order(vm, 'C');
	} else if (kind < 15) {
		check_layer(vm);
	} else if (kind < 17 && kills) {
		is_tainted[vm->number] = true;
		end_vm(vm);
	} else if (random_below(2) || order(vm, 'C')) {
		exit_vm(vm);
	}
}

static bool has_forkable_vm(void)
{
	for (const struct vm *vm = vms; vm < vms + MAX_VMS; vm++)
		if (vm->pid && fcvm_forks_can_protect(&vm->memory_client))
			return true;
	return false;
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "see the top of fake_family.c for its arguments");
	random_state = strtoull(argv[2], NULL, 10);
	for (long steps = MIN(strtol(argv[3], NULL, 10), 20000); steps > 0; steps--) {
		struct vm *vm = &vms[random_below(MAX_VMS)];

		if (vm->pid)
			take_step(vm, argc > 4);
		else if (!has_forkable_vm())
			found_family(argv[1], vm);
	}
	for (struct vm *vm = vms; vm < vms + MAX_VMS; vm++)
		if (vm->pid && order(vm, 'C'))
			exit_vm(vm);
	printf("%u %u\n", vm_count, lost_count);
	return 0;
}
