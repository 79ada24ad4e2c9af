#include "core/pod.h"

#include "core/protocol.h"

void fcvm_pod_mount_encode(const struct fcvm_pod_mount *mount, struct fcvm_buffer *out)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };

	fcvm_put_number(&fields, FCVM_FIELD_KIND, mount->kind);
	fcvm_put_number(&fields, FCVM_FIELD_FLAGS, mount->flags);
	fcvm_put_number(&fields, FCVM_FIELD_PROPAGATION, mount->propagation);
	fcvm_put_number(&fields, FCVM_FIELD_SHARE, mount->share);
	fcvm_put_text(&fields, FCVM_FIELD_TYPE, mount->type);
	fcvm_put_text(&fields, FCVM_FIELD_SOURCE, mount->source);
	fcvm_put_text(&fields, FCVM_FIELD_DIRECTORY, mount->target);
	fcvm_put_text(&fields, FCVM_FIELD_OPTIONS, mount->data);
	fcvm_put_bytes(out, FCVM_FIELD_MOUNT, fields.data, fields.length);
	out->failed |= fields.failed;
}

bool fcvm_pod_next_mount(struct fcvm_bytes *fields, struct fcvm_pod_mount *mount)
{
	struct fcvm_bytes own;

	if (!fcvm_next_tagged(fields, FCVM_FIELD_MOUNT, &own))
		return false;
	mount->kind = fcvm_get_number(own, FCVM_FIELD_KIND, 0);
	mount->flags = fcvm_get_number(own, FCVM_FIELD_FLAGS, 0);
	mount->propagation = fcvm_get_number(own, FCVM_FIELD_PROPAGATION, 0);
	mount->share = (uint32_t)fcvm_get_number(own, FCVM_FIELD_SHARE, 0);
	fcvm_get_text(own, FCVM_FIELD_TYPE, mount->type, sizeof(mount->type));
	fcvm_get_text(own, FCVM_FIELD_SOURCE, mount->source, sizeof(mount->source));
	fcvm_get_text(own, FCVM_FIELD_DIRECTORY, mount->target, sizeof(mount->target));
	fcvm_get_text(own, FCVM_FIELD_OPTIONS, mount->data, sizeof(mount->data));
	return true;
}
