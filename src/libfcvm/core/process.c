#include "core/process.h"

#include <string.h>

int fcvm_process_encode(const struct fcvm_process *process, struct fcvm_buffer *out,
			struct fcvm_error *err)
{
	fcvm_put_texts(out, FCVM_FIELD_ARGUMENT, &process->argv);
	fcvm_put_texts(out, FCVM_FIELD_VARIABLE, &process->env);
	fcvm_put_text(out, FCVM_FIELD_USER, process->user);
	fcvm_put_text(out, FCVM_FIELD_DIRECTORY, process->directory);
	fcvm_put_text(out, FCVM_FIELD_AUTHORITY, process->authority);
	fcvm_put_number(out, FCVM_FIELD_FLAGS, process->flags);
	fcvm_put_number(out, FCVM_FIELD_ROWS, process->rows);
	fcvm_put_number(out, FCVM_FIELD_COLUMNS, process->columns);
	if (process->timeout_ms)
		fcvm_put_number(out, FCVM_FIELD_TIMEOUT_MS, (uint64_t)process->timeout_ms);
	fcvm_container_order_encode(&process->container, out);

	if (out->failed)
		return fcvm_fail_memory(err);
	if (out->length > FCVM_FRAME_MAX_PAYLOAD)
		return fcvm_fail(err, -E2BIG, "the command and its environment exceed %zu MiB",
				 FCVM_FRAME_MAX_PAYLOAD / FCVM_MIB);
	return 0;
}

static int copy_text(struct fcvm_bytes fields, uint16_t tag, char **ret_text)
{
	struct fcvm_bytes value = fcvm_get_bytes(fields, tag);

	if (value.length == 0)
		return 0;
	*ret_text = strndup((const char *)value.data, value.length);
	return *ret_text ? 0 : -ENOMEM;
}

int fcvm_process_decode(struct fcvm_bytes fields, struct fcvm_process *process)
{
	struct fcvm_bytes rest = fields;

	for (struct fcvm_field field; fcvm_next_field(&rest, &field);) {
		const char *text = (const char *)field.value.data;

		if (field.tag == FCVM_FIELD_ARGUMENT)
			fcvm_list_add_bytes(&process->argv, text, field.value.length);
		else if (field.tag == FCVM_FIELD_VARIABLE)
			fcvm_list_add_bytes(&process->env, text, field.value.length);
	}
	process->flags = fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0);
	process->rows = (uint16_t)fcvm_get_number(fields, FCVM_FIELD_ROWS, 0);
	process->columns = (uint16_t)fcvm_get_number(fields, FCVM_FIELD_COLUMNS, 0);
	process->timeout_ms = (int64_t)fcvm_get_number(fields, FCVM_FIELD_TIMEOUT_MS, 0);

	if (process->argv.failed || process->env.failed ||
	    fcvm_container_order_decode(fields, &process->container) < 0 ||
	    copy_text(fields, FCVM_FIELD_USER, &process->user) < 0 ||
	    copy_text(fields, FCVM_FIELD_AUTHORITY, &process->authority) < 0 ||
	    copy_text(fields, FCVM_FIELD_DIRECTORY, &process->directory) < 0)
		return -ENOMEM;
	return rest.length > 0 || process->argv.count == 0 ? -EPROTO : 0;
}

void fcvm_process_free(struct fcvm_process *process)
{
	fcvm_list_free(&process->argv);
	fcvm_list_free(&process->env);
	free(process->user);
	free(process->directory);
	free(process->authority);
	fcvm_container_order_free(&process->container);
	*process = (struct fcvm_process){ 0 };
}

int fcvm_status_of(int wait_status)
{
	return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status)
				      : FCVM_EXIT_SIGNALLED + WTERMSIG(wait_status);
}

void fcvm_exit_encode(const struct fcvm_exit *exit, struct fcvm_buffer *out)
{
	fcvm_put_number(out, FCVM_FIELD_STATUS, (uint64_t)exit->status);
	fcvm_put_number(out, FCVM_FIELD_OUT_OF_MEMORY, exit->out_of_memory);
	fcvm_put_text(out, FCVM_FIELD_MESSAGE, exit->error.message);
}

void fcvm_exit_decode(struct fcvm_bytes fields, struct fcvm_exit *ret_exit)
{
	uint64_t status = fcvm_get_number(fields, FCVM_FIELD_STATUS, FCVM_EXIT_FAILURE);

	ret_exit->status = status <= 255 ? (int)status : FCVM_EXIT_FAILURE;
	ret_exit->out_of_memory = fcvm_get_number(fields, FCVM_FIELD_OUT_OF_MEMORY, 0) != 0;
	fcvm_get_text(fields, FCVM_FIELD_MESSAGE, ret_exit->error.message,
		      sizeof(ret_exit->error.message));
}

static int replace_text(char **text, const char *value, struct fcvm_error *err)
{
	if (!value || !*value)
		return 0;
	free(*text);
	*text = strdup(value);
	return *text ? 0 : fcvm_fail_memory(err);
}

int fcvm_process_set_user(struct fcvm_process *process, const char *user, struct fcvm_error *err)
{
	return replace_text(&process->user, user, err);
}

int fcvm_process_set_directory(struct fcvm_process *process, const char *path,
			       struct fcvm_error *err)
{
	if (path && *path && *path != '/')
		return fcvm_fail(err, -EINVAL, "--workdir: \"%s\" is not an absolute path", path);
	return replace_text(&process->directory, path, err);
}
