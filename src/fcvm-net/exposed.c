#include "exposed.h"

#include "core/bits.h"
#include "mapping.h"
#include "store/image.h"

static int list_images_ports(const char *name, struct fcvm_list *ports, struct fcvm_error *err)
{
	FCVM_AUTO_STORE struct fcvm_store store = FCVM_STORE_INIT;
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	const cJSON *port;

	int r = fcvm_store_open(&store, err) ?: fcvm_image_open(&store, name, &image, err);

	cJSON_ArrayForEach(port, fcvm_json_get(fcvm_image_defaults(&image), "ExposedPorts"))
		fcvm_list_add(ports, port->string ?: "");
	return r;
}

/* Marks the guest's ports in `seen`, and appends each that is new to any `ports`. */
static void visit(const char *text, uint64_t *seen, struct fcvm_list *ports)
{
	struct mapping mapping;
	struct fcvm_error ignored;

	/* An image may expose anything, such as SCTP. */
	if (mapping_parse(text, &mapping, &ignored) < 0)
		return;
	for (unsigned port = mapping.guest.first; port <= mapping.guest.last; port++) {
		unsigned bit = 2 * port + (mapping.type == SOCK_DGRAM);

		if (ports && !fcvm_bit(seen, bit))
			fcvm_list_printf(ports, "%u/%s", port, protocol_name(mapping.type));
		fcvm_bits_set(seen, bit, 1, true);
	}
}

int exposed_list_unpublished(const struct fcvm_list *exposed, const char *image_or_null,
			     const struct fcvm_list *mappings, struct fcvm_list *ports,
			     struct fcvm_error *err)
{
	FCVM_AUTO_FREE uint64_t *seen = fcvm_bits_new(2 * (UINT16_MAX + 1UL));
	FCVM_AUTO_LIST struct fcvm_list all = { 0 };

	if (!seen)
		return fcvm_fail_memory(err);
	fcvm_list_extend(&all, exposed);
	int r = image_or_null ? list_images_ports(image_or_null, &all, err) : 0;

	for (size_t i = 0; i < mappings->count; i++)
		visit(mappings->items[i], seen, NULL);
	for (size_t i = 0; i < all.count; i++)
		visit(all.items[i], seen, ports);
	return all.failed || ports->failed ? fcvm_fail_memory(err) : r;
}
