#include "devices.h"

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include <linux/bpf.h>

#include "boot.h"
#include "core/devices.h"
#include "nested.h"

#define KVM_MINOR 232
#define LOOP_CONTROL_MINOR 237
#define TERMINALS_MAJOR 136

static const struct fcvm_device kvm = { KVM_DEVICE, FCVM_MISC_MAJOR, KVM_MINOR };

static bool is_given(const struct fcvm_device *device, uint64_t flags)
{
	return (device->flag & flags) == device->flag;
}

static int make_node(const struct fcvm_device *device, struct fcvm_error *err)
{
	if (device->flag == FCVM_CONTAINER_TUN)
		mkdir("/dev/net", 0755);
	if ((mknod(device->path, S_IFCHR, makedev(device->major, device->minor)) < 0 &&
	     errno != EEXIST) ||
	    chmod(device->path, 0666) < 0)
		return fcvm_fail_errno(err, "make %s", device->path);
	return 0;
}

int devices_populate(uint64_t flags, bool has_kvm, struct fcvm_error *err)
{
	static const char *const links[][2] = {
		{ "/dev/fd", "/proc/self/fd" },	      { "/dev/stdin", "/proc/self/fd/0" },
		{ "/dev/stdout", "/proc/self/fd/1" }, { "/dev/stderr", "/proc/self/fd/2" },
		{ "/dev/ptmx", "pts/ptmx" },	      { "/dev/core", "/proc/kcore" },
	};
	int r = has_kvm ? make_node(&kvm, err) : 0;

	for (size_t i = 0; i < fcvm_device_count && r == 0; i++)
		if (fcvm_devices[i].path && is_given(&fcvm_devices[i], flags))
			r = make_node(&fcvm_devices[i], err);
	for (size_t i = 0; i < FCVM_COUNT(links) && r == 0; i++)
		if (symlink(links[i][1], links[i][0]) < 0 && errno != EEXIST)
			r = fcvm_fail_errno(err, "make %s", links[i][0]);
	return r;
}

int devices_mount(bool is_privileged, uint64_t flags, bool has_kvm, struct fcvm_error *err)
{
	int r = is_privileged ? mount_new("devtmpfs", "/dev", "devtmpfs", MS_NOSUID, NULL, err)
			      : mount_new("tmpfs", "/dev", "tmpfs", MS_NOSUID,
					  "mode=755,size=65536k," TMPFS_FILES, err);

	/* Opening one of these is what loads its driver. */
	if (r == 0 && is_privileged) {
		mknod("/dev/loop-control", S_IFCHR | 0600,
		      makedev(FCVM_MISC_MAJOR, LOOP_CONTROL_MINOR));
		flags |= FCVM_CONTAINER_TUN;
	}
	return r ?: devices_populate(flags, has_kvm, err);
}

/* The program's registers. The first is its verdict. */
enum {
	VERDICT = BPF_REG_0,
	REQUEST = BPF_REG_1,
	KIND = BPF_REG_2,
	MAJOR = BPF_REG_3,
	MINOR = BPF_REG_4,
};

#define LOAD(to, member)                                                                           \
	{                                                                                          \
		BPF_LDX | BPF_MEM | BPF_W, to, REQUEST,                                            \
			offsetof(struct bpf_cgroup_dev_ctx, member)                                \
	}
#define SET(to, value)                                                                             \
	{                                                                                          \
		BPF_ALU64 | BPF_MOV | BPF_K, to, .imm = (value)                                    \
	}
#define SKIP_IF(test, left, value, count)                                                          \
	{                                                                                          \
		BPF_JMP | (test) | BPF_K, left, 0, count, (int)(value)                             \
	}
#define RETURN                                                                                     \
	{                                                                                          \
		BPF_JMP | BPF_EXIT                                                                 \
	}

/* A request's access is in the high half of its kind, and the device's type in the low. */
static const struct bpf_insn opening[] = {
	LOAD(KIND, access_type),
	LOAD(MAJOR, major),
	LOAD(MINOR, minor),
	SET(VERDICT, 1),
	SKIP_IF(BPF_JSET, KIND, (BPF_DEVCG_ACC_READ | BPF_DEVCG_ACC_WRITE) << 16, 1),
	RETURN,
	SKIP_IF(BPF_JSET, KIND, BPF_DEVCG_DEV_CHAR, 2),
	SET(VERDICT, 0),
	RETURN,
	SKIP_IF(BPF_JNE, MAJOR, TERMINALS_MAJOR, 1),
	RETURN,
};

static const struct bpf_insn ending[] = { SET(VERDICT, 0), RETURN };

static void allow(const struct fcvm_device *device, struct fcvm_buffer *program)
{
	const struct bpf_insn rule[] = {
		SKIP_IF(BPF_JNE, MAJOR, device->major, 2),
		SKIP_IF(BPF_JNE, MINOR, device->minor, 1),
		RETURN,
	};

	fcvm_buffer_append(program, rule, sizeof(rule));
}

static int attach(const struct fcvm_buffer *program, const struct cgroup *cgroup)
{
	/* Static, as the kernel wants zeros in all of a union that its command does not use. */
	static union bpf_attr loading, attaching;

	loading.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
	loading.insns = (uintptr_t)program->data;
	loading.insn_cnt = (uint32_t)(program->length / sizeof(struct bpf_insn));
	loading.license = (uintptr_t) "";
	FCVM_AUTO_CLOSE int fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &loading, sizeof(loading));

	attaching.target_fd = (uint32_t)cgroup->fd;
	attaching.attach_bpf_fd = (uint32_t)fd;
	attaching.attach_type = BPF_CGROUP_DEVICE;
	attaching.attach_flags = BPF_F_ALLOW_MULTI;
	return fd < 0 || syscall(SYS_bpf, BPF_PROG_ATTACH, &attaching, sizeof(attaching)) < 0
		       ? fcvm_errno()
		       : 0;
}

int devices_filter(const struct cgroup *cgroup, uint64_t flags, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer program = { 0 };

	fcvm_buffer_append(&program, opening, sizeof(opening));
	for (size_t i = 0; i < fcvm_device_count; i++)
		if (is_given(&fcvm_devices[i], flags))
			allow(&fcvm_devices[i], &program);
	allow(&kvm, &program);
	fcvm_buffer_append(&program, ending, sizeof(ending));
	int r = program.failed ? -ENOMEM : attach(&program, cgroup);

	return r < 0 ? fcvm_fail_code(err, r, "filter the devices of a container that has MKNOD")
		     : 0;
}
