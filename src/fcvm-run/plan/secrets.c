#include "secrets.h"

#include <string.h>

#include "core/variables.h"
#include "text/parse.h"
#include "text/secret.h"

bool secrets_exist(const cJSON *network)
{
	return cJSON_GetArraySize(fcvm_json_get(network, "secrets")) > 0;
}

static int list_placeholders(const cJSON *network, const struct fcvm_list *given,
			     struct fcvm_list *assignments, struct fcvm_error *err)
{
	const cJSON *spec;

	cJSON_ArrayForEach(spec, fcvm_json_get(network, "secrets")) {
		FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };

		int r = fcvm_secret_parse(cJSON_GetStringValue(spec) ?: "", &secret, err);
		if (r < 0)
			return r;
		if (strcmp(fcvm_env_get(given, secret.name) ?: secret.placeholder,
			   secret.placeholder) != 0)
			return fcvm_fail(
				err, -EINVAL,
				"%s is a secret, whose value stays outside the guest; drop it "
				"from -e and --env-file",
				secret.name);
		fcvm_list_printf(assignments, "%s=%s", secret.name, secret.placeholder);
	}
	return assignments->failed ? fcvm_fail_memory(err) : 0;
}

int secrets_check_variables(const cJSON *network, const struct fcvm_list *given,
			    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list ignored = { 0 };

	return list_placeholders(network, given, &ignored, err);
}

static const char *certificate_of(const cJSON *network)
{
	return fcvm_json_text(fcvm_json_get(network, "authority"), "certificate");
}

int secrets_give(const cJSON *network, struct fcvm_process *process, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };

	int r = list_placeholders(network, &(struct fcvm_list){ 0 }, &assignments, err);
	if (r < 0 || assignments.count == 0)
		return r;
	fcvm_env_merge(&process->env, &assignments);
	process->authority = strdup(certificate_of(network));
	return process->authority ? 0 : fcvm_fail_memory(err);
}

/* A clone may have other secrets than its workload was started with. */
int secrets_give_to_exec(const cJSON *network, struct fcvm_bytes start, struct fcvm_buffer *out,
			 struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list assignments = { 0 };
	FCVM_AUTO_LIST struct fcvm_list given = { 0 };

	fcvm_get_texts(start, FCVM_FIELD_VARIABLE, &given);
	int r = list_placeholders(network, &given, &assignments, err);
	if (r < 0)
		return r;
	fcvm_buffer_append(out, start.data, start.length);
	fcvm_put_texts(out, FCVM_FIELD_VARIABLE, &assignments);
	fcvm_put_text(out, FCVM_FIELD_AUTHORITY, certificate_of(network));
	if (out->length > FCVM_FRAME_MAX_PAYLOAD)
		return fcvm_fail(err, -E2BIG, "the command and its environment are too long");
	return out->failed || given.failed ? fcvm_fail_memory(err) : 0;
}

void secrets_list_hosts(const cJSON *network, struct fcvm_buffer *out)
{
	struct fcvm_error ignored;
	const cJSON *spec;

	cJSON_ArrayForEach(spec, fcvm_json_get(network, "secrets")) {
		FCVM_AUTO_SECRET struct fcvm_secret secret = { 0 };

		fcvm_secret_parse(cJSON_GetStringValue(spec) ?: "", &secret, &ignored);
		for (size_t i = 0; i < secret.hosts.count; i++)
			fcvm_buffer_printf(out, ",%s",
					   fcvm_after_prefix(secret.hosts.items[i].name, "*")
						   ?: secret.hosts.items[i].name);
	}
}
