#include "cache.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "cli/report.h"
#include "core/io.h"
#include "plan/secrets.h"
#include "spec/options.h"
#include "store/key.h"
#include "vmm/vmm.h"

/* A workload may have taken any of these in while it started. */
static void describe_settings(const struct plan *plan, struct fcvm_buffer *out)
{
	static const char *const limits[] = { "host_access", "host_ports", "no_host_access",
					      "allow_egress" };
	FCVM_AUTO_JSON cJSON *settings = cJSON_CreateObject();

	fcvm_spec_record_visible(plan->spec, settings);
	fcvm_json_set_text(settings, "hostname", plan->spec->hostname);
	fcvm_json_set(settings, "mounts", mount_set_to_json(&plan->mounts));
	for (size_t i = 0; i < FCVM_COUNT(limits); i++)
		fcvm_json_set(
			settings, limits[i],
			cJSON_Duplicate(fcvm_json_get(plan->network.details, limits[i]), true));
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(settings);

	fcvm_put_text(out, 0, text);
	fcvm_put_bytes(out, 0, plan->workload.health_check.data,
		       plan->workload.health_check.length);
	out->failed = out->failed || !text;
}

/* What a workload has read from its input, or has written, is in no key. */
static bool may_have_startup_entry(const struct plan *plan)
{
	const struct fcvm_mount *obstacle = mount_set_find_unresumable(&plan->mounts);

	if (!plan->spec->launch.wants_startup_snapshot)
		return false;
	/* Its workload would trust another VM's authority, and hold what another's key got. */
	if (secrets_exist(plan->network.details)) {
		cli_report("warning: --startup-snapshot has no effect with --secret");
		return false;
	}
	if (obstacle)
		cli_report("warning: --startup-snapshot has no effect, as %s is writable, a disk "
			   "or NFS",
			   obstacle->target);
	else if (plan->workload.process.flags & FCVM_PROCESS_STDIN)
		cli_report("warning: --startup-snapshot has no effect with -i");
	return !obstacle && !(plan->workload.process.flags & FCVM_PROCESS_STDIN);
}

static int64_t size_of(int dirfd, const char *name)
{
	struct stat status = { 0 };

	fstatat(dirfd, name, &status, 0);
	return status.st_size;
}

static int make_keys(struct cache *cache, struct fcvm_error *err)
{
	const struct plan *plan = cache->plan;
	struct fcvm_shape shape = {
		&plan->machine,
		&plan->kernel.guest,
		plan->kernel.vmm_command.items[0],
		plan->kernel.agent_path,
		plan->origin.image.id,
		plan->spec->container.disk_bytes,
		.base_fd = plan->kernel.base_fd,
	};
	FCVM_AUTO_BUFFER struct fcvm_buffer settings = { 0 };

	if (plan->machine.defers_disks) {
		shape.image_bytes = size_of(origin_source_fd(&plan->origin), FCVM_IMAGE_DISK);
		shape.disk_bytes =
			size_of(origin_source_fd(&plan->origin),
				plan->origin.is_restart ? FCVM_VM_LAYERS "/" FCVM_SCRATCH_DISK
							: FCVM_SCRATCH_DISK);
	}
	int r = fcvm_key_prestart(&shape, &cache->prestart, err);
	if (r < 0 || !may_have_startup_entry(plan))
		return r;
	describe_settings(plan, &settings);
	if (settings.failed)
		return fcvm_fail_memory(err);
	return fcvm_key_startup(&cache->prestart, &plan->workload.process, fcvm_bytes_of(&settings),
				&cache->startup, err);
}

/* The cache must not be what fills a small disk. */
static bool has_room(const struct plan *plan)
{
	struct statvfs disk;

	return fstatvfs(plan->store->fd, &disk) == 0 &&
	       disk.f_bavail * disk.f_frsize >=
		       MIN(fcvm_machine_memory_size(&plan->machine), FCVM_GIB);
}

static const struct fcvm_cache_key *key_of(const struct cache *cache, enum origin_kind kind)
{
	return kind == ORIGIN_STARTUP ? &cache->startup : &cache->prestart;
}

static int *suspect_of(struct cache *cache, enum origin_kind kind)
{
	return kind == ORIGIN_STARTUP ? &cache->suspect_startup : &cache->suspect_prestart;
}

/* Takes `best` or, if that is missing, the first worse one that is not. */
static void look_up(struct cache *cache, enum origin_kind best)
{
	struct plan *plan = cache->plan;
	struct origin *origin = &plan->origin;

	for (origin->kind = best; origin->kind > ORIGIN_BOOT; origin->kind--)
		if (fcvm_cache_open(plan->store, key_of(cache, origin->kind), &origin->snapshot) ==
		    0)
			break;
	/* The driver refuses an entry that another release of the VMM took. */
	snprintf(plan->machine.version, sizeof(plan->machine.version), "%s",
		 fcvm_json_text(fcvm_json_get(origin->snapshot.record, "config"),
				"hypervisor_version"));
	/* A boot that is profiled has other arguments than the key's. */
	bool may_grow = cache->is_used && origin->kind < ORIGIN_STARTUP &&
			!plan->spec->launch.boot_profile && has_room(plan);
	bool boots = origin->kind == ORIGIN_BOOT;

	cache->keeps_prestart_private =
		!may_grow && boots && plan->is_forkable && !origin->has_booted;
	cache->takes_prestart = cache->keeps_prestart_private || (may_grow && boots);
	cache->takes_startup =
		may_grow && origin->kind == ORIGIN_PRESTART && cache->startup.digits[0];
	if (!cache->takes_prestart || cache->keeps_prestart_private)
		fcvm_cache_release(&cache->claim);
}

static void interrupt(int number)
{
	(void)number;
}

/* Nothing has been made yet, so any other signal may simply end this process. */
static int await_claim(const struct cache *cache)
{
	struct sigaction before;

	cli_log("waiting for another run, which is booting the same VM");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, &before);
	alarm((unsigned)MIN(cache->plan->spec->launch.boot_timeout_ms / 1000 + 1, INT32_MAX));
	int claim = fcvm_cache_claim(cache->plan->store, &cache->prestart, true);

	alarm(0);
	sigaction(SIGALRM, &before, NULL);
	return claim;
}

static bool can_restore(const struct fcvm_machine *machine)
{
	struct fcvm_error ignored;

	if (fcvm_machine_check_page_size(&ignored) < 0)
		return false;
	return fcvm_vmm_memory_need(machine) != FCVM_NEEDS_UFFD ||
	       fcvm_vmm_check_delivery(machine, FCVM_DELIVERY_UFFD, &ignored) == 0;
}

int cache_open(struct cache *cache, struct plan *plan, struct fcvm_error *err)
{
	cache->plan = plan;
	if (plan->machine.is_bare || origin_resumes_source(&plan->origin) ||
	    (plan->origin.has_disk && !plan->machine.defers_disks))
		return 0;
	int r = fcvm_cache_limit(&cache->limit, err) ?: make_keys(cache, err);
	if (r < 0)
		return r;
	plan->origin.cache_key = cache->prestart.digits;
	cache->is_used =
		!plan->spec->launch.skips_cache && cache->limit > 0 && can_restore(&plan->machine);
	look_up(cache, cache->is_used ? ORIGIN_STARTUP : ORIGIN_BOOT);
	if (!cache->takes_prestart || cache->keeps_prestart_private)
		return 0;
	cache->claim = fcvm_cache_claim(plan->store, &cache->prestart, false);
	if (cache->claim == -EAGAIN)
		cache->claim = await_claim(cache);
	/* The last holder of the claim may have finished since the first look. */
	look_up(cache, ORIGIN_STARTUP);
	return 0;
}

bool cache_may_start_again(const struct cache *cache)
{
	return cache->takes_prestart || origin_is_cached(&cache->plan->origin);
}

/* Any other failure may be this run's own, such as a want of descriptors or of room. */
static bool blames_entry(int code)
{
	return code == -EBADMSG || code == -ESTALE || code == -EXDEV;
}

bool cache_fall_back(struct cache *cache, int code)
{
	struct origin *origin = &cache->plan->origin;

	if (!origin_is_cached(origin))
		return false;
	int *suspect = suspect_of(cache, origin->kind);

	if (blames_entry(code))
		fcvm_cache_discard(cache->plan->store, key_of(cache, origin->kind),
				   origin->snapshot.fd);
	fcvm_close(suspect);
	*suspect = fcvm_take_fd(&origin->snapshot.fd);
	fcvm_snapshot_close(&origin->snapshot);
	/* If a new entry does not work, the next would not either. */
	cache->is_used = !origin->has_booted;
	look_up(cache, origin->kind - 1);
	return true;
}

/* What a client has sent must not reach later runs. */
static int check_untouched(const struct cache *cache, struct fcvm_error *err)
{
	return network_has_had_client(&cache->plan->network)
		       ? fcvm_fail(err, -EBUSY, "a client has connected to it")
		       : 0;
}

int cache_begin_entry(struct cache *cache, struct fcvm_error *err)
{
	int r = cache->takes_startup ? check_untouched(cache, err) : 0;
	if (r == 0)
		r = fcvm_stage_begin(cache->plan->store, &cache->entry, err);
	if (r < 0)
		return r;
	int fd = fcvm_open_dir(cache->entry.fd, ".");

	return fd < 0 ? fcvm_fail_code(err, fd, "open its directory") : fd;
}

static void publish(struct cache *cache, enum origin_kind kind, int result, struct fcvm_error *err)
{
	const struct fcvm_store *store = cache->plan->store;

	if (result == 0) {
		fcvm_cache_discard(store, key_of(cache, kind), *suspect_of(cache, kind));
		fcvm_close(suspect_of(cache, kind));
		result = fcvm_cache_publish(&cache->entry, key_of(cache, kind), err);
	}
	if (result < 0)
		cli_log("the VM was not cached: %s", err->message);
	else
		fcvm_cache_trim(store, cache->limit);
}

static void open_private_entry(struct cache *cache)
{
	struct origin *origin = &cache->plan->origin;
	struct fcvm_error ignored;

	origin->snapshot.fd = fcvm_open_dir(cache->entry.fd, ".");
	if (fcvm_snapshot_read_record(&origin->snapshot, &ignored) == 0)
		origin->kind = ORIGIN_PRESTART;
	else
		fcvm_snapshot_close(&origin->snapshot);
}

bool cache_take_prestart(struct cache *cache, int result, struct fcvm_error *err)
{
	struct origin *origin = &cache->plan->origin;

	if (result == 0)
		fcvm_error_set(err, "the snapshot that it was to start from is gone");
	if (cache->keeps_prestart_private) {
		open_private_entry(cache);
	} else {
		publish(cache, ORIGIN_PRESTART, result, err);
		look_up(cache, ORIGIN_PRESTART);
	}
	origin->has_booted = true;
	cache->takes_prestart = false;
	fcvm_cache_release(&cache->claim);
	return origin->kind == ORIGIN_PRESTART;
}

void cache_take_startup(struct cache *cache, int result, struct fcvm_error *err)
{
	publish(cache, ORIGIN_STARTUP, result ?: check_untouched(cache, err), err);
	cache->takes_startup = false;
	cache_end_entry(cache);
}

void cache_end_entry(struct cache *cache)
{
	fcvm_stage_end(&cache->entry);
}

void cache_close(struct cache *cache)
{
	cache_end_entry(cache);
	fcvm_cache_release(&cache->claim);
	fcvm_close(&cache->suspect_prestart);
	fcvm_close(&cache->suspect_startup);
}
