/* Making a guest: a kernel that the VMMs can boot, and an initramfs with its drivers and tools. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "commands.h"
#include "core/io.h"
#include "disk/cpio.h"
#include "kernel.h"
#include "modules.h"
#include "store/guest.h"
#include "store/record.h"
#include "text/parse.h"

static const char *kernel_path, *modules_path, *tools_path, *boot_arguments;
static struct fcvm_list extra_modules, vmm_programs, vmm_arguments;

static bool has_balloon, has_nfs;

static int add_if_there(struct modules *modules, const char *name, struct fcvm_buffer *archive,
			struct fcvm_error *err)
{
	return modules_have(modules, name) ? modules_add(modules, name, "common", archive, err) : 0;
}

/* What container engines, and fcvm itself, make their networks of. */
static int add_spare_drivers(struct modules *modules, struct fcvm_buffer *archive,
			     struct fcvm_error *err)
{
	static const char *const names[] = {
		"tun",		 "veth",	"bridge",
		"loop",		 "unix_diag",	"nft_chain_nat",
		"nft_compat",	 "nft_ct",	"nft_fib_inet",
		"nft_masq",	 "nft_nat",	"nft_reject_inet",
		"xt_MASQUERADE", "xt_addrtype", "xt_comment",
		"xt_conntrack",	 "xt_mark",	"xt_multiport",
		"xt_nat",	 "xt_tcpudp",	"crc32c_generic",
		"nft_limit",	 "nft_log",	"nfnetlink_log",
	};
	int r = 0;

	for (size_t i = 0; i < FCVM_COUNT(names) && r == 0; i++)
		r = modules_add_spare(modules, names[i], archive, err);
	return r;
}

static int add_drivers(struct fcvm_buffer *archive, struct fcvm_buffer *for_nfs,
		       struct fcvm_error *err)
{
	static const char *const common[] = {
		"virtio_mmio", "virtio_blk", "virtio_net", "virtio_rng", "ext4", "overlay",
	};
	FCVM_CLEANUP(modules_close) struct modules modules = { 0 };
	int r = modules_open(modules_path, &modules, err);

	for (size_t i = 0; i < FCVM_COUNT(common) && r == 0; i++)
		r = modules_add(&modules, common[i], "common", archive, err);
	/* Without the first, a clone's inherited connections fail only when it next uses them. */
	if (r == 0)
		r = add_if_there(&modules, "tcp_diag", archive, err);
	if (r == 0)
		r = add_if_there(&modules, "virtio_balloon", archive, err);
	if (r == 0)
		r = add_if_there(&modules, "fuse", archive, err);
	/* With it, the kernel reseeds as soon as Firecracker restores it. Ubuntu's is a module. */
	if (r == 0)
		r = add_if_there(&modules, "vmgenid", archive, err);
	has_balloon = modules_have(&modules, "virtio_balloon");
	has_nfs = modules_have(&modules, "nfsv4");
	for (size_t i = 0; i < extra_modules.count && r == 0; i++)
		r = modules_add(&modules, extra_modules.items[i], "common", archive, err);

	if (r == 0)
		r = add_spare_drivers(&modules, archive, err);

	/* These are large, and few guests need them. */
	if (r == 0 && has_nfs)
		r = modules_add(&modules, "nfsv4", "common", for_nfs, err);

	/* The agent loads only the group of the link that it has. */
	if (r == 0)
		r = modules_add(&modules, "virtio_console", "serial", archive, err);
	return r < 0 ? r
		     : modules_add(&modules, "vmw_vsock_virtio_transport", "vsock", archive, err);
}

static int add_tools(struct fcvm_buffer *archive, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer busybox = { 0 };
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, tools_path);
	char path[PATH_MAX];

	int r = dirfd < 0 ? dirfd : fcvm_read_file(dirfd, "busybox", 64 * FCVM_MIB, &busybox)
					    ?: fcvm_list_dir(dirfd, ".", &names);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s/busybox", tools_path);
	fcvm_cpio_add(archive, "bin/busybox", S_IFREG | 0755, busybox.data, busybox.length);
	for (size_t i = 0; i < names.count; i++) {
		snprintf(path, sizeof(path), "bin/%s", names.items[i]);
		if (strcmp(names.items[i], "busybox") != 0)
			fcvm_cpio_add(archive, path, S_IFLNK | 0777, "busybox", strlen("busybox"));
	}
	return 0;
}

static int write_archive(int dirfd, const char *name, struct fcvm_buffer *archive,
			 struct fcvm_error *err)
{
	fcvm_cpio_end(archive);
	FCVM_AUTO_CLOSE int fd = archive->failed ? -ENOMEM : fcvm_create_file(dirfd, name);
	int r = fd < 0 ? fd : fcvm_write_all(fd, archive->data, archive->length);

	return r < 0 ? fcvm_fail_code(err, r, "write the initramfs") : 0;
}

static int write_initramfs(int dirfd, struct fcvm_error *err)
{
	static const char *const directories[] = {
		"bin",
		"dev",
		"root",
		"modules",
		"modules/common",
		"modules/serial",
		"modules/vsock",
		"modules/spare",
	};
	FCVM_AUTO_BUFFER struct fcvm_buffer archive = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer for_nfs = { 0 };

	for (size_t i = 0; i < FCVM_COUNT(directories); i++)
		fcvm_cpio_add(&archive, directories[i], S_IFDIR | 0755, NULL, 0);
	fcvm_cpio_add(&archive, "tmp", S_IFDIR | 01777, NULL, 0);
	fcvm_cpio_add_device(&archive, "dev/console", S_IFCHR | 0600, makedev(5, 1));
	int r = add_drivers(&archive, &for_nfs, err) ?: add_tools(&archive, err);

	if (r == 0)
		r = write_archive(dirfd, FCVM_GUEST_INITRAMFS, &archive, err);
	return r ?: write_archive(dirfd, FCVM_GUEST_NFS, &for_nfs, err);
}

/* Each item is VMM=VALUE. */
static cJSON *by_vmm(const struct fcvm_list *items)
{
	cJSON *values = cJSON_CreateObject();

	for (size_t i = 0; i < items->count; i++) {
		char *value = items->items[i];
		const char *vmm = strsep(&value, "=");

		fcvm_json_set_text(values, vmm, value);
	}
	return values;
}

static void describe_profile(cJSON *record)
{
	cJSON *vmms = cJSON_CreateObject();

	fcvm_json_set(vmms, "program", by_vmm(&vmm_programs));
	fcvm_json_set(vmms, "arguments", by_vmm(&vmm_arguments));
	fcvm_json_set(record, "vmms", vmms);
	fcvm_json_set_text(record, "boot_args", boot_arguments);
}

static int fill(int dirfd, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FCVM_GUEST_FORMAT);
	FCVM_AUTO_CLOSE int kernel = fcvm_create_file(dirfd, FCVM_GUEST_KERNEL);

	if (kernel < 0)
		return fcvm_fail_code(err, kernel, "write the kernel");
	fcvm_json_set_text(record, "kernel", basename(kernel_path));
	fcvm_json_set_strings(record, "extra_modules", &extra_modules);
	describe_profile(record);
	int r = kernel_extract(kernel_path, kernel, err) ?: write_initramfs(dirfd, err);

	fcvm_json_set_flag(record, "balloon", has_balloon);
	fcvm_json_set_flag(record, "nfs", has_nfs);
	return r < 0 ? r : fcvm_record_save(dirfd, FCVM_GUEST_RECORD, record, false, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_STAGE struct fcvm_stage stage = FCVM_STAGE_INIT;

	if (!kernel_path || !tools_path)
		return fcvm_fail(err, -EINVAL, "--kernel and --tools are needed; see --help");
	int r = fcvm_check_name(operands[0], err) ?: open_store(&store, err);

	if (r == 0)
		r = fcvm_stage_begin(&store, &stage, err) ?: fill(stage.fd, err);
	return r ?: fcvm_stage_publish(&stage, FCVM_STORE_GUESTS, operands[0], true, err);
}

static int parse_setting(const struct fcvm_option *option, const char *value,
			 struct fcvm_error *err)
{
	if (!strchr(value, '='))
		return fcvm_fail(err, -EINVAL, "expected %s", option->value_name);
	return fcvm_as_item(option, value, err);
}

static const struct fcvm_option options[] = {
	{ "kernel", "FILE", "a bzImage or ELF kernel", fcvm_as_text, &kernel_path },
	{ "modules", "DIR", "its /lib/modules/VERSION, unless all is built in", fcvm_as_text,
	  &modules_path },
	{ "module", "NAME", "load this module too", fcvm_as_item, &extra_modules },
	{ "boot-args", "TEXT", "add this to the kernel's command line", fcvm_as_text,
	  &boot_arguments },
	{ "vmm-program", "VMM=PROGRAM", "run it on this build of that VMM", parse_setting,
	  &vmm_programs },
	{ "vmm-arguments", "VMM=WORDS", "give that VMM these too", parse_setting, &vmm_arguments },
	{ "tools", "DIR", "holds a static busybox, and a name for each applet", fcvm_as_text,
	  &tools_path },
	{ 0 },
};

const struct cli_command guest_command = {
	"guest", "KEY", "Make a kernel and initramfs, as guests/KEY in the store.", options, 1,
	1,	 run,
};
