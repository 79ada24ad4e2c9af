#include "cli/format.h"

#include <stdio.h>
#include <string.h>

#include "cli/template_value.h"
#include "text/parse.h"

#define GAP 3
#define MAX_COLUMNS 64

/* NULL unless `format` asks for a table. */
static const char *table_template(const char *format)
{
	const char *rest = fcvm_after_prefix(format, "table");

	return rest ? rest + strspn(rest, " ") : NULL;
}

int cli_as_format(const struct fcvm_option *option, const char *value, struct fcvm_error *err)
{
	AUTO_TEMPLATE struct template *template = NULL;

	*(const char **)option->target = strcmp(value, "table") == 0 || !*value ? NULL : value;
	return template_parse(value, &template, err);
}

static size_t count_characters(const char *text, size_t length)
{
	size_t count = 0;

	for (size_t i = 0; i < length; i++)
		count += (text[i] & 0xc0) != 0x80;
	return count;
}

/* Tabs end cells. The first pass measures them, and the second prints. */
static void print_aligned(const char *text)
{
	size_t widths[MAX_COLUMNS] = { 0 };

	for (int pass = 0; pass < 2; pass++) {
		size_t column = 0;

		for (const char *cell = text; *cell;) {
			size_t length = strcspn(cell, "\t\n"),
			       width = count_characters(cell, length);
			bool is_last = cell[length] != '\t';

			if (pass == 0 && !is_last)
				widths[column] = MAX(widths[column], width);
			if (pass == 1)
				printf("%.*s%*s", (int)length, cell,
				       is_last ? 0 : (int)(widths[column] + GAP - width),
				       is_last ? "\n" : "");
			column = is_last ? 0 : MIN(column + 1, MAX_COLUMNS - 1);
			cell += length + (cell[length] != '\0');
		}
	}
}

static int expand(const struct template *template, const cJSON *record, cli_viewer *viewer,
		  struct fcvm_buffer *out, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *view = template_as_struct(cJSON_Duplicate(record, true));
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	if (!view)
		return fcvm_fail_memory(err);
	if (viewer)
		viewer(record, view);
	int r = template_expand(template, view, &line, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "--format");
	fcvm_buffer_printf(out, "%s\n", fcvm_buffer_text(&line) ?: "");
	return 0;
}

/* A misspelt field is reported even when there is nothing to list. */
static int check_fields(const struct template *template, cli_viewer *viewer, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *empty = cJSON_CreateObject();
	FCVM_AUTO_BUFFER struct fcvm_buffer ignored = { 0 };

	return expand(template, empty, viewer, &ignored, err) == -ENOENT ? -EINVAL : 0;
}

static int print_records(const char *format, const cJSON *first, bool is_alone, cli_viewer *viewer,
			 struct fcvm_error *err)
{
	const char *columns = table_template(format);
	bool is_json = strcmp(format, "json") == 0;
	AUTO_TEMPLATE struct template *template = NULL;
	FCVM_AUTO_BUFFER struct fcvm_buffer out = { 0 };

	int r = template_parse(is_json ? "{{json .}}" : columns ?: format, &template, err);
	if (r == 0 && !first)
		r = check_fields(template, viewer, err);
	if (r == 0 && columns) {
		template_write_headings(template, &out);
		fcvm_buffer_append_text(&out, "\n");
	}
	for (const cJSON *record = first; record && r == 0; record = is_alone ? NULL : record->next)
		r = expand(template, record, is_json ? NULL : viewer, &out, err);
	if (r < 0)
		return r;
	if (!fcvm_buffer_text(&out))
		return fcvm_fail_memory(err);
	if (columns)
		print_aligned(fcvm_buffer_text(&out));
	else
		fputs(fcvm_buffer_text(&out), stdout);
	return 0;
}

int cli_print_formatted(const char *format, const cJSON *records, cli_viewer *viewer,
			struct fcvm_error *err)
{
	return print_records(format, records ? records->child : NULL, false, viewer, err);
}

int cli_print_one_formatted(const char *format, const cJSON *record, cli_viewer *viewer,
			    struct fcvm_error *err)
{
	return print_records(format, record, true, viewer, err);
}

void cli_view_copy(cJSON *view, const char *key, const cJSON *value)
{
	fcvm_json_set(view, key, cJSON_Duplicate(value, true) ?: cJSON_CreateNull());
}

cJSON *cli_view_add_struct(cJSON *view, const char *key)
{
	return template_as_struct(cJSON_AddObjectToObject(view, key));
}

static cJSON *copy_map(const cJSON *map)
{
	return cJSON_IsObject(map) ? cJSON_Duplicate(map, true) : cJSON_CreateObject();
}

void cli_view_set_labels(cJSON *view, const cJSON *labels)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	cJSON *copy = copy_map(labels);
	const cJSON *label;

	cJSON_ArrayForEach(label, copy)
		fcvm_buffer_printf(&text, "%s=%s%s", label->string, value_text(label) ?: "",
				   label->next ? "," : "");
	fcvm_json_set(view, "Labels", template_with_text(copy, fcvm_buffer_text(&text)));
}

void cli_view_set_defaults(cJSON *config, const cJSON *defaults)
{
	static const char *const lists[] = { "Entrypoint", "Cmd", "Env" };
	static const char *const texts[] = { "User", "WorkingDir", "StopSignal" };
	static const char *const maps[] = { "Labels", "ExposedPorts", "Volumes" };

	for (size_t i = 0; i < FCVM_COUNT(lists); i++)
		fcvm_json_set(config, lists[i],
			      template_strings(fcvm_json_get(defaults, lists[i])));
	for (size_t i = 0; i < FCVM_COUNT(texts); i++)
		fcvm_json_set_text(config, texts[i], fcvm_json_text(defaults, texts[i]));
	for (size_t i = 0; i < FCVM_COUNT(maps); i++)
		fcvm_json_set(config, maps[i], copy_map(fcvm_json_get(defaults, maps[i])));
	cli_view_copy(config, "Healthcheck", fcvm_json_get(defaults, "Healthcheck"));
}
