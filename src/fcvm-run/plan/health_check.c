#include "health_check.h"

#include <string.h>

#include "core/clock.h"
#include "core/frame.h"
#include "text/health_url.h"
#include "text/parse.h"

/* An image could otherwise keep its VM busy with nothing else. */
#define MIN_INTERVAL_MS 50

struct schedule {
	int64_t interval_ms, timeout_ms, retries, start_period_ms, start_interval_ms;
};

/* A command's are Podman's. A server may take as long as it likes to come up. */
static const struct schedule for_command = { 30000, 30000, 3, 0 };
static const struct schedule for_url = { 5000, 5000, 3, FCVM_NEVER / 2 };

/* `test` is as in an image: "NONE", or "CMD" or "CMD-SHELL" and the command; or that alone. */
static void spell_command(const struct fcvm_list *test, struct fcvm_list *argv)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer script = { 0 };
	const char *form = test->count > 0 ? test->items[0] : "";

	if (!*form || strcasecmp(form, "NONE") == 0)
		return;
	if (strcmp(form, "CMD-SHELL") != 0) {
		for (size_t i = strcmp(form, "CMD") == 0; i < test->count; i++)
			fcvm_list_add(argv, test->items[i]);
		return;
	}
	for (size_t i = 1; i < test->count; i++)
		fcvm_buffer_printf(&script, "%s%s", i > 1 ? " " : "", test->items[i]);
	fcvm_list_add(argv, "/bin/sh");
	fcvm_list_add(argv, "-c");
	fcvm_list_add(argv, fcvm_buffer_text(&script) ?: "");
	argv->failed |= script.failed;
}

/* As in Podman, it is a JSON array or else for the shell. */
static void read_users_test(const char *text, struct fcvm_list *test)
{
	FCVM_AUTO_JSON cJSON *holder = cJSON_CreateObject();

	fcvm_json_set(holder, "test", cJSON_ParseWithOpts(text, NULL, true) ?: cJSON_CreateNull());
	fcvm_json_strings(holder, "test", test);
	if (test->count > 0 || !*text || strcasecmp(text, "NONE") == 0)
		return;
	fcvm_list_add(test, "CMD-SHELL");
	fcvm_list_add(test, fcvm_after_prefix(text, "CMD-SHELL ") ?: text);
}

static int64_t milliseconds_in(const cJSON *check, const char *key)
{
	int64_t ns = fcvm_json_number(check, key);

	return ns > 0 ? (ns - 1) / FCVM_NS_PER_MS + 1 : 0;
}

/* The user's word goes before the image's, and that before the default. */
static struct schedule choose_schedule(const struct fcvm_health_spec *spec, const cJSON *images,
				       const struct schedule *usual)
{
	int64_t interval_ms = spec->interval_ms ?: milliseconds_in(images, "Interval");
	int64_t start_interval_ms =
		spec->start_interval_ms ?: milliseconds_in(images, "StartInterval");

	return (struct schedule){
		MAX(interval_ms ?: usual->interval_ms, MIN_INTERVAL_MS),
		spec->timeout_ms ?: milliseconds_in(images, "Timeout") ?: usual->timeout_ms,
		spec->retries ?: MAX(fcvm_json_number(images, "Retries"), 0) ?: usual->retries,
		spec->start_period_ms >= 0
			? spec->start_period_ms
			: milliseconds_in(images, "StartPeriod") ?: usual->start_period_ms,
		start_interval_ms ? MAX(start_interval_ms, MIN_INTERVAL_MS) : 0,
	};
}

static void encode(const struct fcvm_list *argv, const struct schedule *schedule,
		   struct fcvm_buffer *fields)
{
	for (size_t i = 0; i < argv->count; i++)
		fcvm_put_text(fields, FCVM_FIELD_ARGUMENT, argv->items[i]);
	fcvm_put_number(fields, FCVM_FIELD_INTERVAL_MS, (uint64_t)schedule->interval_ms);
	fcvm_put_number(fields, FCVM_FIELD_TIMEOUT_MS, (uint64_t)schedule->timeout_ms);
	fcvm_put_number(fields, FCVM_FIELD_RETRIES, (uint64_t)schedule->retries);
	fcvm_put_number(fields, FCVM_FIELD_START_PERIOD_MS, (uint64_t)schedule->start_period_ms);
	fcvm_put_number(fields, FCVM_FIELD_START_INTERVAL_MS,
			(uint64_t)schedule->start_interval_ms);
}

int health_check_choose(const struct fcvm_health_spec *spec, const cJSON *defaults, cJSON *config,
			struct fcvm_buffer *fields, struct fcvm_error *err)
{
	int choices = !!spec->url + !!spec->command + spec->is_off;
	const cJSON *images = choices ? NULL : fcvm_json_get(defaults, "Healthcheck");
	struct schedule schedule =
		choose_schedule(spec, images, spec->url ? &for_url : &for_command);
	FCVM_AUTO_LIST struct fcvm_list test = { 0 };
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };

	if (choices > 1)
		return fcvm_fail(
			err, -EINVAL,
			"give only one of --health-check, --health-cmd and --no-healthcheck");
	if (spec->command)
		read_users_test(spec->command, &test);
	else
		fcvm_json_strings(images, "Test", &test);
	spell_command(&test, &argv);
	fcvm_json_set_strings(config, "health_command", &argv);
	if (spec->url || argv.count > 0)
		encode(&argv, &schedule, fields);
	if (test.failed || argv.failed || fields->failed)
		return fcvm_fail_memory(err);
	if (fields->length > FCVM_FRAME_MAX_PAYLOAD / 2)
		return fcvm_fail(err, -E2BIG, "a health check's command has at most %zu MiB",
				 FCVM_FRAME_MAX_PAYLOAD / 2 / FCVM_MIB);
	return spec->url ? fcvm_health_url_encode(spec->url, fields, err) : 0;
}

bool health_check_is_recorded(const cJSON *config)
{
	return *fcvm_json_text(config, "health_check") ||
	       cJSON_GetArraySize(fcvm_json_get(config, "health_command")) > 0;
}
