#include "record.h"

#include <stdio.h>
#include <sys/stat.h>

#include "text/format.h"

#define HEALTH_INTERVAL_MS 500

static void set_health(struct record *record, enum health health, int exit_code)
{
	static const char *const names[] = { "unknown", "starting", "healthy", "unhealthy" };

	record->health = health;
	fcvm_json_set_text(record->json, "health_status", names[health]);
	fcvm_json_set(record->json, "health_exit_code",
		      exit_code ? cJSON_CreateNumber(exit_code) : cJSON_CreateNull());
}

static void fill(struct record *record, const cJSON *config)
{
	cJSON *json = record->json = fcvm_record_new(FCVM_VM_FORMAT);

	fcvm_json_set_text(json, "vm_id", record->id);
	fcvm_json_set_text(json, "name", record->name);
	fcvm_json_set_number(json, "pid", getpid());
	fcvm_json_set_text(json, "status", "starting");
	set_health(record, HEALTH_UNKNOWN, 0);
	fcvm_json_set(json, "exit_code", cJSON_CreateNull());
	fcvm_json_set_text(json, "exit_reason", NULL);
	fcvm_json_set_text(json, "error", NULL);
	fcvm_json_set_text(json, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(json, "started_at", NULL);
	fcvm_json_set_text(json, "finished_at", NULL);
	fcvm_json_set(json, "config", cJSON_Duplicate(config, true));
	record->config = fcvm_json_get(json, "config");
	fcvm_json_set_text(record->config, "hostname", record->hostname);
}

int record_create(struct record *record, const struct plan *plan, struct fcvm_error *err)
{
	const struct fcvm_spec *spec = plan->spec;
	char short_id[FCVM_SHORT_ID_LENGTH + 1];

	int r = fcvm_stage_begin(plan->store, &record->dir, err);
	if (r < 0)
		return r;
	record->is_transient = true;
	if (fcvm_random_hex(record->id, FCVM_VM_ID_LENGTH) < 0 ||
	    mknodat(record->dir.fd, FCVM_VM_TRANSIENT, S_IFREG | 0600, 0) < 0)
		return fcvm_fail_errno(err, "make the VM's files in %s", plan->store->path);

	snprintf(short_id, sizeof(short_id), "%s", record->id);
	snprintf(record->name, sizeof(record->name), spec->name ? "%s" : FCVM_VM_NAME_PREFIX "%s",
		 spec->name ?: short_id);
	snprintf(record->hostname, sizeof(record->hostname), "%s", spec->hostname ?: short_id);
	fill(record, plan->config);
	return 0;
}

static int save(const struct record *record, struct fcvm_error *err)
{
	return fcvm_record_save(record->dir.fd, FCVM_VM_RECORD, record->json, false, err);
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

int record_publish(struct record *record, struct fcvm_error *err)
{
	return save(record, err) ?: claim_name(record, err);
}

void record_keep(struct record *record)
{
	record->is_transient = unlinkat(record->dir.fd, FCVM_VM_TRANSIENT, 0) < 0;
}

int record_note_running(struct record *record, enum health health, int exit_code,
			struct fcvm_error *err)
{
	fcvm_json_set_text(record->json, "status", "running");
	fcvm_json_set_text(record->json, "started_at", fcvm_format_now().text);
	set_health(record, health, exit_code);
	return save(record, err);
}

void record_note_health(struct record *record, enum health health, int exit_code)
{
	struct fcvm_error ignored;

	fcvm_deadline_expires(&record->health_deadline_ms);
	if (record->health_deadline_ms != FCVM_NEVER || health == record->health)
		return;
	set_health(record, health, exit_code);
	save(record, &ignored);
	record->health_deadline_ms = fcvm_now_ms() + HEALTH_INTERVAL_MS;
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
	if (console->count > 0)
		fcvm_json_set_strings(record->json, "console", console);
	fcvm_vmdir_note_end(record->json, exit->status, reason, exit->error.message);
	fcvm_json_set_text(record->json, "finished_at", fcvm_format_now().text);
}

void record_release(struct record *record)
{
	struct fcvm_error ignored;

	/* If either fails, readers find an unlocked directory and take the VM for lost. */
	if (record->dir.fd >= 0 && record->is_transient)
		fcvm_store_remove(record->dir.store, FCVM_STORE_VMS, record->name, record->dir.fd,
				  &ignored);
	else if (record->dir.fd >= 0)
		save(record, &ignored);
	fcvm_stage_end(&record->dir);
}

void record_free(struct record *record)
{
	cJSON_Delete(FCVM_TAKE(record->json));
}
