#include "home.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "control/socket.h"
#include "options.h"
#include "text/format.h"

static cJSON *first_record(const struct home *home, const struct plan *plan)
{
	cJSON *record = fcvm_record_new(FCVM_VM_FORMAT);
	cJSON *config = cJSON_Duplicate(plan->config, true);
	char short_id[FCVM_SHORT_ID_LENGTH + 1] = "";

	memcpy(short_id, home->id, FCVM_SHORT_ID_LENGTH);
	fcvm_json_set_text(config, "hostname", options.hostname ?: short_id);

	fcvm_json_set_text(record, "vm_id", home->id);
	fcvm_json_set_text(record, "name", home->name);
	fcvm_json_set_number(record, "pid", getpid());
	fcvm_json_set_text(record, "status", "starting");
	fcvm_json_set_text(record, "health_status", "unknown");
	fcvm_json_set(record, "exit_code", cJSON_CreateNull());
	fcvm_json_set_text(record, "exit_reason", NULL);
	fcvm_json_set_text(record, "error", NULL);
	fcvm_json_set_text(record, "created_at", fcvm_format_now().text);
	fcvm_json_set_text(record, "started_at", NULL);
	fcvm_json_set_text(record, "finished_at", NULL);
	fcvm_json_set(record, "config", config);
	return record;
}

static int claim_name(struct home *home, struct fcvm_error *err)
{
	int r = fcvm_stage_publish(&home->dir, FCVM_STORE_VMS, home->name, false, err);

	if (r == -EEXIST) {
		/* The holder may be a transient VM whose runner was killed. */
		fcvm_vmdir_sweep(home->dir.store);
		r = fcvm_stage_publish(&home->dir, FCVM_STORE_VMS, home->name, false, err);
	}
	if (r == -EEXIST)
		return fcvm_fail(err, r,
				 "the name %s is taken; choose another, or run `fcvm rm -f %s`",
				 home->name, home->name);
	return r;
}

int home_create(const struct fcvm_store *store, const struct plan *plan, struct home *home,
		struct fcvm_error *err)
{
	int r = fcvm_stage_begin(store, &home->dir, err);
	if (r < 0)
		return r;
	home->is_transient = true;
	if (fcvm_random_hex(home->id, FCVM_VM_ID_LENGTH) < 0 ||
	    mknodat(home->dir.fd, FCVM_VM_TRANSIENT, S_IFREG | 0600, 0) < 0 ||
	    (home->listener = fcvm_socket_listen(home->dir.fd, FCVM_VM_CONTROL_SOCKET)) < 0)
		return fcvm_fail_errno(err, "make the VM's files in %s", store->path);

	if (options.name)
		snprintf(home->name, sizeof(home->name), "%s", options.name);
	else
		snprintf(home->name, sizeof(home->name), FCVM_VM_NAME_PREFIX "%.*s",
			 FCVM_SHORT_ID_LENGTH, home->id);
	home->record = first_record(home, plan);
	return home_save(home, err) ?: claim_name(home, err);
}

void home_keep(struct home *home)
{
	home->is_transient = unlinkat(home->dir.fd, FCVM_VM_TRANSIENT, 0) < 0;
}

cJSON *home_config(const struct home *home)
{
	return fcvm_json_get(home->record, "config");
}

int home_save(const struct home *home, struct fcvm_error *err)
{
	return fcvm_record_save(home->dir.fd, FCVM_VM_RECORD, home->record, false, err);
}

void home_note_end(struct home *home, const struct fcvm_exit *exit, const char *reason)
{
	fcvm_vmdir_note_end(home->record, exit->status, reason, exit->error.message);
	fcvm_json_set_text(home->record, "finished_at", fcvm_format_now().text);
}

void home_close(struct home *home)
{
	struct fcvm_error ignored;

	unlinkat(home->dir.fd, FCVM_VM_CONTROL_SOCKET, 0);
	/* If either fails, readers find an unlocked directory and draw their own conclusion. */
	if (home->dir.fd >= 0 && home->is_transient)
		fcvm_store_remove(home->dir.store, FCVM_STORE_VMS, home->name, home->dir.fd,
				  &ignored);
	else if (home->dir.fd >= 0)
		home_save(home, &ignored);
	fcvm_close(&home->listener);
	fcvm_stage_end(&home->dir);
}
