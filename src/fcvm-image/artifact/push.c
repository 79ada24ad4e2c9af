/* The command that sends a snapshot to a registry. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "documents.h"
#include "fcvm-image/bounds.h"
#include "fcvm-image/commands.h"
#include "fcvm-image/confinement.h"
#include "fcvm-image/progress.h"
#include "fcvm-image/remote.h"
#include "fcvm-image/upload.h"
#include "history.h"
#include "packing.h"
#include "store/seal.h"
#include "working_set.h"

static struct registry_options registry_options;
static bool with_environment, adds, skips_trial, quiet;

struct push {
	struct fcvm_store store;
	struct fcvm_snapshot snapshot;
	struct remote remote;
	CURL *curl;
	struct fcvm_buffer reads;

	cJSON *layers, *working_set, *earlier_entries;
	size_t chunk_count;
	struct progress progress;
};

static void end_push(struct push *push)
{
	progress_end(&push->progress);
	cJSON_Delete(push->layers);
	cJSON_Delete(push->working_set);
	cJSON_Delete(push->earlier_entries);
	fcvm_buffer_free(&push->reads);
	curl_easy_cleanup(push->curl);
	remote_close(&push->remote);
	fcvm_snapshot_close(&push->snapshot);
	fcvm_store_close(&push->store);
}

static int check_environment(const struct fcvm_snapshot *snapshot, struct fcvm_error *err)
{
	const cJSON *names =
		fcvm_json_get(fcvm_json_get(snapshot->record, "config"), "given_variables");
	FCVM_AUTO_BUFFER struct fcvm_buffer list = { 0 };
	const cJSON *name;

	if (with_environment || (cJSON_IsArray(names) && !names->child))
		return 0;
	if (!cJSON_IsArray(names))
		return fcvm_fail(
			err, -EPERM,
			"an earlier fcvm started its VM, and kept no list of the variables "
			"that it was given; --with-environment pushes it with any");
	cJSON_ArrayForEach(name, names)
		fcvm_buffer_printf(&list, "%s%s", list.length ? ", " : "",
				   cJSON_GetStringValue(name) ?: "");
	return fcvm_fail(err, -EPERM,
			 "its memory holds variables that its VM was given: %.*s%s; "
			 "--with-environment lets all who can pull it read them",
			 200, fcvm_buffer_text(&list) ?: "", list.length > 200 ? "..." : "");
}

static int read_buffer(void *buffer, uint64_t offset, void *out, size_t size,
		       struct fcvm_error *err)
{
	(void)err;
	memcpy(out, ((const struct fcvm_buffer *)buffer)->data + offset, size);
	return 0;
}

static int send_blob(struct push *push, const char *media_type, const char *name,
		     const struct upload *upload, struct fcvm_error *err)
{
	int r = upload_blob(&push->store, &push->remote.registries[0], push->curl, upload, err);

	artifact_add_layer(push->layers, media_type, name, &upload->descriptor);
	return MIN(r, 0);
}

static int send_blobs(struct push *push, const char *name, struct packing *packing,
		      const struct fcvm_list *repositories, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer bytes = { 0 };

	push->chunk_count += packing->index.count;
	if (push->chunk_count > MAX_CHUNKS)
		return fcvm_fail(err, -EFBIG, TOO_MANY_CHUNKS);
	chunk_index_write(&packing->index, &bytes);
	if (bytes.failed)
		return fcvm_fail_memory(err);
	const struct upload index = {
		{ digest_of(bytes.data, bytes.length), bytes.length },
		read_buffer,
		&bytes,
		repositories,
	};
	const struct upload chunks = { packing->blob, packing_read, packing, repositories,
				       &push->progress };

	progress_begin(&push->progress, name, packing->blob.size);
	int r = send_blob(push, ARTIFACT_INDEX_TYPE, name, &index, err);

	return r < 0 || packing->index.count == 0
		       ? r
		       : send_blob(push, ARTIFACT_CHUNKS_TYPE, name, &chunks, err);
}

/* The order is noted before the upload, so that one which is interrupted is of the same blob. */
static int send_file(struct push *push, const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer wanted = { 0 }, leading = { 0 };
	FCVM_AUTO_LIST struct fcvm_list repositories = { 0 };
	FCVM_CLEANUP(packing_close) struct packing packing = { 0 };
	const struct fcvm_reference *reference = &push->remote.reference;
	const char *sum = fcvm_seal_sum(push->snapshot.record, name);

	working_set_list_windows(&push->reads, name, &wanted);
	bool is_known = history_recall(&push->store, sum, reference, &leading, &repositories);

	int r = packing_open(&packing, push->snapshot.fd, name, is_known ? &leading : &wanted, err);
	if (r < 0)
		return r;
	history_note(&push->store, sum, reference, &packing.index);
	fcvm_json_set(push->working_set, name, working_set_describe(&packing.index, &wanted));
	return send_blobs(push, name, &packing, &repositories, err);
}

/* Without what is true only of this store, so that the same snapshot has the same digest. */
static char *spell_config(struct push *push)
{
	FCVM_AUTO_JSON cJSON *config = fcvm_record_new(ARTIFACT_FORMAT);
	cJSON *record = cJSON_Duplicate(push->snapshot.record, true);

	artifact_drop_local_keys(record);
	fcvm_json_set(config, "snapshot", record);
	fcvm_json_set(config, "working_set", FCVM_TAKE(push->working_set));
	return cJSON_PrintUnformatted(config);
}

static int fetch_entries(struct push *push, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	cJSON_Delete(FCVM_TAKE(push->earlier_entries));
	int r = registry_fetch_document(&push->remote.registries[0], push->curl, "manifests",
					(struct digest){ "" }, &text, err);
	if (r == -ENOENT)
		push->earlier_entries = cJSON_CreateArray();
	else if (r == 0)
		r = artifact_list_entries(&text, &push->earlier_entries, err);
	if (r == -ENOEXEC)
		fcvm_error_set(
			err,
			"it is not a snapshot; take another tag, or leave out --add to replace it");
	return r < 0 && r != -ENOENT ? fcvm_fail_within(err, r, "--add") : 0;
}

/* The spec has no conditional write, so the earlier entries are read at the last moment. */
static int send_index(struct push *push, char *manifest, struct descriptor *ret,
		      struct fcvm_error *err)
{
	const struct fcvm_buffer text = { (uint8_t *)manifest, strlen(manifest) };
	FCVM_AUTO_JSON cJSON *own = NULL;

	int r = artifact_list_entries(&text, &own, err) ?: fetch_entries(push, err);
	if (r < 0)
		return r;
	artifact_replace_entry(push->earlier_entries, cJSON_DetachItemFromArray(own, 0));
	if (cJSON_GetArraySize(push->earlier_entries) > MAX_SNAPSHOT_ENTRIES)
		return fcvm_fail(err, -E2BIG, "its index has the limit of %d entries already",
				 MAX_SNAPSHOT_ENTRIES);
	FCVM_AUTO_JSON cJSON *index =
		describe_list(OCI_INDEX_TYPE, "manifests", FCVM_TAKE(push->earlier_entries));
	FCVM_AUTO_FREE char *spelled = cJSON_PrintUnformatted(index);

	return spelled ? upload_manifest(&push->remote.registries[0], push->curl,
					 push->remote.reference.tag, OCI_INDEX_TYPE, spelled, ret,
					 err)
		       : fcvm_fail_memory(err);
}

static int send_documents(struct push *push, struct descriptor *ret, struct fcvm_error *err)
{
	struct registry *registry = &push->remote.registries[0];
	FCVM_AUTO_FREE char *config_text = spell_config(push);
	struct descriptor config;

	int r = config_text ? upload_document(&push->store, registry, push->curl, config_text,
					      &config, err)
			    : fcvm_fail_memory(err);
	if (r != 0)
		return r;
	FCVM_AUTO_JSON cJSON *manifest = artifact_describe(
		&config, FCVM_TAKE(push->layers), fcvm_json_get(push->snapshot.record, "config"));
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(manifest);

	if (!text)
		return fcvm_fail_memory(err);
	r = upload_manifest(registry, push->curl, adds ? NULL : push->remote.reference.tag,
			    OCI_MANIFEST_TYPE, text, ret, err);
	return r == 0 && adds ? send_index(push, text, ret, err) : r;
}

static int send_snapshot(struct push *push, struct descriptor *ret, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	push->curl = curl_easy_init();
	push->layers = cJSON_CreateArray();
	push->working_set = cJSON_CreateObject();
	push->progress.is_shown = !quiet && isatty(STDERR_FILENO);
	working_set_load(&push->snapshot, &push->reads);
	fcvm_snapshot_files(&push->snapshot, &names);

	/* What --add cannot add to is refused before anything is sent. */
	int r = names.failed ? fcvm_fail_memory(err) : adds ? fetch_entries(push, err) : 0;

	for (size_t i = 0; i < names.count && r == 0; i++)
		r = send_file(push, names.items[i], err);
	history_expire(&push->store);
	return r ?: send_documents(push, ret, err);
}

/* Damage that went unnoticed here would be found only on the machines that pull it. */
static int prepare(struct push *push, const char *tag, struct fcvm_error *err)
{
	struct fcvm_error why;

	int r = fcvm_snapshot_open(&push->store, tag, &push->snapshot, err);
	if (r < 0)
		return r;
	r = check_environment(&push->snapshot, err)
		    ?: fcvm_seal_check(&push->snapshot, FCVM_CHECK_ALL, err);
	if (r == 0 && !skips_trial && working_set_ensure(&push->snapshot, tag, &why) < 0)
		cli_report(
			"warning: it has no working set, so its clones will start more slowly: %s",
			why.message);
	return fcvm_snapshot_blame(tag, r, err);
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_push) struct push push = { FCVM_STORE_INIT, FCVM_SNAPSHOT_INIT };
	struct descriptor sent;

	signal(SIGPIPE, SIG_IGN);
	int r = remote_open(&push.remote, operands[1], &registry_options, true, err)
			?: open_store(&push.store, err);
	if (r == 0)
		r = prepare(&push, operands[0], err)
			    ?: confine_for_registries(&push.store, push.remote.registries, 1, err);
	if (r < 0)
		return r;
	r = send_snapshot(&push, &sent, err);
	if (r != 0)
		return fcvm_fail_within(err, r, "push %s", push.remote.reference.name);
	progress_end(&push.progress);
	printf(FCVM_DIGEST_PREFIX "%s\n", sent.digest.digits);
	return 0;
}

static const struct fcvm_option options[] = {
	{ "with-environment", NULL, "push it though its VM was given variables", fcvm_as_flag,
	  &with_environment },
	{ "add", NULL, "keep what the reference has for other VMMs and CPUs", fcvm_as_flag, &adds },
	{ "no-trial", NULL, "run no clone to record a working set", fcvm_as_flag, &skips_trial },
	REGISTRY_OPTIONS(&registry_options),
	{ "quiet", NULL, "show no progress on a terminal", fcvm_as_flag, &quiet },
	{ 0 },
};

const struct cli_command snapshot_push_command = {
	"snapshot-push",
	"TAG REFERENCE",
	"Send a snapshot to a registry, and print its digest.",
	options,
	2,
	2,
	run,
};
