#include "trims.h"

#include <fcntl.h>

#include "layer/trim.h"

static bool can_trim(const struct trims *trims, const struct own_disk *disk)
{
	return own_disk_is_served(disk) && disk->device[0] &&
	       trims->sessions->link->peer_version >= FCVM_LINK_VERSION_WITH_TRIM;
}

/* A trim that cannot start costs only room. The server drops any earlier one. */
static void begin(struct trims *trims, struct own_disk *disk, bool syncs)
{
	struct session **running = &trims->running[disk - trims->disks->items];
	FCVM_AUTO_PROCESS struct fcvm_process process = {
		.flags = FCVM_PROCESS_IN_VM | FCVM_PROCESS_STDIN,
	};
	FCVM_AUTO_BUFFER struct fcvm_buffer start = { 0 };
	struct fcvm_error ignored;

	fcvm_list_add(&process.argv, FCVM_AGENT_PATH);
	fcvm_list_add(&process.argv, FCVM_AGENT_LISTS_FREE);
	fcvm_list_add(&process.argv, disk->mount_point);
	fcvm_list_add(&process.argv, disk->device);
	if (syncs)
		fcvm_list_add(&process.argv, "sync");
	FCVM_AUTO_CLOSE int input = own_disk_begin_trim(disk);
	FCVM_AUTO_CLOSE int output = fcntl(input, F_DUPFD_CLOEXEC, 0);

	if (output < 0 || fcvm_process_encode(&process, &start, &ignored) < 0)
		return;
	const struct fcvm_bytes fields = fcvm_bytes_of(&start);

	if (*running)
		session_release(*running);
	*running = session_open(trims->sessions, (int[]){ input, output, -1 }, &fields);
	if (*running) {
		fcvm_take_fd(&input);
		fcvm_take_fd(&output);
	}
}

static bool is_chosen(const struct own_disk *disk, enum trims_choice choice)
{
	if (choice == TRIM_ALL)
		return true;
	struct fcvm_stack_usage usage = fcvm_stack_usage(disk->dirfd, disk->name.text);

	return (choice == TRIM_LARGE ? usage.own_bytes : usage.top_bytes) >= FCVM_WORTH_TRIMMING;
}

void trims_begin(struct trims *trims, enum trims_choice choice)
{
	FOR_EACH_OWN_DISK(disk, trims->disks)
		if (can_trim(trims, disk) && is_chosen(disk, choice))
			begin(trims, disk, true);
}

static bool is_running(const struct trims *trims, size_t index)
{
	return trims->running[index] && !session_conclude(trims->running[index]);
}

void trims_grant_wishes(struct trims *trims)
{
	for (size_t i = 0; i < trims->disks->count; i++) {
		struct own_disk *disk = &trims->disks->items[i];

		if (disk->wants_trim && can_trim(trims, disk) && !is_running(trims, i))
			begin(trims, disk, false);
	}
}

bool trims_are_running(const struct trims *trims)
{
	for (size_t i = 0; i < FCVM_COUNT(trims->running); i++)
		if (is_running(trims, i))
			return true;
	return false;
}
