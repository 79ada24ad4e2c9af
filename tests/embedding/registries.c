/* Cases of images and snapshots in a registry. The argument is its address, and auth.json has a
 * login. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "embedder.h"

#define LOGIN "authfile=auth.json"

struct name {
	char text[256];
};

static struct name in_registry(const char *rest, const char *digest)
{
	struct name name;

	snprintf(name.text, sizeof(name.text), "%s/%s%s", argument, rest, digest);
	return name;
}

static int create(const char *image, const char *const *options)
{
	struct fcvm_vm *vm;
	int r = FINISH(fcvm_vm_create(host, image, NULL, options, &vm));

	if (r == 0) {
		EXPECT(FINISH(fcvm_vm_remove(vm)) == 0);
		fcvm_vm_free(vm);
	}
	return r;
}

void images_in_a_registry(void)
{
	const struct name app = in_registry("team/app:1", ""),
			  copy = in_registry("team/copy:1", "");
	char digest[FCVM_DIGEST_SIZE];
	struct fcvm_vm *vm;

	FAILS(create(app.text, WORDS(LOGIN)), EIO, "no image");
	FAILS(create(app.text, WORDS("pull=sometimes")), EINVAL, "is not always, missing or never");
	EXPECT(cause_of(fcvm_vm_run(host, app.text, NULL, WORDS("pull=missing"), NULL, &vm)) ==
	       EACCES);
	EXPECT(create(app.text, WORDS("pull=missing", LOGIN)) == 0);
	/* Without the login, each request would fail. */
	EXPECT(create(app.text, WORDS("pull=missing")) == 0);
	FAILS(create(app.text, WORDS("pull=always")), EIO, "access denied");
	EXPECT(create("fcvm:busybox", WORDS("pull=always")) == 0);
	FAILS(FINISH(fcvm_vm_clone(host, "idle", WORDS("pull=always"), NULL, &vm)), EINVAL,
	      "not an option here");

	FAILS(FINISH(fcvm_image_push(host, app.text, NULL, NULL, NULL)), EIO, "access denied");
	EXPECT(FINISH(fcvm_image_push(host, "fcvm:busybox", copy.text, WORDS(LOGIN), digest)) == 0);
	EXPECT(FINISH(fcvm_vm_run(host, in_registry("team/copy@", digest).text,
				  WORDS("sleep", "1d"), WORDS("pull=missing", LOGIN, "env=A=1"),
				  NULL, &vm)) == 0);
	EXPECT(prints(vm, NULL, "echo $A", "1\n"));
	fcvm_vm_free(vm);
}

void snapshots_in_a_registry(void)
{
	const struct name warm = in_registry("team/warm:1", "");
	char digest[FCVM_DIGEST_SIZE], tag[FCVM_SNAPSHOT_TAG_SIZE];
	struct fcvm_host *other;
	struct fcvm_vm *vm;

	EXPECT(FINISH(fcvm_vm_run(host, "fcvm:busybox", WORDS("sleep", "1d"), WORDS("env=SECRET=1"),
				  NULL, &vm)) == 0);
	EXPECT(prints(vm, NULL, "echo warm >/dev/shm/note", "") &&
	       FINISH(fcvm_vm_snapshot(vm, "warm", NULL)) == 0);
	fcvm_vm_free(vm);
	FAILS(FINISH(fcvm_snapshot_push(host, "warm", warm.text, WORDS(LOGIN), NULL)), EIO,
	      "SECRET");
	EXPECT(FINISH(fcvm_snapshot_push(host, "warm", warm.text,
					 WORDS(LOGIN, "with-environment", "no-trial"), digest)) ==
	       0);

	EXPECT(fcvm_host_new("other", &other, &err) == 0);
	FAILS(FINISH(fcvm_vm_clone_from(other, warm.text, WORDS("pull=never"), NULL, &vm)), EINVAL,
	      "is not always or missing");
	FAILS(FINISH(fcvm_vm_clone_from(other, warm.text, NULL, NULL, &vm)), EIO, "access denied");
	EXPECT(FINISH(fcvm_vm_clone_from(other, warm.text, WORDS(LOGIN, "name=copy"), NULL, &vm)) ==
	       0);
	EXPECT(prints(vm, NULL, "cat /dev/shm/note", "warm\n") && record_has(vm, "\"copy\""));
	fcvm_vm_free(vm);

	EXPECT(FINISH(fcvm_snapshot_pull(other, in_registry("team/warm@", digest).text,
					 WORDS(LOGIN), tag)) == 0);
	EXPECT(strncmp(tag, "warm-", strlen("warm-")) == 0 &&
	       FINISH(fcvm_snapshot_remove(other, tag)) == 0);
	fcvm_host_free(other);
}

/* The argument is the name of an image whose layers never arrive. */
void stalled_pull(void)
{
	struct fcvm_vm *vm = NULL;
	struct fcvm_op *op = fcvm_vm_run(host, argument, NULL, WORDS("pull=missing"), NULL, &vm);

	FAILS(fcvm_op_wait(op, 200, &err), ETIMEDOUT, "200 ms");
	EXPECT(fcvm_op_fd(op) >= 0 &&
	       poll(&(struct pollfd){ fcvm_op_fd(op), POLLIN, 0 }, 1, 0) == 0);
	fcvm_op_free(op);
	EXPECT(!vm);
}
