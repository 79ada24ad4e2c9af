/* Cases of options, and of what they do to a VM. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "embedder.h"

/* The argument is a file that sets B. */
void option_names(void)
{
	struct fcvm_vm *vm;
	char file[4096];

	snprintf(file, sizeof(file), "env-file=%s", argument);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", NULL,
				  WORDS("cmd=sleep 1d", "cpu=1", "net=none", "dns-opt=ndots:3",
					"init=true", "privileged", "privileged=false",
					"http-proxy=false", "tty"),
				  NULL, &vm)) == 0);
	EXPECT(record_has(vm, "\"init\":true") && record_has(vm, "\"privileged\":false") &&
	       record_has(vm, "\"tty\":true") && record_has(vm, "\"network_mode\":\"none\""));
	EXPECT(prints(vm, WORDS(file, "tty=false"), "echo $B; grep ndots /etc/resolv.conf",
		      "2\noptions ndots:3\n"));
	EXPECT(FINISH(fcvm_vm_exec(vm, WORDS("sleep", "1d"), WORDS("detach"), NULL)) == 0);
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), WORDS("mem=256"), NULL)), EINVAL,
	      "not an option here");
	FAILS(FINISH(fcvm_vm_exec(vm, WORDS("true"), WORDS("tty=yes"), NULL)), EINVAL,
	      "true or false");
	fcvm_vm_free(vm);
}

static void expect_options_hold(struct fcvm_vm *vm)
{
	EXPECT(prints(vm, NULL,
		      "cat /bound/given; for place in '' /bound /data /scratch; do "
		      "if touch $place/new 2>&-; then echo $place; fi; done",
		      "contents\n/data\n/scratch\n"));
	EXPECT(prints(vm, NULL,
		      "echo $(df -k /dev/shm /scratch | awk 'NR > 1 { print $2 }') $(stat -c %a "
		      "/scratch)",
		      "8192 1024 770\n"));
	EXPECT(prints(
		vm, NULL,
		"echo $(grep -E '^(CapBnd|NoNewPrivs)' /proc/self/status | cut -f 2) $(id -G)",
		"0000000000001000 1 0 77\n"));
	EXPECT(prints(vm, NULL, "echo $(ulimit -Sn) $(ulimit -Hn) $(cat /proc/sys/kernel/shmmni)",
		      "100 200 1234\n"));
	EXPECT(prints(vm, NULL, "cd /sys/fs/cgroup; cat pids.max cpu.max", "50\n50000 100000\n"));
}

/* The argument is a directory, with the file "given". */
void container_options(void)
{
	struct fcvm_vm *vm, *fork;
	char bind[4096], id_file[4096];

	snprintf(bind, sizeof(bind), "mount=type=bind,src=%s,dst=/bound,readonly", argument);
	snprintf(id_file, sizeof(id_file), "cidfile=%s/id", argument);
	const char *const *options =
		WORDS(bind, id_file, "mount=src=data,dst=/data", "tmpfs=/scratch:size=1m,mode=770",
		      "read-only", "shm-size=8m", "cap-drop=all", "cap-add=NET_ADMIN",
		      "security-opt=no-new-privileges", "ulimit=nofile=100:200", "pids-limit=50",
		      "cpus=0.5", "sysctl=kernel.shmmni=1234", "group-add=77",
		      "health-cmd=test -e /scratch/up", "health-interval=100ms",
		      "health-start-period=1h", "stop-timeout=3");

	FAILS(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("nothing"), options, NULL, &vm)), EIO,
	      "command not found");
	EXPECT(lists(FCVM_LIST_VOLUMES, NULL, "[]"));
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"), options, NULL,
				  &vm)) == 0);
	EXPECT(strcmp(take_text(open(strchr(id_file, '=') + 1, O_RDONLY)), fcvm_vm_id(vm)) == 0);
	EXPECT(lists(FCVM_LIST_VOLUMES, NULL, "\"data\"") && record_has(vm, "\"stop_timeout\":3"));
	EXPECT(record_has(vm, "\"health_status\":\"starting\""));
	expect_options_hold(vm);
	EXPECT(prints(vm, NULL, "touch /scratch/up", "") && FINISH(fcvm_vm_wait_healthy(vm)) == 0);
	EXPECT(FINISH(fcvm_vm_fork(vm, 1, NULL, NULL, &fork)) == 0);
	expect_options_hold(fork);
	fcvm_vm_free(fork);
	fcvm_vm_free(vm);
}

/* Asks the host's end of the VM's port 80. */
static int serves(const struct fcvm_vm *vm)
{
	static const char request[] = "GET /f HTTP/1.0\r\n\r\n";
	int port = fcvm_vm_host_port(vm, 80, &err), fd = socket(AF_INET, SOCK_STREAM, 0);
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons((uint16_t)port),
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };

	EXPECT(port > 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0);
	EXPECT(write(fd, request, strlen(request)) > 0);
	memset(printed, 0, sizeof(printed));
	EXPECT(recv(fd, printed, sizeof(printed) - 1, MSG_WAITALL) > 0 && close(fd) == 0);
	return strstr(printed, "\r\n\r\nserved\n") != NULL;
}

void network_options(void)
{
	struct fcvm_vm *server, *fork;

	EXPECT(FINISH(fcvm_network_create(host, "app", NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
				  WORDS("network=app", "network-alias=www", "ip=10.213.0.9",
					"expose=80", "publish-all"),
				  NULL, &server)) == 0);
	EXPECT(prints(server, NULL, "mkdir /www; echo served >/www/f; httpd -h /www", ""));
	struct fcvm_vm *client = idle(WORDS("network=app"));

	EXPECT(prints(client, NULL, "wget -Y off -qO- www/f 10.213.0.9/f", "served\nserved\n"));
	EXPECT(FINISH(fcvm_vm_fork(server, 1, WORDS("publish-all"), NULL, &fork)) == 0);
	EXPECT(fcvm_vm_host_port(server, 80, &err) != fcvm_vm_host_port(fork, 80, &err));
	EXPECT(serves(server) && serves(fork));
	fcvm_vm_free(fork);
	fcvm_vm_free(client);
	fcvm_vm_free(server);
}
