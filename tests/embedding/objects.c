/* Cases of images, volumes, networks, files and listings. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "embedder.h"

void pull(void)
{
	char id[FCVM_IMAGE_ID_SIZE];

	EXPECT(FINISH(fcvm_image_pull(host, argument, NULL, id)) == 0);
	puts(id);
}

/* The argument is an empty directory. */
void volumes(void)
{
	struct fcvm_vm *vm, *fork;
	char mount[4096];

	snprintf(mount, sizeof(mount), "volume=%s:/host:delegated", argument);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
				  WORDS("volume=data:/data", mount), NULL, &vm)) == 0);
	EXPECT(prints(vm, NULL, "echo parent >/data/f", ""));
	FAILS(FINISH(fcvm_vm_fork(vm, 1, NULL, NULL, &fork)), EIO, "--share-volumes");
	EXPECT(FINISH(fcvm_vm_fork(vm, 1, WORDS("share-volumes"), NULL, &fork)) == 0);
	EXPECT(prints(fork, NULL, "cat /data/f; echo fork >/data/f", "parent\n"));
	fcvm_vm_free(fork);
	EXPECT(FINISH(fcvm_vm_fork(vm, 1, WORDS("map=data:/data,other:/host"), NULL, &fork)) == 0);
	EXPECT(prints(fork, NULL, "cat /data/f", "parent\n"));
	fcvm_vm_free(fork);
	EXPECT(prints(
		vm, NULL,
		"mkfifo /p; (exec 3>/host/f; echo cached >&3; : >/p; sleep 1d) >&- 2>&- & cat /p",
		""));
	fcvm_vm_free(vm);
}

void disk_volume(void)
{
	struct fcvm_vm *parent, *child;

	EXPECT(FINISH(fcvm_volume_create(host, "data", WORDS("driver=disk", "size=64m"))) == 0);
	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"),
				  WORDS("volume=data:/data"), NULL, &parent)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(parent, WORDS("touch", "/data/f"), NULL, NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_fork(parent, 1, NULL, NULL, &child)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(child, WORDS("rm", "/data/f"), NULL, NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_exec(
		       parent, WORDS("sh", "-c", "grep -q '/data ext4' /proc/mounts && rm /data/f"),
		       NULL, NULL)) == 0);
	FAILS(FINISH(fcvm_volume_remove(host, "data")), EIO, "in use");
	fcvm_vm_free(parent);
	EXPECT(FINISH(fcvm_volume_remove(host, "data")) == 0);
	fcvm_vm_free(child);
}

static void type_at_a_terminal(struct fcvm_vm *vm)
{
	int ends[2];

	EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	struct fcvm_op *op = fcvm_vm_exec_terminal(
		vm, WORDS("sh", "-c", "read n; stty size; exit $n"), NULL, ends[1], 31, 97);

	EXPECT(close(ends[1]) == 0 && write(ends[0], "7\r", 2) == 2 && FINISH(op) == 7);
	memset(printed, 0, sizeof(printed));
	EXPECT(recv(ends[0], printed, sizeof(printed) - 1, MSG_WAITALL) > 0 && close(ends[0]) == 0);
	EXPECT(strcmp(printed, "7\r\n31 97\r\n") == 0);
}

void files_logs_and_listings(void)
{
	int archive = memfd_create("archive", MFD_CLOEXEC),
	    output = memfd_create("output", MFD_CLOEXEC),
	    errors = memfd_create("errors", MFD_CLOEXEC);
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_run(
		       host, "fcvm:busybox",
		       WORDS("sh", "-c", "echo out; echo a: err >&2; touch /up; sleep 1d"),
		       WORDS("label=job=1", "health-cmd=test -e /up"), NULL, &vm)) == 0);
	EXPECT(FINISH(fcvm_vm_wait_healthy(vm)) == 0 && record_has(vm, "\"healthy\""));
	EXPECT(FINISH(fcvm_vm_copy_in(vm, "a:b", "/given", NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_get_archive(vm, "/given", archive, NULL)) == 0);
	EXPECT(lseek(archive, 0, SEEK_SET) == 0 &&
	       FINISH(fcvm_vm_put_archive(vm, archive, "/tmp", NULL)) == 0);
	EXPECT(FINISH(fcvm_vm_copy_out(vm, "/tmp/given", "-", NULL)) == 0 && close(archive) == 0);
	type_at_a_terminal(vm);

	EXPECT(lists(FCVM_LIST_VMS, WORDS("filter=label=job=1"), fcvm_vm_id(vm)));
	EXPECT(!lists(FCVM_LIST_VMS, WORDS("all", "filter=label=job=2"), fcvm_vm_id(vm)));
	EXPECT(lists(FCVM_LIST_IMAGES, NULL, "fcvm:busybox") &&
	       lists(FCVM_LIST_SNAPSHOTS, NULL, "\"idle\""));
	EXPECT(lists(FCVM_LIST_VOLUMES, NULL, "[]") &&
	       lists(FCVM_LIST_USAGE, WORDS("verbose"), "idle"));

	EXPECT(FINISH(fcvm_vm_logs(vm, NULL, output, errors)) == 0 && !*err.message);
	EXPECT(strcmp(take_text(output), "out\n") == 0 &&
	       strcmp(take_text(errors), "a: err\n") == 0);
	FAILS(fcvm_op_finish(fcvm_vm_logs(vm, WORDS("follow"), -1, -1), 100, &err), ETIMEDOUT,
	      "100 ms");
	fcvm_vm_free(vm);
}

void networks(void)
{
	struct fcvm_vm *copy;
	char *json;

	EXPECT(FINISH(fcvm_network_create(host, "app", WORDS("internal"))) == 0);
	EXPECT(cause_of(fcvm_network_create(host, "app", NULL)) == EEXIST);
	struct fcvm_vm *db = idle(WORDS("network=app", "name=db")),
		       *web = idle(WORDS("network=app", "name=web", "network-alias=front"));

	EXPECT(prints(db, NULL, "mkdir /www; echo parent >/www/who; httpd -h /www", ""));
	EXPECT(lists(FCVM_LIST_NETWORKS, NULL, "\"front\""));
	EXPECT(FINISH(fcvm_network_fork(host, "app", "test", WORDS("rm"), &json)) == 0);
	EXPECT(strstr(json, "\"test-db\"") && fcvm_vm_open(host, "test-web", &copy, &err) == 0);
	free(json);
	EXPECT(prints(db, NULL, "echo changed >/www/who", ""));
	EXPECT(prints(web, NULL, "wget -Y off -qO- db/who", "changed\n"));
	EXPECT(prints(copy, NULL, "wget -Y off -qO- db/who", "parent\n"));
	EXPECT(cause_of(fcvm_network_remove(host, "app")) == EBUSY);
	fcvm_vm_free(copy);
	fcvm_vm_free(db);
	fcvm_vm_free(web);
	EXPECT(FINISH(fcvm_network_remove(host, "app")) == 0);
}
