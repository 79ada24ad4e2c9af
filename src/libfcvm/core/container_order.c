#include "core/container_order.h"

/* The resource's number, and its two limits. */
#define ULIMIT_SIZE (1 + 8 + 8)

static void put_unless_zero(struct fcvm_buffer *out, uint16_t tag, uint64_t value)
{
	if (value != 0)
		fcvm_put_number(out, tag, value);
}

static bool is_incomplete(const struct fcvm_container_order *order)
{
	return order->groups.failed || order->sysctls.failed || order->cgroup_settings.failed ||
	       order->filter.failed;
}

void fcvm_container_order_encode(const struct fcvm_container_order *order, struct fcvm_buffer *out)
{
	put_unless_zero(out, FCVM_FIELD_CONTAINER_FLAGS, order->flags);
	put_unless_zero(out, FCVM_FIELD_CAPABILITIES, order->toggled_capabilities);
	put_unless_zero(out, FCVM_FIELD_SHM_BYTES, order->shm_bytes);
	put_unless_zero(out, FCVM_FIELD_OOM_SCORE_ADJ, (uint64_t)order->oom_score_adj);
	for (uint8_t resource = 0; resource < FCVM_ULIMIT_COUNT; resource++) {
		uint8_t bytes[ULIMIT_SIZE] = { resource };

		if (!order->ulimits[resource].is_set)
			continue;
		fcvm_store_le(bytes + 1, 8, order->ulimits[resource].soft);
		fcvm_store_le(bytes + 9, 8, order->ulimits[resource].hard);
		fcvm_put_bytes(out, FCVM_FIELD_ULIMIT, bytes, sizeof(bytes));
	}
	fcvm_put_texts(out, FCVM_FIELD_GROUP, &order->groups);
	fcvm_put_texts(out, FCVM_FIELD_SYSCTL, &order->sysctls);
	fcvm_put_texts(out, FCVM_FIELD_CGROUP_SETTING, &order->cgroup_settings);
	if (order->filter.length > 0)
		fcvm_put_bytes(out, FCVM_FIELD_FILTER, order->filter.data, order->filter.length);
	out->failed |= is_incomplete(order);
}

static void take_field(struct fcvm_field field, struct fcvm_container_order *order)
{
	const uint8_t *bytes = field.value.data;
	size_t size = field.value.length;

	if (field.tag == FCVM_FIELD_GROUP)
		fcvm_list_add_bytes(&order->groups, (const char *)bytes, size);
	else if (field.tag == FCVM_FIELD_SYSCTL)
		fcvm_list_add_bytes(&order->sysctls, (const char *)bytes, size);
	else if (field.tag == FCVM_FIELD_CGROUP_SETTING)
		fcvm_list_add_bytes(&order->cgroup_settings, (const char *)bytes, size);
	else if (field.tag == FCVM_FIELD_FILTER)
		fcvm_buffer_append(&order->filter, bytes, size);
	else if (field.tag == FCVM_FIELD_ULIMIT && size == ULIMIT_SIZE &&
		 bytes[0] < FCVM_ULIMIT_COUNT)
		order->ulimits[bytes[0]] = (struct fcvm_ulimit){ true, fcvm_load_le(bytes + 1, 8),
								 fcvm_load_le(bytes + 9, 8) };
}

int fcvm_container_order_decode(struct fcvm_bytes fields, struct fcvm_container_order *order)
{
	order->flags = fcvm_get_number(fields, FCVM_FIELD_CONTAINER_FLAGS, 0);
	order->toggled_capabilities = fcvm_get_number(fields, FCVM_FIELD_CAPABILITIES, 0);
	order->shm_bytes = fcvm_get_number(fields, FCVM_FIELD_SHM_BYTES, 0);
	order->oom_score_adj = (int64_t)fcvm_get_number(fields, FCVM_FIELD_OOM_SCORE_ADJ, 0);
	for (struct fcvm_field field; fcvm_next_field(&fields, &field);)
		take_field(field, order);
	return is_incomplete(order) ? -ENOMEM : 0;
}

void fcvm_container_order_free(struct fcvm_container_order *order)
{
	fcvm_list_free(&order->groups);
	fcvm_list_free(&order->sysctls);
	fcvm_list_free(&order->cgroup_settings);
	fcvm_buffer_free(&order->filter);
	*order = (struct fcvm_container_order){ 0 };
}
