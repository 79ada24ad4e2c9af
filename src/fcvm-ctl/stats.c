/* Showing what containers use, as their guests count it. */
#include <poll.h>
#include <stdio.h>
#include <string.h>

#include "cli/output.h"
#include "cli/report.h"
#include "commands.h"
#include "control/control.h"
#include "core/clock.h"
#include "core/protocol.h"
#include "text/format.h"

#define INTERVAL_MS 1000
#define CLEAR_SCREEN "\033[H\033[J"

static bool once, as_json, has_left_one_out;

static int64_t cpu_time_in(const cJSON *previous, const struct fcvm_vmdir *vm,
			   int64_t *ret_sampled_ms)
{
	const cJSON *row;

	cJSON_ArrayForEach(row, previous) {
		if (strcmp(fcvm_json_text(row, "vm_id"), fcvm_json_text(vm->record, "vm_id")) ==
		    0) {
			*ret_sampled_ms = fcvm_json_number(row, "sampled_ms");
			return fcvm_json_number(row, "cpu_time_us");
		}
	}
	return -1;
}

static int sample_one(const char *name, const cJSON *previous, cJSON *rows, struct fcvm_error *err)
{
	FCVM_AUTO_VMDIR struct fcvm_vmdir vm = FCVM_VMDIR_INIT;
	struct fcvm_usage usage = { 0 };
	int64_t then_ms = 0;

	int r = open_vm(name, 0, &vm, err) ?: fcvm_ask_for_usage(&vm, &usage, err);
	if (r < 0)
		return r;
	int64_t now_ms = fcvm_now_ms(), cpu_then_us = cpu_time_in(previous, &vm, &then_ms);
	int64_t per_mille =
		cpu_then_us < 0 ? 0 : (usage.cpu_time_us - cpu_then_us) / MAX(now_ms - then_ms, 1);
	cJSON *row = cJSON_CreateObject();

	fcvm_json_set_text(row, "vm_id", fcvm_json_text(vm.record, "vm_id"));
	fcvm_json_set_text(row, "name", vm.name);
	fcvm_json_set(row, "cpu_percent", cJSON_CreateNumber((double)per_mille / 10));
	fcvm_json_set_number(row, "cpu_time_us", usage.cpu_time_us);
	fcvm_json_set_number(row, "memory_bytes", usage.memory_bytes);
	fcvm_json_set_number(row, "memory_limit_bytes", usage.memory_limit_bytes);
	fcvm_json_set_number(row, "pids", usage.tasks);
	fcvm_json_set_number(row, "sampled_ms", now_ms);
	fcvm_json_append(rows, row);
	return 0;
}

/* One that has ended since it was listed is no loss. The first sample is not printed. */
static void sample_listed(const char *name, const cJSON *previous, cJSON *rows)
{
	struct fcvm_error why;

	int r = sample_one(name, previous, rows, &why);
	if (r == 0 || r == -ENOENT || r == -ESRCH || !previous)
		return;
	cli_report("%s", why.message);
	has_left_one_out = true;
}

/* With no names, takes every VM that is running just now. */
static int sample(char **names, const cJSON *previous, cJSON *rows, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *records = NULL;
	const struct fcvm_store *store;
	const cJSON *record;

	int r = open_store(&store, err);
	if (r == 0 && !*names)
		r = fcvm_vmdir_list(store, &records, err);
	for (; *names && r == 0; names++)
		r = sample_one(*names, previous, rows, err);
	cJSON_ArrayForEach(record, records)
		if (fcvm_vm_record_status(record) == FCVM_VM_RUNNING ||
		    fcvm_vm_record_status(record) == FCVM_VM_PAUSED)
			sample_listed(fcvm_json_text(record, "name"), previous, rows);
	return r;
}

static void add_row(const cJSON *row, struct fcvm_list *cells)
{
	int64_t used = fcvm_json_number(row, "memory_bytes"),
		limit = fcvm_json_number(row, "memory_limit_bytes");

	fcvm_list_add_bytes(cells, fcvm_json_text(row, "vm_id"), FCVM_SHORT_ID_LENGTH);
	fcvm_list_add(cells, fcvm_json_text(row, "name"));
	fcvm_list_printf(cells, "%.1f%%", cJSON_GetNumberValue(fcvm_json_get(row, "cpu_percent")));
	fcvm_list_printf(cells, "%s / %s", fcvm_format_size((uint64_t)used).text,
			 fcvm_format_size((uint64_t)limit).text);
	fcvm_list_printf(cells, "%.1f%%", 100 * (double)used / (double)MAX(limit, 1));
	fcvm_list_printf(cells, "%lld", (long long)fcvm_json_number(row, "pids"));
}

static int print_rows(const cJSON *rows, struct fcvm_error *err)
{
	static const char *const headings[] = { "ID",	 "NAME", "CPU %", "MEM USAGE / LIMIT",
						"MEM %", "PIDS", NULL };

	if (!once && !as_json && isatty(STDOUT_FILENO))
		fputs(CLEAR_SCREEN, stdout);
	int r = as_json ? cli_print_json(rows, err) : cli_print_table(headings, rows, add_row, err);

	return r == 0 && fflush(stdout) != 0 ? fcvm_fail_errno(err, "write to standard output") : r;
}

static int run(char **names, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *previous = cJSON_CreateArray();
	int r = sample(names, NULL, previous, err);

	/* A rate takes two samples. */
	for (bool is_first = true; r == 0 && (is_first || !once); is_first = false) {
		cJSON *rows = cJSON_CreateArray();

		poll(NULL, 0, INTERVAL_MS);
		r = sample(names, previous, rows, err) ?: print_rows(rows, err);
		cJSON_Delete(previous);
		previous = rows;
	}
	return r == 0 && has_left_one_out ? FCVM_EXIT_FAILURE : r;
}

static const struct fcvm_option options[] = {
	{ "no-stream", NULL, "print once, and not every second", fcvm_as_flag, &once },
	{ "json", NULL, "print an array of objects", fcvm_as_flag, &as_json },
	{ 0 },
};

const struct cli_command stats_command = {
	"stats",	"[VM...]", "Show containers' use of CPU and memory.", options, 0,
	CLI_ANY_NUMBER, run,
};
