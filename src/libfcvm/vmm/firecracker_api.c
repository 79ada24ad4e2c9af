#include "vmm/firecracker_api.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"

/* Returns the whole response's length once it has all arrived, and until then 0. */
static size_t parse_response(struct fcvm_buffer *input, long *ret_status, cJSON **ret_body)
{
	const char *text = fcvm_buffer_text(input);
	const char *gap = text ? strstr(text, "\r\n\r\n") : NULL;

	if (!gap)
		return 0;
	const char *header = strcasestr(text, "\r\nContent-Length:");
	size_t head_length = (size_t)(gap - text) + 4;
	size_t body_length =
		header && header < gap ? strtoul(strchr(header, ':') + 1, NULL, 10) : 0;

	if (input->length - head_length < body_length)
		return 0;
	*ret_status = strtol(text + strcspn(text, " "), NULL, 10);
	*ret_body = cJSON_ParseWithLength(text + head_length, body_length);
	return head_length + body_length;
}

static int exchange(struct fcvm_vmm *vmm, const char *target, const char *body, cJSON **ret_answer,
		    struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer request = { 0 };
	bool is_save = strcmp(target, "PUT /snapshot/create") == 0;
	int64_t deadline_ms =
		fcvm_now_ms() + (is_save ? FCVM_VMM_SAVE_TIMEOUT_MS : vmm->call_limit_ms);
	size_t length = 0;
	long status = 0;

	fcvm_buffer_printf(&request, "%s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", target,
			   strlen(body), body);
	int r = fcvm_vmm_write_api(vmm, &request, err);

	while (r == 0 && (length = parse_response(&vmm->api_input, &status, ret_answer)) == 0)
		r = fcvm_vmm_read_api(vmm, deadline_ms, err);
	if (r < 0)
		return r;
	fcvm_buffer_consume(&vmm->api_input, length);
	if (status / 100 != 2)
		return fcvm_fail(err, -EIO, "Firecracker refused %s: %s", target,
				 fcvm_json_text(*ret_answer, "fault_message"));
	return 0;
}

int fcvm_firecracker_call(struct fcvm_vmm *vmm, struct fcvm_error *err, const char *target,
			  const char *format, ...)
{
	FCVM_AUTO_JSON cJSON *answer = NULL;
	char *text;
	va_list args;

	va_start(args, format);
	FCVM_AUTO_FREE char *body = vasprintf(&text, format, args) < 0 ? NULL : text;
	va_end(args);
	return body ? exchange(vmm, target, body, &answer, err) : fcvm_fail_memory(err);
}

/* In a jail, its working directory is not the VM's. */
static int connect_in_its_directory(const struct fcvm_vmm *vmm, const char *socket_name)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%d/cwd", vmm->process.pid);
	FCVM_AUTO_CLOSE int dirfd = open(path, O_PATH | O_CLOEXEC);
	int fd = fcvm_socket_connect(dirfd, socket_name);

	return fd >= 0 ? fd : fcvm_socket_connect(vmm->dirfd, socket_name);
}

int fcvm_firecracker_connect(struct fcvm_vmm *vmm, const char *socket_name, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *answer = NULL;
	int64_t deadline_ms = fcvm_now_ms() + vmm->call_limit_ms;

	/* It takes no listening descriptor, but it logs a line once it listens. */
	while (vmm->api_fd < 0) {
		if (vmm->process.messages.fd < 0)
			return fcvm_vmm_lost(vmm, err);
		fcvm_wait_fd(vmm->process.messages.fd, POLLIN, deadline_ms);
		fcvm_tail_read(&vmm->process.messages, POLLIN);
		vmm->api_fd = connect_in_its_directory(vmm, socket_name);
		if (vmm->api_fd < 0 && fcvm_now_ms() >= deadline_ms)
			return fcvm_fail(err, -ETIMEDOUT,
					 "Firecracker did not open its API socket");
	}
	return exchange(vmm, "GET /version", "", &answer, err)
		       ?: fcvm_vmm_note_version(vmm, fcvm_json_text(answer, "firecracker_version"),
						err);
}
