#include "core/mount_order.h"

void fcvm_mount_order_encode(const struct fcvm_mount_order *order, struct fcvm_buffer *out)
{
	fcvm_put_number(out, FCVM_FIELD_KIND, order->kind);
	fcvm_put_number(out, FCVM_FIELD_FLAGS, order->flags);
	fcvm_put_text(out, FCVM_FIELD_SOURCE, order->source);
	fcvm_put_text(out, FCVM_FIELD_DIRECTORY, order->target);
	fcvm_put_text(out, FCVM_FIELD_OPTIONS, order->options);
}

void fcvm_mount_order_decode(struct fcvm_bytes fields, struct fcvm_mount_order *order)
{
	order->kind = fcvm_get_number(fields, FCVM_FIELD_KIND, 0);
	order->flags = fcvm_get_number(fields, FCVM_FIELD_FLAGS, 0);
	fcvm_get_text(fields, FCVM_FIELD_SOURCE, order->source, sizeof(order->source));
	fcvm_get_text(fields, FCVM_FIELD_DIRECTORY, order->target, sizeof(order->target));
	fcvm_get_text(fields, FCVM_FIELD_OPTIONS, order->options, sizeof(order->options));
}
