#include "view.h"

#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "core/buffer.h"
#include "ports.h"
#include "store/vmdir.h"
#include "text/format.h"
#include "text/printable.h"

/* Docker's names for members of a record. */
static const char *const aliases[][2] = {
	{ "ID", "vm_id" },
	{ "Id", "vm_id" },
	{ "Name", "name" },
	{ "Names", "name" },
	{ "Image", "config.image" },
	{ "Command", "config.command" },
	{ "Labels", "config.labels" },
	{ "Created", "created_at" },
	{ "CreatedAt", "created_at" },
	{ "Networks", "config.network_mode" },
	{ "RestartCount", "restart_count" },
	{ "State", "status" },
	{ "State.Status", "status" },
	{ "State.Pid", "pid" },
	{ "State.ExitCode", "exit_code" },
	{ "State.Error", "error" },
	{ "State.StartedAt", "started_at" },
	{ "State.FinishedAt", "finished_at" },
	{ "State.Health.Status", "health_status" },
	{ "Config.Image", "config.image" },
	{ "Config.Hostname", "config.hostname" },
	{ "Config.Labels", "config.labels" },
	{ "Config.User", "config.user" },
	{ "Config.WorkingDir", "config.workdir" },
};

static bool member_is(const cJSON *record, const char *key, const char *value)
{
	return strcmp(fcvm_json_text(record, key), value) == 0;
}

const char *view_status(const cJSON *record, char text[64])
{
	bool is_plain = member_is(record, "exit_reason", "exit");
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	if (status != FCVM_VM_EXITED && status != FCVM_VM_RESTARTING)
		return fcvm_json_text(record, "status");
	snprintf(text, 64, "%s (%d%s%s)", fcvm_json_text(record, "status"),
		 (int)fcvm_json_number(record, "exit_code"), is_plain ? "" : ", ",
		 is_plain ? "" : fcvm_json_text(record, "exit_reason"));
	return text;
}

static const cJSON *follow(const cJSON *json, const char *path)
{
	FCVM_AUTO_FREE char *keys = strdup(path);

	for (char *rest = keys; rest;)
		json = fcvm_json_get(json, strsep(&rest, "."));
	return keys ? json : NULL;
}

static void append_value(struct fcvm_buffer *line, const cJSON *value, const char *for_null)
{
	FCVM_AUTO_FREE char *json = cJSON_IsString(value) ? NULL : cJSON_PrintUnformatted(value);

	if (!value || cJSON_IsNull(value))
		fcvm_buffer_append_text(line, for_null);
	else
		fcvm_buffer_append_text(line, json ?: cJSON_GetStringValue(value) ?: "");
}

/* Docker's fields that no one member holds. NULL for any other. */
static const char *derived_field(const char *name, const cJSON *record, bool for_listing,
				 char text[64])
{
	enum fcvm_vm_status status = fcvm_vm_record_status(record);

	if (strcmp(name, "State.Running") == 0)
		return status == FCVM_VM_RUNNING || status == FCVM_VM_PAUSED ? "true" : "false";
	if (strcmp(name, "State.Paused") == 0)
		return status == FCVM_VM_PAUSED ? "true" : "false";
	if (strcmp(name, "State.Restarting") == 0)
		return status == FCVM_VM_RESTARTING ? "true" : "false";
	if (strcmp(name, "State.OOMKilled") == 0)
		return member_is(record, "exit_reason", "oom") ? "true" : "false";
	if (strcmp(name, "Status") == 0)
		return view_status(record, text);
	if (strcmp(name, "RunningFor") == 0)
		snprintf(text, 64, "%s",
			 fcvm_format_age(fcvm_json_text(record, "created_at")).text);
	else if (strcmp(name, "ID") == 0 && for_listing)
		snprintf(text, 64, "%.*s", FCVM_SHORT_ID_LENGTH, fcvm_json_text(record, "vm_id"));
	else
		return NULL;
	return text;
}

static int append_field(struct fcvm_buffer *line, const char *name, const cJSON *record,
			bool for_listing, struct fcvm_error *err)
{
	bool is_number = strcmp(name, "State.Pid") == 0 || strcmp(name, "State.ExitCode") == 0;
	char text[64];
	const char *derived = derived_field(name, record, for_listing, text);
	const char *path = *name >= 'a' ? name : NULL;

	if (strcmp(name, "Ports") == 0) {
		ports_summarize(record, line);
		return 0;
	}
	for (size_t i = 0; i < FCVM_COUNT(aliases); i++)
		if (strcmp(name, aliases[i][0]) == 0)
			path = aliases[i][1];
	if (!derived && !path)
		return fcvm_fail(err, -EINVAL, "there is no field .%s; fcvm-ls(1) lists them",
				 name);
	if (derived)
		fcvm_buffer_append_text(line, derived);
	else
		append_value(line, follow(record, path), is_number ? "0" : "");
	return 0;
}

/* Takes "{{ .Name }}" off `*format`. */
static bool take_field(const char **format, char name[128])
{
	int length = 0;

	/* NOLINTNEXTLINE(cert-err34-c): no number is converted */
	sscanf(*format, "{{ .%127[A-Za-z0-9_.] }}%n", name, &length);
	*format += length;
	return length > 0;
}

static int expand(const char *format, const cJSON *record, bool for_listing,
		  struct fcvm_buffer *line, struct fcvm_error *err)
{
	bool is_table = fcvm_after_prefix(format, "table");
	int r = 0;

	while (*format && r == 0) {
		size_t start = line->length;
		char name[128];

		if (is_table || fcvm_after_prefix(format, "{{")) {
			if (is_table || !take_field(&format, name))
				return fcvm_fail(err, -EINVAL,
						 "give json, or text with plain {{.Field}}s; for "
						 "more, use --json and jq");
			r = append_field(line, name, record, for_listing, err);
			if (fcvm_buffer_text(line))
				fcvm_make_printable(fcvm_buffer_text(line) + start);
		} else if (fcvm_after_prefix(format, "\\t") || fcvm_after_prefix(format, "\\n")) {
			fcvm_buffer_append_text(line, format[1] == 't' ? "\t" : "\n");
			format += 2;
		} else {
			fcvm_buffer_append(line, format++, 1);
		}
	}
	return r;
}

int view_print(const char *format, const cJSON *record, bool for_listing, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	bool is_json = strcmp(format, "json") == 0 || strcmp(format, "{{json .}}") == 0;
	int r = 0;

	if (is_json)
		append_value(&line, record, "");
	else
		r = expand(format, record, for_listing, &line, err);
	if (r < 0 || !record)
		return r;
	if (!fcvm_buffer_text(&line))
		return fcvm_fail_memory(err);
	if (is_json)
		fcvm_make_printable(fcvm_buffer_text(&line));
	puts(fcvm_buffer_text(&line));
	return 0;
}
