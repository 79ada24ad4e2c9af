#include "vmm/qmp.h"

#include <stdio.h>
#include <string.h>

#include "core/clock.h"

/* Events that piled up may precede an answer that was on time, but no more than a socket holds. */
#define MAX_LATE_EVENTS 10000

static int read_message(struct fcvm_vmm *vmm, int64_t deadline_ms, cJSON **ret_message,
			struct fcvm_error *err)
{
	struct fcvm_buffer *input = &vmm->api_input;
	const uint8_t *end;

	while (input->length == 0 || !(end = memchr(input->data, '\n', input->length))) {
		int r = fcvm_vmm_read_api(vmm, deadline_ms, err);
		if (r < 0)
			return r;
	}
	size_t length = (size_t)(end - input->data) + 1;

	*ret_message = cJSON_ParseWithLength((const char *)input->data, length);
	fcvm_buffer_consume(input, length);
	return *ret_message ? 0 : fcvm_fail(err, -EPROTO, "QEMU sent something that is not JSON");
}

int fcvm_qmp_open(struct fcvm_vmm *vmm, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *greeting = NULL;
	char version[32];

	int r = read_message(vmm, fcvm_now_ms() + vmm->call_limit_ms, &greeting, err);
	if (r < 0)
		return r;
	const cJSON *numbers =
		fcvm_json_get(fcvm_json_get(fcvm_json_get(greeting, "QMP"), "version"), "qemu");

	snprintf(version, sizeof(version), "%hu.%hu.%hu",
		 (unsigned short)fcvm_json_number(numbers, "major"),
		 (unsigned short)fcvm_json_number(numbers, "minor"),
		 (unsigned short)fcvm_json_number(numbers, "micro"));
	return fcvm_vmm_note_version(vmm, version, err)
		       ?: fcvm_qmp_call(vmm, "qmp_capabilities", "", err);
}

int fcvm_qmp_call(struct fcvm_vmm *vmm, const char *command, const char *arguments,
		  struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer request = { 0 };
	int64_t deadline_ms = fcvm_now_ms() + vmm->call_limit_ms;

	/* QEMU reads this a byte at a time, so it is kept short. */
	fcvm_buffer_printf(&request,
			   *arguments ? "{\"execute\":\"%s\",\"arguments\":{%s}}"
				      : "{\"execute\":\"%s\"%s}",
			   command, arguments);
	int r = fcvm_vmm_write_api(vmm, &request, err);

	for (unsigned late_events = 0; r == 0; late_events += fcvm_now_ms() > deadline_ms) {
		FCVM_AUTO_JSON cJSON *message = NULL;

		if (late_events > MAX_LATE_EVENTS)
			return fcvm_vmm_give_up(vmm, err);
		r = read_message(vmm, deadline_ms, &message, err);
		if (fcvm_json_get(message, "return"))
			return 0;
		if (fcvm_json_get(message, "error"))
			return fcvm_fail(err, -EIO, "QEMU refused %s: %s", command,
					 fcvm_json_text(fcvm_json_get(message, "error"), "desc"));
	}
	return r;
}
