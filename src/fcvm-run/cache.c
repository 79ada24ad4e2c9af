#include "cache.h"

#include <signal.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "cli/report.h"
#include "core/io.h"
#include "options.h"
#include "plan.h"
#include "store/contents.h"
#include "store/key.h"
#include "vmm/vmm.h"

static void put_member(const cJSON *object, const char *key, struct fcvm_buffer *out)
{
	FCVM_AUTO_FREE char *text = cJSON_PrintUnformatted(fcvm_json_get(object, key));

	fcvm_put_text(out, 0, text);
	out->failed = out->failed || !text;
}

/* A workload may have taken any of these in while it started. */
static void describe_settings(const struct plan *plan, struct fcvm_buffer *out)
{
	static const char *const members[] = { "dns", "dns_search", "dns_options", "extra_hosts" };
	const cJSON *config = plan->config;

	fcvm_put_text(out, FCVM_FIELD_HOSTNAME, options.hostname);
	fcvm_put_bytes(out, 0, plan->health_check.data, plan->health_check.length);
	for (size_t i = 0; i < FCVM_COUNT(members); i++)
		put_member(config, members[i], out);
	put_member(config, "mounts", out);
	put_member(fcvm_json_get(config, "network"), "host_access", out);
	put_member(fcvm_json_get(config, "network"), "host_ports", out);
	put_member(fcvm_json_get(config, "network"), "no_host_access", out);
	put_member(fcvm_json_get(config, "network"), "allow_egress", out);
}

/* What a workload has read from its input, or has written, is in no key. */
static bool may_have_startup_entry(const struct plan *plan)
{
	const struct fcvm_mount *obstacle = mounts_find_unresumable(&plan->mounts);

	if (!options.startup_snapshot)
		return false;
	if (obstacle)
		cli_report("warning: --startup-snapshot has no effect, as %s is writable, a disk "
			   "or NFS",
			   obstacle->target);
	else if (plan->process.flags & FCVM_PROCESS_STDIN)
		cli_report("warning: --startup-snapshot has no effect with -i");
	return !obstacle && !(plan->process.flags & FCVM_PROCESS_STDIN);
}

static int make_keys(struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_shape shape = {
		&plan->machine,
		&plan->kernel.guest,
		plan->vmm_command.items[0],
		plan->agent_path,
		plan->image.id,
		fcvm_json_number(plan->config, "rootfs_bytes"),
		plan->kernel.base_fd,
	};
	FCVM_AUTO_BUFFER struct fcvm_buffer settings = { 0 };

	int r = fcvm_key_prestart(&shape, &plan->cache.prestart, err);
	if (r < 0 || !may_have_startup_entry(plan))
		return r;
	describe_settings(plan, &settings);
	if (settings.failed)
		return fcvm_fail_memory(err);
	return fcvm_key_startup(&plan->cache.prestart, &plan->process, fcvm_bytes_of(&settings),
				&plan->cache.startup, err);
}

/* The cache must not be what fills a small disk. */
static bool has_room(const struct fcvm_store *store, const struct plan *plan)
{
	struct statvfs disk;

	return fstatvfs(store->fd, &disk) == 0 &&
	       disk.f_bavail * disk.f_frsize >=
		       MIN(fcvm_machine_memory_size(&plan->machine), FCVM_GIB);
}

static const struct fcvm_cache_key *key_of(const struct plan *plan, enum origin origin)
{
	return origin == ORIGIN_STARTUP ? &plan->cache.startup : &plan->cache.prestart;
}

/* Takes `best` or, if that is missing, the first worse one that is not. */
static void look_up(const struct fcvm_store *store, struct plan *plan, enum origin best)
{
	struct cache_plan *cache = &plan->cache;

	for (plan->origin = best; plan->origin > ORIGIN_BOOT; plan->origin--)
		if (fcvm_cache_open(store, key_of(plan, plan->origin), &plan->snapshot) == 0)
			break;
	/* The driver refuses an entry that another release of the VMM took. */
	snprintf(plan->machine.version, sizeof(plan->machine.version), "%s",
		 fcvm_json_text(fcvm_json_get(plan->snapshot.record, "config"),
				"hypervisor_version"));
	/* A boot that is profiled has other arguments than the key's. */
	bool may_grow = cache->is_used && plan->origin < ORIGIN_STARTUP && !options.boot_profile &&
			has_room(store, plan);

	cache->keeps_prestart_private =
		!may_grow && plan->origin == ORIGIN_BOOT && plan->is_forkable && !plan->has_booted;
	cache->takes_prestart =
		cache->keeps_prestart_private || (may_grow && plan->origin == ORIGIN_BOOT);
	cache->takes_startup =
		may_grow && plan->origin == ORIGIN_PRESTART && cache->startup.digits[0];
	if (!cache->takes_prestart || cache->keeps_prestart_private)
		fcvm_cache_release(&cache->claim);
}

static void interrupt(int number)
{
	(void)number;
}

/* Nothing has been made yet, so any other signal may simply end this process. */
static int await_claim(const struct fcvm_store *store, const struct plan *plan)
{
	struct sigaction before;

	cli_log("waiting for another run, which is booting the same VM");
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt }, &before);
	alarm((unsigned)MIN(options.boot_timeout_ms / 1000 + 1, INT32_MAX));
	int claim = fcvm_cache_claim(store, &plan->cache.prestart, true);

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

int cache_choose(const struct fcvm_store *store, struct plan *plan, struct fcvm_error *err)
{
	struct cache_plan *cache = &plan->cache;

	int r = fcvm_cache_limit(&cache->limit, err) ?: make_keys(plan, err);

	cache->is_used = !options.no_snapshot && cache->limit > 0 && can_restore(&plan->machine);
	if (r < 0)
		return r;
	look_up(store, plan, cache->is_used ? ORIGIN_STARTUP : ORIGIN_BOOT);
	if (!cache->takes_prestart || cache->keeps_prestart_private)
		return 0;
	cache->claim = fcvm_cache_claim(store, &cache->prestart, false);
	if (cache->claim == -EAGAIN)
		cache->claim = await_claim(store, plan);
	/* The last holder of the claim may have finished since the first look. */
	look_up(store, plan, ORIGIN_STARTUP);
	return 0;
}

static void open_private_entry(const struct fcvm_stage *stage, struct plan *plan)
{
	struct fcvm_error ignored;

	plan->snapshot.fd = fcvm_open_dir(stage->fd, ".");
	if (fcvm_snapshot_read_record(&plan->snapshot, &ignored) == 0)
		plan->origin = ORIGIN_PRESTART;
	else
		fcvm_snapshot_close(&plan->snapshot);
}

bool cache_take_up(const struct fcvm_store *store, const struct fcvm_stage *stage,
		   struct plan *plan)
{
	if (plan->cache.keeps_prestart_private)
		open_private_entry(stage, plan);
	else
		look_up(store, plan, ORIGIN_PRESTART);
	plan->has_booted = true;
	plan->cache.takes_prestart = false;
	fcvm_cache_release(&plan->cache.claim);
	return plan->origin == ORIGIN_PRESTART;
}

static bool is_from_cache(const struct plan *plan)
{
	return plan->origin == ORIGIN_PRESTART || plan->origin == ORIGIN_STARTUP;
}

bool cache_may_start_again(const struct plan *plan)
{
	return plan->cache.takes_prestart || is_from_cache(plan);
}

static int *suspect_of(struct plan *plan, enum origin origin)
{
	return origin == ORIGIN_STARTUP ? &plan->cache.suspect_startup
					: &plan->cache.suspect_prestart;
}

/* Any other failure may be this run's own, such as a want of descriptors or of room. */
static bool blames_entry(int code)
{
	return code == -EBADMSG || code == -ESTALE || code == -EXDEV;
}

bool cache_fall_back(const struct fcvm_store *store, struct plan *plan, int code)
{
	if (!is_from_cache(plan))
		return false;
	int *suspect = suspect_of(plan, plan->origin);

	if (blames_entry(code))
		fcvm_cache_discard(store, key_of(plan, plan->origin), plan->snapshot.fd);
	fcvm_close(suspect);
	*suspect = fcvm_take_fd(&plan->snapshot.fd);
	fcvm_snapshot_close(&plan->snapshot);
	/* If a new entry does not work, the next would not either. */
	plan->cache.is_used = !plan->has_booted;
	look_up(store, plan, plan->origin - 1);
	return true;
}

int cache_publish(struct plan *plan, struct fcvm_stage *stage, bool is_startup,
		  struct fcvm_error *err)
{
	enum origin origin = is_startup ? ORIGIN_STARTUP : ORIGIN_PRESTART;

	int r = fcvm_snapshot_complete(stage, false, err);
	if (r < 0)
		return r;
	fcvm_cache_discard(stage->store, key_of(plan, origin), *suspect_of(plan, origin));
	fcvm_close(suspect_of(plan, origin));
	return fcvm_cache_publish(stage, key_of(plan, origin), err);
}

void cache_announce(const struct plan *plan)
{
	if (plan->origin == ORIGIN_STARTUP)
		cli_report("resumed from the startup snapshot of %s, and not started afresh",
			   fcvm_json_text(plan->snapshot.record, "created_at"));
}

void cache_close(struct cache_plan *cache)
{
	fcvm_cache_release(&cache->claim);
	fcvm_close(&cache->suspect_prestart);
	fcvm_close(&cache->suspect_startup);
}
