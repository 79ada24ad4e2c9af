#include "handshake.h"

#include <poll.h>
#include <string.h>

#include "control/socket.h"
#include "core/clock.h"
#include "core/io.h"
#include "text/json.h"

#define HUGE_PAGE_SIZE ((int64_t)2 << 20)
#define MAX_HANDSHAKE_SIZE (64 * FCVM_KIB)
#define HANDSHAKE_LIMIT_MS 30000

static int parse_region(const cJSON *json, uint64_t page_count, struct region *ret_region,
			struct fcvm_error *err)
{
	const int64_t page = FCVM_PAGE_SIZE;
	int64_t address = fcvm_json_number(json, "base_host_virt_addr");
	int64_t size = fcvm_json_number(json, "size"), offset = fcvm_json_number(json, "offset");
	int64_t unit = fcvm_json_number(json, "page_size");

	if ((unit != page && unit != HUGE_PAGE_SIZE) || address <= 0 || size <= 0 || offset < 0 ||
	    (address | size | offset) % unit != 0)
		return fcvm_fail(err, -EPROTO, "a region is not whole pages of 4 KiB or 2 MiB");
	*ret_region = (struct region){ (uint64_t)address, (uint64_t)(offset / page),
				       (uint64_t)(size / page), (size_t)(unit / page) };
	if (region_end(ret_region) > page_count)
		return fcvm_fail(err, -ERANGE,
				 "it has more memory than the %llu MiB that are served",
				 (unsigned long long)(page_count * FCVM_PAGE_SIZE / FCVM_MIB));
	return 0;
}

static bool overlaps_another(const struct layout *layout, const struct region *region)
{
	for (const struct region *other = layout->regions; other < region; other++)
		if (other->first_page < region_end(region) &&
		    region->first_page < region_end(other))
			return true;
	return false;
}

int handshake_parse(const char *text, size_t length, uint64_t page_count, struct layout *ret_layout,
		    struct fcvm_error *err)
{
	if (length == 0 || (text[0] == '[' && !memchr(text, ']', length)))
		return -EAGAIN;
	FCVM_AUTO_JSON cJSON *regions = cJSON_ParseWithLength(text, length);
	const cJSON *json;

	if (!cJSON_IsArray(regions) || !regions->child || cJSON_GetArraySize(regions) > MAX_REGIONS)
		return fcvm_fail(err, -EPROTO, "it did not send an array of 1 to %d regions",
				 MAX_REGIONS);
	ret_layout->count = 0;
	cJSON_ArrayForEach(json, regions) {
		struct region *region = &ret_layout->regions[ret_layout->count++];

		int r = parse_region(json, page_count, region, err);
		if (r != 0)
			return r;
		if (overlaps_another(ret_layout, region))
			return fcvm_fail(err, -EPROTO, "two of its regions overlap");
	}
	return 0;
}

int handshake_receive(int socket, uint64_t page_count, struct layout *ret_layout, int *ret_uffd,
		      struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_passed_fds_close) struct fcvm_passed_fds passed = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };
	int64_t deadline_ms = fcvm_now_ms() + HANDSHAKE_LIMIT_MS;
	int r = -EAGAIN;

	while (r == -EAGAIN) {
		if (text.length > MAX_HANDSHAKE_SIZE ||
		    fcvm_wait_fd(socket, POLLIN, deadline_ms) < 0 ||
		    fcvm_socket_receive(socket, &text, &passed) <= 0)
			r = fcvm_fail(err, -EPROTO, "it did not finish its handshake");
		else
			r = handshake_parse((const char *)text.data, text.length, page_count,
					    ret_layout, err);
	}
	if (passed.count > 0)
		*ret_uffd = fcvm_take_fd(&passed.fds[0]);
	else if (r == 0)
		return fcvm_fail(err, -EPROTO, "it sent no userfaultfd");
	return r;
}

const struct region *region_at_address(const struct layout *layout, uint64_t address)
{
	for (size_t i = 0; i < layout->count; i++)
		if ((address - layout->regions[i].address) / FCVM_PAGE_SIZE <
		    layout->regions[i].page_count)
			return &layout->regions[i];
	return NULL;
}

const struct region *region_at_page(const struct layout *layout, uint64_t page)
{
	for (size_t i = 0; i < layout->count; i++)
		if (page - layout->regions[i].first_page < layout->regions[i].page_count)
			return &layout->regions[i];
	return NULL;
}
