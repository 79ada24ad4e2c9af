/*
 * The command that gets a snapshot from a registry. It makes no request itself: it has the snapshot
 * laid out, sees to it that a fetcher runs, and waits for that as a clone would.
 */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "control/limits.h"
#include "core/clock.h"
#include "core/io.h"
#include "documents.h"
#include "fcvm-image/commands.h"
#include "fcvm-image/progress.h"
#include "lookup.h"
#include "pulled.h"
#include "service.h"
#include "store/arrival.h"
#include "text/env.h"
#include "transfer.h"

#define SHORT_DIGEST_LENGTH 12
#define REDRAW_MS 100

static struct registry_options registry_options;
static struct machine_wish wish;
static const char *wanted_tag;
static bool is_lazy, only_if_missing, quiet;

struct pull {
	struct fcvm_store store;
	struct fcvm_snapshot snapshot;
	struct fcvm_reference reference;
	struct remote remote; /* opened only if a request is needed */
	struct fcvm_limits limits;
	struct snapshot_tag tag;
	bool is_new;
};

static void end_pull(struct pull *pull)
{
	remote_close(&pull->remote);
	fcvm_snapshot_close(&pull->snapshot);
	fcvm_store_close(&pull->store);
}

static int open_remote(struct pull *pull, struct fcvm_error *err)
{
	return pull->remote.count > 0 ? 0
				      : remote_open(&pull->remote, pull->reference.name,
						    &registry_options, false, err);
}

static int open_snapshot(struct pull *pull, struct fcvm_error *err)
{
	struct fcvm_snapshot *snapshot = &pull->snapshot;

	fcvm_snapshot_close(snapshot);
	snapshot->fd = fcvm_snapshot_find(&pull->store, pull->tag.text, err);
	if (snapshot->fd < 0)
		return snapshot->fd;
	int r = fcvm_snapshot_load(snapshot, err);

	if (r == -EBADMSG)
		return fcvm_fail(err, r, "snapshot %s: %s; remove it and pull it again",
				 pull->tag.text, err->message);
	return fcvm_snapshot_blame(pull->tag.text, r, err);
}

/* The reference may be an index, of which the store has the entry for another VMM. */
static bool find_in_store(struct pull *pull)
{
	struct fcvm_error ignored;

	pull->tag = pulled_find_reference(&pull->store, pull->reference.name);
	if (!pull->tag.text[0] || (wanted_tag && strcmp(wanted_tag, pull->tag.text) != 0) ||
	    open_snapshot(pull, &ignored) < 0)
		return false;
	const cJSON *config = fcvm_json_get(pull->snapshot.record, "config");

	return !wish.vmm || wish.is_cold ||
	       strcmp(wish.vmm, fcvm_json_text(config, "hypervisor")) == 0;
}

/* A reference's tag may move on, so the digest tells its snapshots apart. */
static struct snapshot_tag choose_tag(const struct pull *pull, const struct digest *manifest)
{
	const char *repository = pull->reference.repository, *slash = strrchr(repository, '/');
	struct snapshot_tag tag = pulled_find_digest(&pull->store, manifest);

	if (wanted_tag)
		snprintf(tag.text, sizeof(tag.text), "%s", wanted_tag);
	else if (!tag.text[0])
		snprintf(tag.text, sizeof(tag.text), "%.64s-%.*s", slash ? slash + 1 : repository,
			 SHORT_DIGEST_LENGTH, manifest->digits);
	return tag;
}

/* `ret_top` is the digest of what the reference names, which may be an index. */
static int choose_manifest(struct pull *pull, struct digest *ret_top, struct descriptor *ret,
			   struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	FCVM_AUTO_JSON cJSON *entries = NULL;

	int r = open_remote(pull, err) ?: lookup_fetch_top(&pull->store, &pull->remote, &text, err);
	if (r < 0)
		return r;
	*ret_top = digest_of(text.data, text.length);
	return artifact_list_entries(&text, &entries, err)
		       ?: artifact_choose(&pull->store, entries, &wish, ret, err);
}

static struct fcvm_reference pin(const struct fcvm_reference *reference,
				 const struct digest *digest)
{
	struct fcvm_reference pinned = { 0 };

	snprintf(pinned.name, sizeof(pinned.name), "%s/%s@" FCVM_DIGEST_PREFIX "%s",
		 reference->registry, reference->repository, digest->digits);
	return pinned;
}

/*
 * Both digests were computed from what arrived, and so cover the snapshot as they would have in the
 * reference. They count only in this repository, since a host may allow some and not others.
 */
static int note_references(const struct pull *pull, const struct digest *top,
			   const struct digest *manifest, struct fcvm_error *err)
{
	const struct fcvm_reference by_top = pin(&pull->reference, top);
	const struct fcvm_reference by_manifest = pin(&pull->reference, manifest);
	const char *const names[] = { pull->reference.name, by_top.name, by_manifest.name, NULL };

	return pulled_note(pull->snapshot.fd, manifest, names, err);
}

static int find_in_registry(struct pull *pull, struct fcvm_error *err)
{
	struct descriptor manifest;
	struct digest top;

	int r = choose_manifest(pull, &top, &manifest, err);
	if (r != 0)
		return r;
	pull->tag = choose_tag(pull, &manifest.digest);
	FCVM_AUTO_CLOSE int lock = pulled_lock(&pull->store, pull->tag.text, err);
	FCVM_AUTO_CLOSE int existing =
		fcvm_store_open_object(&pull->store, FCVM_STORE_SNAPSHOTS, pull->tag.text);

	if (lock < 0)
		return lock;
	pull->is_new = strcmp(pulled_digest(existing).digits, manifest.digest.digits) != 0;
	if (pull->is_new)
		r = lookup_lay_out(&pull->store, &pull->remote, &manifest.digest, pull->tag.text,
				   err);
	if (r == 0)
		r = open_snapshot(pull, err);
	/* The tag may have been removed, and given to another, since it was looked at. */
	if (r == 0 && strcmp(pulled_digest(pull->snapshot.fd).digits, manifest.digest.digits) != 0)
		return fcvm_fail(err, -EBUSY, "snapshot %s was replaced meanwhile", pull->tag.text);
	return r ?: note_references(pull, &top, &manifest.digest, err);
}

/* Clones that start at once wait here for the first, and so ask for nothing that it has. */
static int find_snapshot(struct pull *pull, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int lock = pulled_lock(&pull->store, pull->reference.name, err);

	if (lock < 0)
		return lock;
	if ((only_if_missing || pull->reference.digest[0]) && find_in_store(pull))
		return 0;
	return find_in_registry(pull, err);
}

/* Leaves `*ret_fetcher` negative if the snapshot is whole. Returns 1 if it started the fetcher. */
static int find_fetcher(struct pull *pull, int *ret_fetcher, struct fcvm_error *err)
{
	const struct service_order order = {
		&pull->store, &pull->snapshot, &pull->remote, pull->limits.fetch_ms, is_lazy,
	};
	FCVM_AUTO_CLOSE int lock = pulled_lock(&pull->store, pull->tag.text, err);

	if (lock < 0 || fcvm_arrival_connect(&pull->snapshot, ret_fetcher, err) == 0)
		return MIN(lock, 0);
	*ret_fetcher = open_remote(pull, err) ?: service_start(&order, err);
	return *ret_fetcher < 0 ? *ret_fetcher : 1;
}

static uint64_t count_missing(const struct fcvm_snapshot *snapshot, const cJSON *transfer)
{
	uint64_t missing = 0;
	const cJSON *file;

	cJSON_ArrayForEach(file, fcvm_json_get(transfer, "bytes"))
		if (file->string && fcvm_file_is_partial(snapshot->fd, file->string))
			missing += (uint64_t)MAX(
				0,
				fcvm_json_number(fcvm_json_get(transfer, "bytes"), file->string) -
					fcvm_allocated_size(snapshot->fd, file->string));
	return missing;
}

static int await_all(struct pull *pull, int fetcher, const cJSON *transfer, struct fcvm_error *err)
{
	FCVM_CLEANUP(progress_end) struct progress progress = { !quiet && isatty(STDERR_FILENO) };
	FCVM_AUTO_CLOSE int answer = fcvm_need_send(fetcher, &(struct fcvm_need){ 0 }, err);

	if (answer < 0)
		return answer;
	progress_begin(&progress, pull->reference.name, count_missing(&pull->snapshot, transfer));
	while (progress.is_shown && fcvm_wait_fd(answer, POLLIN, fcvm_now_ms() + REDRAW_MS) < 0)
		progress_draw(&progress,
			      progress.total_bytes - count_missing(&pull->snapshot, transfer));
	return fcvm_need_hear(answer, err);
}

static int await_fetcher(struct pull *pull, int fetcher, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *transfer = NULL;
	struct fcvm_error ignored;

	fcvm_record_load(pull->snapshot.fd, FCVM_SNAPSHOT_TRANSFER "/" TRANSFER_RECORD,
			 TRANSFER_FORMAT, &transfer, &ignored);
	if (is_lazy && fcvm_json_flag(transfer, "has_ranges"))
		return fcvm_arrival_await_start(&pull->snapshot, fetcher, err);
	return await_all(pull, fetcher, transfer, err);
}

/* Another's fetcher may have been about to end. */
static int fetch(struct pull *pull, struct fcvm_error *err)
{
	for (;;) {
		FCVM_AUTO_CLOSE int fetcher = -1;
		int started = find_fetcher(pull, &fetcher, err);
		int r = fetcher < 0 ? started : await_fetcher(pull, fetcher, err);

		if (r < 0 && !fcvm_snapshot_is_partial(&pull->snapshot))
			return 0;
		if (r != -EPIPE || started)
			return r;
	}
}

static int run(char **operands, struct fcvm_error *err)
{
	FCVM_CLEANUP(end_pull) struct pull pull = { FCVM_STORE_INIT, FCVM_SNAPSHOT_INIT };
	const char *name = fcvm_after_prefix(operands[0], "docker://") ?: operands[0];
	struct fcvm_error ignored;

	signal(SIGPIPE, SIG_IGN);
	wish.vmm = wish.vmm ?: fcvm_getenv("FCVM_VMM");
	int r = fcvm_reference_parse(name, &pull.reference, err)
			?: fcvm_limits_read(&pull.limits, err);
	if (r == 0)
		r = open_store(&pull.store, err);
	if (r < 0)
		return r;
	r = find_snapshot(&pull, err) ?: fetch(&pull, err);
	/* What is merely unfinished stays, so that the next pull goes on from there. */
	if (r == -EBADMSG && pull.is_new && pull.snapshot.fd >= 0)
		fcvm_snapshot_discard(&pull.store, pull.tag.text, &ignored);
	if (r < 0)
		return fcvm_fail_within(err, r, "pull %s", pull.reference.name);
	puts(pull.tag.text);
	return 0;
}

static const struct fcvm_option options[] = {
	{ "tag", "TAG", "give it this name", fcvm_as_name, &wanted_tag },
	{ "vmm", "firecracker|qemu", "take the one for this VMM", fcvm_as_text, &wish.vmm },
	{ "cold", NULL, "take it though its memory cannot be restored here", fcvm_as_flag,
	  &wish.is_cold },
	{ "lazy", NULL, "return once a clone can start, and fetch the rest meanwhile", fcvm_as_flag,
	  &is_lazy },
	{ "missing", NULL, "ask no registry about a reference that the store has", fcvm_as_flag,
	  &only_if_missing },
	REGISTRY_OPTIONS(&registry_options),
	{ "quiet", NULL, "show no progress on a terminal", fcvm_as_flag, &quiet },
	{ 0 },
};

const struct cli_command snapshot_pull_command = {
	"snapshot-pull",
	"REFERENCE",
	"Add a snapshot from a registry, and print its tag.",
	options,
	1,
	1,
	run,
};
