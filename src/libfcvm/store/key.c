#include "store/key.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "config.h"
#include "disk/checksum.h"
#include "store/guest.h"
#include "text/sha256.h"
#include "vmm/cpu.h"

static int digest(const struct fcvm_buffer *bytes, struct fcvm_cache_key *ret_key,
		  struct fcvm_error *err)
{
	struct sha256_ctx hash;

	if (bytes->failed)
		return fcvm_fail_memory(err);
	sha256_init(&hash);
	sha256_update(&hash, bytes->length, bytes->data);
	fcvm_sha256_finish(&hash, ret_key->digits);
	return 0;
}

/* Reading these, or asking a VMM for its version, would take longer than the rest of a start. */
static int describe_large_file(int dirfd, const char *path, struct fcvm_buffer *out)
{
	struct stat status;

	if (fstatat(dirfd, path, &status, AT_EMPTY_PATH) < 0)
		return fcvm_errno();
	fcvm_buffer_printf(out, "file %lld %lld.%ld\n", (long long)status.st_size,
			   (long long)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	return 0;
}

static void describe_json(const cJSON *value, struct fcvm_buffer *out)
{
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(value);

	fcvm_buffer_printf(out, "%s\n", text ?: "");
	out->failed = out->failed || !text;
}

static void describe_machine(const struct fcvm_machine *machine, struct fcvm_buffer *out)
{
	FCVM_AUTO_JSON cJSON *members = cJSON_CreateObject();
	struct utsname host = { 0 };

	fcvm_machine_to_json(machine, members);
	describe_json(members, out);
	/* What KVM saves of a CPU depends on the host's kernel. */
	if (machine->kvm)
		uname(&host);
	fcvm_buffer_printf(out, "host %x %s\n", fcvm_cpu_model(), host.release);
}

int fcvm_key_prestart(const struct fcvm_shape *shape, struct fcvm_cache_key *ret_key,
		      struct fcvm_error *err)
{
	const int files[] = { shape->guest->kernel_fd, shape->guest->initramfs_fd, shape->base_fd };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	struct fcvm_checksum agent = { "" };

	int r = fcvm_checksum_file(AT_FDCWD, shape->agent_path, &agent);
	if (r < 0)
		return fcvm_fail_code(err, r, "read the agent, %s", shape->agent_path);
	fcvm_buffer_printf(&text, "fcvm " FCVM_VERSION "\nagent %s\nimage %s\ndisk %lld\n",
			   agent.digits, shape->image_id, (long long)shape->disk_bytes);
	if (shape->machine->defers_disks)
		fcvm_buffer_printf(&text, "deferred %lld\n", (long long)shape->image_bytes);
	describe_machine(shape->machine, &text);
	describe_json(shape->guest->record, &text);
	for (size_t i = 0; i < FCVM_COUNT(files); i++)
		describe_large_file(files[i], "", &text);
	r = describe_large_file(AT_FDCWD, shape->vmm_program, &text);
	return r < 0 ? fcvm_fail_code(err, r, "find %s", shape->vmm_program)
		     : digest(&text, ret_key, err);
}

int fcvm_key_startup(const struct fcvm_cache_key *prestart, const struct fcvm_process *workload,
		     struct fcvm_bytes settings, struct fcvm_cache_key *ret_key,
		     struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct fcvm_process unsized = *workload;

	unsized.rows = unsized.columns = 0;
	int r = fcvm_process_encode(&unsized, &fields, err);

	fcvm_put_bytes(&fields, 0, settings.data, settings.length);
	fcvm_put_text(&fields, 0, prestart->digits);
	return r < 0 ? r : digest(&fields, ret_key, err);
}
