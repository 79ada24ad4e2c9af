#include "snapshot.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "child/program.h"
#include "layer/supply.h"
#include "memory/layers.h"
#include "ops/subprocess.h"
#include "settings.h"
#include "text/env.h"
#include "text/parse.h"
#include "vmm/vmm.h"

#define SEPARATORS ", \t"

/* Each ends in a slash, so that it matches only whole parts of a path. */
static int list_prefixes(struct fcvm_list *prefixes, struct fcvm_error *err)
{
	const char *rest = fcvm_getenv(SETTING_SNAPSHOTS) ?: "";

	while (*(rest += strspn(rest, SEPARATORS))) {
		int length = (int)strcspn(rest, SEPARATORS);
		struct fcvm_reference sample;
		char prefix[sizeof(sample.name)], name[sizeof(prefix) + 8];

		snprintf(prefix, sizeof(prefix), "%.*s/", length - (rest[length - 1] == '/'), rest);
		snprintf(name, sizeof(name), "%sname", prefix);
		if (fcvm_reference_parse(name, &sample, err) < 0 ||
		    !fcvm_after_prefix(sample.name, prefix))
			return fcvm_fail(err, -EINVAL,
					 SETTING_SNAPSHOTS
					 " in oci.conf: \"%.*s\" is not REGISTRY or "
					 "REGISTRY/PATH, such as docker.io/team",
					 MIN(length, 300), rest);
		fcvm_list_add(prefixes, prefix);
		rest += length;
	}
	return prefixes->failed ? fcvm_fail_memory(err) : 0;
}

int snapshot_check_setting(struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list prefixes = { 0 };

	return list_prefixes(&prefixes, err);
}

int snapshot_choose(const struct config *config, struct fcvm_reference *ret, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list prefixes = { 0 };
	char path[sizeof(ret->name)];

	if (fcvm_reference_parse(fcvm_json_text(config->annotations, SNAPSHOT_ANNOTATION), ret,
				 err) < 0)
		return fcvm_fail_within(err, -EINVAL, SNAPSHOT_ANNOTATION);
	int r = list_prefixes(&prefixes, err);
	if (r < 0)
		return r;
	snprintf(path, sizeof(path), "%s/%s/", ret->registry, ret->repository);
	for (size_t i = 0; i < prefixes.count; i++)
		if (fcvm_after_prefix(path, prefixes.items[i]))
			return 0;
	return fcvm_fail(err, -EPERM,
			 "the snapshot %.400s is not allowed here; the host's administrator lists "
			 "prefixes as " SETTING_SNAPSHOTS " in oci.conf",
			 ret->name);
}

/* Appends the local tag, as a line. */
static int pull(const char *name, struct fcvm_buffer *tag, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_subprocess_close) struct fcvm_subprocess child = FCVM_SUBPROCESS_INIT;
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-image");
	FCVM_AUTO_CLOSE int output = memfd_create("tag", MFD_CLOEXEC);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	if (!program || output < 0)
		return fcvm_fail_errno(err, "start fcvm-image");
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, "snapshot-pull");
	fcvm_list_add(&argv, "--lazy");
	fcvm_list_add(&argv, "--missing");
	fcvm_list_add(&argv, name);
	int r = fcvm_subprocess_start(&child, &argv, environ, (int[]){ -1, output, -1 }, 3, err);
	if (r < 0)
		return r;
	if (fcvm_subprocess_reap(&child) != 0) {
		fcvm_subprocess_last_words(&child, "fcvm-image was killed", err);
		return -EIO;
	}
	fcvm_read_memory_file(output, tag);
	return 0;
}

static bool needs_server(const struct fcvm_snapshot *snapshot, enum fcvm_memory_need need)
{
	if (need == FCVM_NEEDS_COPY || need == FCVM_NEEDS_UFFD)
		return need == FCVM_NEEDS_UFFD;
	return !fcvm_layers_are_flat(&snapshot->layers) ||
	       fcvm_file_is_partial(snapshot->fd, FCVM_FLAT_LAYER);
}

/* Where none can be had, the runner finds the same, and does without or says why. */
static void hold_server(const struct fcvm_store *store, const struct fcvm_snapshot *snapshot,
			const struct fcvm_machine *machine, struct fcvm_memory_client *memory)
{
	FCVM_AUTO_FREE char *program = fcvm_find_companion("fcvm-uffd");
	enum fcvm_memory_need need = fcvm_vmm_memory_need(machine);
	struct fcvm_error ignored;

	if (program && needs_server(snapshot, need))
		fcvm_memory_client_obtain(store, snapshot,
					  need == FCVM_NEEDS_UFFD ? FCVM_DELIVERY_UFFD
								  : FCVM_DELIVERY_SHARED,
					  program, memory, &ignored);
}

static int open_pulled(cJSON *note, struct fcvm_memory_client *memory, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_SNAPSHOT struct fcvm_snapshot snapshot = FCVM_SNAPSHOT_INIT;
	FCVM_AUTO_LIST struct fcvm_list on_restore = { 0 };
	struct fcvm_machine machine = { 0 };

	int r = fcvm_store_open(&store, err);
	if (r < 0)
		return r;
	snapshot.fd = fcvm_snapshot_find(&store, fcvm_json_text(note, "tag"), err);
	r = snapshot.fd < 0 ? snapshot.fd : fcvm_snapshot_load(&snapshot, err);

	const cJSON *config = fcvm_json_get(snapshot.record, "config");

	r = r ?: fcvm_machine_from_json(config, &machine, err);
	if (r < 0)
		return r;
	fcvm_json_strings(config, "on_restore", &on_restore);
	fcvm_json_set_strings(note, "on_restore", &on_restore);
	fcvm_json_set_text(note, "image", fcvm_json_text(config, "image"));
	fcvm_json_set_number(note, "memory_mib", machine.memory_mib);
	fcvm_json_set_number(note, "cpus", machine.vcpus);
	hold_server(&store, &snapshot, &machine, memory);
	return 0;
}

int snapshot_fetch(struct container *container, const struct config *config,
		   struct fcvm_memory_client *memory, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer output = { 0 };
	struct fcvm_reference reference;

	int r = snapshot_choose(config, &reference, err);
	if (r < 0)
		return r;
	r = pull(reference.name, &output, err);
	if (r == 0) {
		cJSON *note = cJSON_AddObjectToObject(container->record, "snapshot");
		char *line = fcvm_buffer_text(&output);

		fcvm_json_set_text(note, "reference", reference.name);
		fcvm_json_set_text(note, "tag", strsep(&line, "\n"));
		r = open_pulled(note, memory, err);
	}
	return r < 0 ? fcvm_fail_within(err, r, "get the snapshot %.300s", reference.name) : 0;
}
