#include "spec/container.h"

#include <string.h>

#include "spec/seccomp_profile.h"
#include "text/capabilities.h"
#include "text/container.h"

static int apply_one(const char *text, fcvm_container_parser *parse,
		     struct fcvm_container_order *order, struct fcvm_error *err)
{
	return text ? parse(text, order, err) : 0;
}

static int apply_lists(const struct fcvm_container_spec *spec, struct fcvm_container_order *order,
		       struct fcvm_error *err)
{
	const struct {
		const struct fcvm_list *values;
		fcvm_container_parser *parse;
	} lists[] = {
		{ &spec->security_options, fcvm_parse_security_option },
		{ &spec->ulimits, fcvm_parse_ulimit },
		{ &spec->sysctls, fcvm_parse_sysctl },
		{ &spec->groups, fcvm_parse_group },
		{ &spec->devices, fcvm_parse_device },
	};
	int r = 0;

	for (size_t i = 0; i < FCVM_COUNT(lists); i++)
		for (size_t k = 0; k < lists[i].values->count && r == 0; k++)
			r = lists[i].parse(lists[i].values->items[k], order, err);
	return r;
}

/* The last word on seccomp counts. */
static int compile_profile(const struct fcvm_container_spec *spec, uint64_t capabilities,
			   struct fcvm_buffer *filter, struct fcvm_error *err)
{
	const char *profile = NULL;

	for (size_t i = 0; i < spec->security_options.count; i++)
		if (fcvm_after_prefix(spec->security_options.items[i], "seccomp"))
			profile = fcvm_seccomp_profile_in(spec->security_options.items[i]);
	int r = profile ? fcvm_seccomp_profile_compile(profile, capabilities, filter, err) : 0;

	return r < 0 ? fcvm_fail_within(err, r, "--security-opt: the seccomp profile") : 0;
}

int fcvm_container_apply(const struct fcvm_container_spec *spec, struct fcvm_container_order *order,
			 struct fcvm_error *err)
{
	uint64_t capabilities;

	int r = fcvm_capabilities_choose(&spec->added_capabilities, &spec->dropped_capabilities,
					 &capabilities, err);
	if (r == 0)
		r = apply_one(spec->domain, fcvm_parse_domain, order, err)
			    ?: apply_one(spec->ipc_mode, fcvm_parse_ipc_mode, order, err);
	if (r == 0)
		r = apply_lists(spec, order, err);
	if (r < 0)
		return r;
	if (spec->shm_bytes && (order->flags & FCVM_CONTAINER_NO_SHM))
		return fcvm_fail(err, -EINVAL,
				 "with --ipc none there is no /dev/shm; drop --shm-size");
	/* As in Docker, a privileged container has them all in any case. */
	if (!spec->is_privileged)
		order->toggled_capabilities = capabilities ^ FCVM_USUAL_CAPABILITIES;
	order->flags |= spec->is_read_only ? FCVM_CONTAINER_READ_ONLY : 0;
	order->shm_bytes = (uint64_t)spec->shm_bytes;
	order->oom_score_adj = spec->oom_score_adj;
	return compile_profile(spec, spec->is_privileged ? UINT64_MAX : capabilities,
			       &order->filter, err);
}

/* The programs are Podman's. */
bool fcvm_container_runs_systemd(const struct fcvm_container_spec *spec, const char *program)
{
	static const char *const inits[] = { "/sbin/init", "/usr/sbin/init",
					     "/usr/local/sbin/init" };

	if (spec->systemd && strcmp(spec->systemd, "true") != 0)
		return strcmp(spec->systemd, "always") == 0;
	for (size_t i = 0; i < FCVM_COUNT(inits); i++)
		if (strcmp(program, inits[i]) == 0)
			return true;
	return strcmp(basename(program), "systemd") == 0;
}
