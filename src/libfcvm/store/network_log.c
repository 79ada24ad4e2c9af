#include "store/network_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/error.h"
#include "core/io.h"
#include "text/printable.h"

int fcvm_network_log_write(int fd, const struct fcvm_network_event *event)
{
	char slot[FCVM_NETWORK_LOG_SLOT_SIZE] = "";

	snprintf(slot, sizeof(slot), "%" PRIu64 " %" PRId64 " %s\n", event->number, event->time_ns,
		 event->text);
	return fcvm_pwrite_all(fd, slot, sizeof(slot),
			       (event->number - 1) % FCVM_NETWORK_LOG_SLOTS * sizeof(slot));
}

static bool parse_slot(char *slot, struct fcvm_network_event *ret)
{
	char *rest;

	slot[FCVM_NETWORK_LOG_SLOT_SIZE - 1] = '\0';
	ret->number = strtoull(slot, &rest, 10);
	ret->time_ns = strtoll(rest, &rest, 10);
	if (*rest++ != ' ' || !strchr(rest, '\n'))
		return false;
	snprintf(ret->text, sizeof(ret->text), "%.*s", (int)strcspn(rest, "\n"), rest);
	fcvm_make_printable(ret->text);
	return true;
}

static int compare_numbers(const void *a, const void *b)
{
	const struct fcvm_network_event *first = a, *second = b;

	return (first->number > second->number) - (first->number < second->number);
}

int fcvm_network_log_read(int fd, uint64_t seen, struct fcvm_network_events *ret)
{
	struct stat status;

	if (fstat(fd, &status) < 0)
		return fcvm_errno();
	size_t slots =
		MIN((size_t)status.st_size / FCVM_NETWORK_LOG_SLOT_SIZE, FCVM_NETWORK_LOG_SLOTS);
	FCVM_AUTO_FREE char *ring = calloc(slots + 1, FCVM_NETWORK_LOG_SLOT_SIZE);
	FCVM_AUTO_FREE struct fcvm_network_event *items = calloc(slots + 1, sizeof(*items));
	size_t count = 0;

	int r = ring && items ? fcvm_pread_all(fd, ring, slots * FCVM_NETWORK_LOG_SLOT_SIZE, 0)
			      : -ENOMEM;
	if (r != 0)
		return r;
	for (size_t i = 0; i < slots; i++)
		count += parse_slot(ring + i * FCVM_NETWORK_LOG_SLOT_SIZE, &items[count]) &&
			 items[count].number > seen;
	qsort(items, count, sizeof(*items), compare_numbers);
	*ret = (struct fcvm_network_events){ FCVM_TAKE(items), count };
	return 0;
}
