#include "record.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "disks.h"
#include "plan/definition.h"
#include "store/journal.h"
#include "text/format.h"
#include "writeback.h"

#define HEALTH_INTERVAL_MS 500
#define RESERVE_SIZE (32 * FCVM_KIB)

static void set_health(struct record *record, enum health health, int exit_code)
{
	static const char *const names[] = { "unknown", "starting", "healthy", "unhealthy" };

	record->health = health;
	fcvm_json_set_text(record->json, "health_status", names[health]);
	fcvm_json_set(record->json, "health_exit_code",
		      exit_code ? cJSON_CreateNumber(exit_code) : cJSON_CreateNull());
}

static void begin_run(struct record *record, const cJSON *config)
{
	static const char *const unknown[] = { "exit_code", "exit_reason", "error" };
	cJSON *json = record->json;

	fcvm_json_set_number(json, "pid", getpid());
	set_health(record, HEALTH_UNKNOWN, 0);
	for (size_t i = 0; i < FCVM_COUNT(unknown); i++)
		fcvm_json_set(json, unknown[i], cJSON_CreateNull());
	cJSON_DeleteItemFromObjectCaseSensitive(json, "console");
	cJSON_DeleteItemFromObjectCaseSensitive(json, "warning");
	fcvm_json_set(json, "config", cJSON_Duplicate(config, true));
	record->config = fcvm_json_get(json, "config");
	fcvm_json_set_text(record->config, "hostname", record->hostname);
}

static int mark_transient(struct record *record)
{
	record->is_transient = true;
	return mknodat(record->dir.fd, FCVM_VM_TRANSIENT, S_IFREG | 0600, 0);
}

static void name_new_vm(struct record *record, const struct fcvm_spec *spec)
{
	char short_id[FCVM_SHORT_ID_LENGTH + 1];
	cJSON *json = record->json = fcvm_record_new(FCVM_VM_FORMAT);

	snprintf(short_id, sizeof(short_id), "%s", record->id);
	snprintf(record->name, sizeof(record->name), spec->name ? "%s" : FCVM_VM_NAME_PREFIX "%s",
		 spec->name ?: short_id);
	snprintf(record->hostname, sizeof(record->hostname), "%s", spec->hostname ?: short_id);
	fcvm_json_set_text(json, "vm_id", record->id);
	fcvm_json_set_text(json, "name", record->name);
	fcvm_vm_record_set_status(json, FCVM_VM_CREATED);
	fcvm_json_set_text(json, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(json, "started_at", NULL);
	fcvm_json_set_text(json, "finished_at", NULL);
	fcvm_json_set_number(json, "start_count", 0);
	fcvm_json_set_number(json, "restart_count", 0);
	if (spec->launch.is_pooled)
		fcvm_json_set_flag(json, "is_unclaimed", true);
}

static int create(struct record *record, const struct plan *plan, struct fcvm_error *err)
{
	if (fcvm_random_hex(record->id, FCVM_VM_ID_LENGTH) < 0)
		return fcvm_fail_errno(err, "get random bytes");
	int r = rollback_arm(&record->rollback, plan, record->id, err)
			?: fcvm_stage_begin(plan->store, &record->dir, err);
	if (r < 0)
		return r;
	if (mark_transient(record) < 0)
		return fcvm_fail_errno(err, "make the VM's files in %s", plan->store->path);
	name_new_vm(record, plan->spec);
	return definition_store(plan->definition, &plan->origin, record->dir.fd, err)
		       ?: disks_provide(plan, record->dir.fd, err);
}

static int take_over(struct record *record, const struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_vmdir *vm = &plan->origin.vm;

	record->dir = (struct fcvm_stage){ plan->store, fcntl(vm->fd, F_DUPFD_CLOEXEC, 0) };
	record->json = cJSON_Duplicate(vm->record, true);
	record->is_unsaved = plan->spec->launch.files;
	snprintf(record->id, sizeof(record->id), "%s", fcvm_json_text(vm->record, "vm_id"));
	snprintf(record->name, sizeof(record->name), "%s", vm->name);
	snprintf(record->hostname, sizeof(record->hostname), "%s",
		 fcvm_json_text(plan->config, "hostname"));
	return record->dir.fd < 0 ? fcvm_fail_errno(err, "take the VM over") : 0;
}

int record_open(struct record *record, const struct plan *plan, struct fcvm_error *err)
{
	/* Once it is confined, it could not make the journal's directory. */
	mkdirat(plan->store->fd, FCVM_STORE_EVENTS, 0700);
	int r = plan->origin.is_restart ? take_over(record, plan, err) : create(record, plan, err);

	if (record->json)
		begin_run(record, plan->config);
	return r;
}

static int save(const struct record *record, struct fcvm_error *err)
{
	if (record->is_unsaved)
		return 0;
	return fcvm_record_save(record->dir.fd, FCVM_VM_RECORD, record->json, false, err);
}

static void announce(const struct record *record, const char *action)
{
	if (!record->is_unsaved)
		fcvm_journal_add(record->dir.store, record->json, action, NULL, NULL);
}

static void announce_health(const struct record *record)
{
	if (record->health >= HEALTH_HEALTHY)
		announce(record, record->health == HEALTH_HEALTHY ? "health_status: healthy"
								  : "health_status: unhealthy");
}

static int claim_name(struct record *record, struct fcvm_error *err)
{
	int r = fcvm_stage_publish(&record->dir, FCVM_STORE_VMS, record->name, false, err);

	if (r == -EEXIST) {
		/* The holder may be a transient VM whose runner was killed. */
		fcvm_vmdir_sweep(record->dir.store);
		r = fcvm_stage_publish(&record->dir, FCVM_STORE_VMS, record->name, false, err);
	}
	if (r == -EEXIST)
		return fcvm_fail(err, r,
				 "the name %s is taken; choose another, or run `fcvm rm -f %s`",
				 record->name, record->name);
	return r;
}

int record_publish(struct record *record, enum fcvm_vm_status status, struct fcvm_error *err)
{
	cJSON *json = record->json;
	bool is_new = record->dir.path[0];

	fcvm_vm_record_set_status(json, status);
	if (status == FCVM_VM_STARTING)
		fcvm_json_set_number(json, "start_count",
				     fcvm_json_number(json, "start_count") + 1);
	int r = save(record, err) ?: is_new ? claim_name(record, err) : 0;

	record->has_begun = r == 0 && status == FCVM_VM_STARTING && !record->is_unsaved;
	if (r == 0 && is_new)
		announce(record, "create");
	return r;
}

int record_write_id(const struct record *record, const char *path, struct fcvm_error *err)
{
	if (!path)
		return 0;
	FCVM_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int r = fd < 0 ? fcvm_errno() : fcvm_write_all(fd, record->id, strlen(record->id));

	if (r == -EEXIST)
		return fcvm_fail(err, r, "--cidfile: %s exists; remove it if its VM is gone", path);
	if (r < 0 && fd >= 0)
		unlink(path);
	return r < 0 ? fcvm_fail_code(err, r, "--cidfile: write %s", path) : 0;
}

static int sync_files(void *object, int interrupt_fd, struct fcvm_error *err)
{
	const struct fcvm_stage *dir = object;
	int r = writeback_vm(dir->store, dir->fd, interrupt_fd);

	return r < 0 ? fcvm_fail_code(err, r, "write its files to the disk") : 0;
}

/* If the worker fails, the same is tried again at the VM's end. */
void record_keep(struct record *record)
{
	struct fcvm_error ignored;

	if (record->is_doomed || record->syncer.is_busy)
		return;
	rollback_settle(&record->rollback, true);
	record->is_transient =
		unlinkat(record->dir.fd, FCVM_VM_TRANSIENT, 0) < 0 && errno != ENOENT;
	FCVM_AUTO_CLOSE int reserve = fcvm_create_file(record->dir.fd, FCVM_VM_RESERVE);

	fallocate(reserve, 0, 0, RESERVE_SIZE);
	worker_start(&record->syncer, sync_files, &record->dir, &ignored);
}

void record_doom(struct record *record)
{
	record->is_doomed = true;
	mark_transient(record);
}

int record_note_running(struct record *record, enum health health, int exit_code,
			struct fcvm_error *err)
{
	fcvm_vm_record_set_status(record->json, FCVM_VM_RUNNING);
	fcvm_json_set_text(record->json, "started_at", fcvm_format_now().text);
	set_health(record, health, exit_code);
	/* The workload may have written to its volumes by now. */
	rollback_settle(&record->rollback, true);
	int r = save(record, err);

	announce(record, "start");
	announce_health(record);
	return r;
}

void record_note_health(struct record *record, enum health health, int exit_code)
{
	struct fcvm_error ignored;

	fcvm_deadline_expires(&record->health_deadline_ms);
	if (record->health_deadline_ms != FCVM_NEVER || health == record->health)
		return;
	set_health(record, health, exit_code);
	save(record, &ignored);
	announce_health(record);
	record->health_deadline_ms = fcvm_now_ms() + HEALTH_INTERVAL_MS;
}

int record_note_pooled(struct record *record, struct fcvm_error *err)
{
	fcvm_vm_record_set_status(record->json, FCVM_VM_POOLED);
	return save(record, err);
}

/* It is saved once the VM runs, so that the claim waits for no disk. */
void record_note_claim(struct record *record, const struct fcvm_spec *spec)
{
	if (spec->name)
		snprintf(record->name, sizeof(record->name), "%s", spec->name);
	if (spec->hostname)
		snprintf(record->hostname, sizeof(record->hostname), "%s", spec->hostname);
	fcvm_vm_record_set_name(record->json, record->name);
	fcvm_json_set_text(record->config, "hostname", record->hostname);
	fcvm_json_set_text(record->json, "created_at", fcvm_format_now().text);
	cJSON_DeleteItemFromObjectCaseSensitive(record->json, "is_unclaimed");
	announce(record, "create");
}

void record_note_pause(struct record *record, bool is_paused)
{
	struct fcvm_error ignored;

	fcvm_vm_record_set_status(record->json, is_paused ? FCVM_VM_PAUSED : FCVM_VM_RUNNING);
	save(record, &ignored);
	announce(record, is_paused ? "pause" : "unpause");
}

void record_note_signal(struct record *record, int number, bool is_stop)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", number);
	record->is_stopped |= is_stop;
	if (record->has_begun)
		fcvm_journal_add(record->dir.store, record->json, "kill", "signal", text);
}

int record_follow_rename(struct record *record, struct fcvm_error *err)
{
	if (!fcvm_store_find_name(record->dir.store, FCVM_STORE_VMS, record->dir.fd, record->name,
				  sizeof(record->name)))
		return fcvm_fail(err, -ENOENT, "its directory has left the store");
	fcvm_vm_record_set_name(record->json, record->name);
	return save(record, err);
}

int record_note_destinations(struct record *record, cJSON *list, struct fcvm_error *err)
{
	fcvm_json_set(fcvm_json_get(record->config, "network"), "allow_egress", list);
	return save(record, err);
}

void record_note_warning(struct record *record, const char *warning)
{
	struct fcvm_error ignored;

	fcvm_json_set_text(record->json, "warning", warning);
	save(record, &ignored);
}

void record_note_end(struct record *record, const struct fcvm_exit *exit, const char *reason,
		     const struct fcvm_list *console)
{
	/* A workload can have run and ended before the rest of the start is done. */
	if (!exit->error.message[0])
		rollback_settle(&record->rollback, true);
	if (console->count > 0)
		fcvm_json_set_strings(record->json, "console", console);
	fcvm_vm_record_note_end(record->json, exit->status, reason, exit->error.message);
	fcvm_json_set_text(record->json, "finished_at", fcvm_format_now().text);
}

void record_keep_console(const struct record *record, const struct fcvm_list *lines)
{
	if (record->is_transient || record->is_unsaved)
		return;
	unlinkat(record->dir.fd, FCVM_VM_CONSOLE, 0);
	FCVM_AUTO_CLOSE int fd = fcvm_create_file(record->dir.fd, FCVM_VM_CONSOLE);

	for (size_t i = 0; i < lines->count; i++)
		dprintf(fd, "%s\n", lines->items[i]);
}

static void announce_end(const struct record *record)
{
	if (record->has_begun)
		fcvm_journal_add_end(record->dir.store, record->json);
	if (record->has_begun && record->is_stopped)
		announce(record, "stop");
}

/* If this fails, readers find an unlocked directory and take the VM for lost. */
int record_release(struct record *record, struct fcvm_error *err)
{
	struct fcvm_stage *dir = &record->dir;
	int r = 0;

	if (record->syncer.is_busy)
		worker_join(&record->syncer, err);
	if (dir->fd >= 0 && record->is_transient) {
		disks_drop_scratch(dir->fd);
		announce_end(record);
		fcvm_vmdir_remove(dir->store, record->name, dir->fd, record->json, err);
	} else if (dir->fd >= 0) {
		fcvm_vmdir_tidy(dir->fd);
		r = save(record, err) ?: sync_files(dir, -1, err);
		announce_end(record);
	}
	fcvm_stage_end(dir);
	rollback_settle(&record->rollback, false);
	return r;
}

void record_free(struct record *record)
{
	cJSON_Delete(FCVM_TAKE(record->json));
}
