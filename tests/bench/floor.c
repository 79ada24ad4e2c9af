/*
 * The bare-VMM floor: the least that restoring a VM and running one command can cost. It has no
 * fcvm code in it and `run` never sleeps. The guest's init is a shell on the serial port.
 *
 *   floor qemu|firecracker PROGRAM kvm|tcg save KERNEL-ARGUMENTS
 *   floor qemu|firecracker PROGRAM kvm|tcg run COMMAND
 *   floor qemu|firecracker PROGRAM kvm|tcg hold LINE
 *
 * It works in a directory that has vmlinux, initramfs, image.ext4 and scratch.ext4, and in a
 * network namespace that has tap0. `run` prints the first line of the command's output. `hold`
 * prints LINE once the VMM has restored the guest, and lets that run until its own input ends.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIMIT_S 90
#define QEMU_API_FD 20
#define QEMU_STATE_FD 21

static const char *program, *accelerator;
static pid_t vmm;
static int keyboard, screen, messages, api;

/* Reads until `marker` has come, and returns what came. */
static const char *await(int fd, const char *marker)
{
	static char text[1 << 16];
	size_t length = 0;

	do {
		ssize_t count = read(fd, text + length, sizeof(text) - 1 - length);

		if (count <= 0)
			errx(1, "waited in vain for \"%s\" after: %.*s", marker, (int)length, text);
		length += (size_t)count;
		text[length] = '\0';
	} while (!strstr(text, marker));
	return text;
}

/* Returns our end, and puts the other at `child_fd`. */
static int open_pair(int child_fd)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
	    dup2(ends[1], child_fd) < 0)
		err(1, "socketpair");
	close(ends[1]);
	return ends[0];
}

/* `words` is split at spaces; `last` is one more word, or NULL. */
static void spawn(char *words, const char *last)
{
	const char *argv[128] = { program };
	size_t count = 1;
	int input[2], output[2], log[2];

	while (words)
		argv[count++] = strsep(&words, " ");
	argv[count] = last;
	/* Firecracker reads its serial port only from a pipe or a terminal. */
	if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0 ||
	    pipe2(log, O_CLOEXEC) < 0 || (vmm = fork()) < 0)
		err(1, "fork");
	if (vmm == 0) {
		dup2(input[0], STDIN_FILENO);
		dup2(output[1], STDOUT_FILENO);
		dup2(log[1], STDERR_FILENO);
		execv(program, (char **)argv);
		err(1, "%s", program);
	}
	keyboard = input[1];
	screen = output[0];
	messages = log[0];
	close(log[1]);
	close(output[1]);
}

static void qemu_call(const char *json)
{
	dprintf(api, "%s", json);
	await(api, "\"return\"");
}

static void qemu_start(const char *kernel_arguments)
{
	char words[2048];

	api = open_pair(QEMU_API_FD);
	if (!kernel_arguments && dup2(open("state", O_RDONLY | O_CLOEXEC), QEMU_STATE_FD) < 0)
		err(1, "state");
	snprintf(words, sizeof(words),
		 "-nodefaults -no-user-config -no-reboot -display none -accel %s -m 512 "
		 "-machine microvm,memory-backend=ram,suppress-vmdesc=on,mem-merge=off "
		 "-global migration.announce-rounds=0 "
		 "-global migration.send-configuration=off -global virtio-mmio.force-legacy=off "
		 "-object memory-backend-file,id=ram,size=512M,mem-path=memory,share=%s -serial "
		 "stdio "
		 "-drive id=a,if=none,format=raw,readonly=on,file=image.ext4 -device "
		 "virtio-blk-device,drive=a "
		 "-drive id=b,if=none,format=raw,cache=unsafe,file=scratch.ext4 -device "
		 "virtio-blk-device,drive=b "
		 "-device virtio-rng-device -device virtio-serial-device,max_ports=2 -device "
		 "virtserialport "
		 "-netdev tap,id=net,ifname=tap0,script=no,downscript=no -device "
		 "virtio-net-device,netdev=net "
		 "-chardev socket,id=api,fd=20 -mon api,mode=control %s",
		 strcmp(accelerator, "kvm") == 0 ? "kvm -cpu host"
						 : "tcg,thread=single -cpu max,la57=off,erms=off",
		 kernel_arguments ? "on" : "off",
		 kernel_arguments ? "-kernel vmlinux -initrd initramfs -append"
				  : "-incoming fd:21");
	spawn(words, kernel_arguments);
	close(QEMU_API_FD);
	await(api, "\n");
	qemu_call("{\"execute\":\"qmp_capabilities\"}");
}

static void qemu_save(void)
{
	qemu_call("{\"execute\":\"stop\"}");
	qemu_call("{\"execute\":\"xen-save-devices-state\",\"arguments\":{\"filename\":\"state\","
		  "\"live\":false}}");
}

static void firecracker_call(const char *target, const char *json)
{
	dprintf(api, "%s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", target, strlen(json), json);
	const char *answer = await(api, "\r\n\r\n");

	if (!strstr(answer, " 204 "))
		errx(1, "%s: %s", target, answer);
}

static void firecracker_boot(const char *kernel_arguments)
{
	char source[2048];

	snprintf(source, sizeof(source),
		 "{\"kernel_image_path\":\"vmlinux\",\"initrd_path\":\"initramfs\",\"boot_args\":"
		 "\"%s\"}",
		 kernel_arguments);
	firecracker_call("PUT /machine-config", "{\"vcpu_count\":1,\"mem_size_mib\":512}");
	firecracker_call("PUT /boot-source", source);
	firecracker_call("PUT /drives/a", "{\"drive_id\":\"a\",\"is_root_device\":false,"
					  "\"is_read_only\":true,\"path_on_host\":\"image.ext4\"}");
	firecracker_call(
		"PUT /drives/b",
		"{\"drive_id\":\"b\",\"is_root_device\":false,\"path_on_host\":\"scratch.ext4\"}");
	firecracker_call("PUT /entropy", "{}");
	firecracker_call("PUT /vsock", "{\"guest_cid\":3,\"uds_path\":\"vsock\"}");
	firecracker_call("PUT /network-interfaces/n",
			 "{\"iface_id\":\"n\",\"host_dev_name\":\"tap0\"}");
	firecracker_call("PUT /actions", "{\"action_type\":\"InstanceStart\"}");
}

static void firecracker_start(const char *kernel_arguments)
{
	const struct sockaddr_un address = { AF_UNIX, "api" };
	char words[] = "--api-sock api --log-path /proc/self/fd/2";

	unlink("api");
	unlink("vsock");
	spawn(words, NULL);
	await(messages, "Listening on API socket");
	api = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (connect(api, (const struct sockaddr *)&address, sizeof(address)) < 0)
		err(1, "connect");
	if (kernel_arguments)
		firecracker_boot(kernel_arguments);
	else
		firecracker_call(
			"PUT /snapshot/load",
			"{\"snapshot_path\":\"state\",\"resume_vm\":true,"
			"\"mem_backend\":{\"backend_type\":\"File\",\"backend_path\":\"memory\"}}");
}

static void firecracker_save(void)
{
	firecracker_call("PATCH /vm", "{\"state\":\"Paused\"}");
	firecracker_call("PUT /snapshot/create",
			 "{\"snapshot_path\":\"state\",\"mem_file_path\":\"memory\"}");
}

static void kill_vmm(void)
{
	if (vmm > 0 && kill(vmm, SIGKILL) == 0)
		waitpid(vmm, NULL, 0);
}

static void give_up(int number)
{
	kill(vmm > 0 ? vmm : getpid(), SIGKILL);
	_exit(128 + number);
}

int main(int argc, char **argv)
{
	if (argc != 6)
		errx(2, "see the top of floor.c for its arguments");
	bool is_qemu = strcmp(argv[1], "qemu") == 0;
	bool saves = strcmp(argv[4], "save") == 0;

	program = argv[2];
	accelerator = argv[3];
	atexit(kill_vmm);
	signal(SIGALRM, give_up);
	alarm(LIMIT_S);
	(is_qemu ? qemu_start : firecracker_start)(saves ? argv[5] : NULL);
	if (saves) {
		await(screen, "ready\n");
		dprintf(keyboard, "/bin/echo again\n");
		await(screen, "again\n");
		/*
		 * A serial port that is saved while it sends may be dead in each restore.
		 */
		sleep(1);
		(is_qemu ? qemu_save : firecracker_save)();
		return 0;
	}
	if (strcmp(argv[4], "hold") == 0)
		return dprintf(STDOUT_FILENO, "%s\n", argv[5]) < 0 || getchar() != EOF;
	dprintf(keyboard, "%s\n", argv[5]);
	return dprintf(STDOUT_FILENO, "%s", await(screen, "\n")) < 0;
}
