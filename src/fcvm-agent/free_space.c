#include "free_space.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <linux/fsmap.h>

#include "core/error.h"
#include "core/frame.h"
#include "core/io.h"
#include "core/protocol.h"

#define RECORDS_PER_CALL 512

static void report(const struct fsmap *record, uint64_t start, uint64_t end)
{
	uint8_t range[FCVM_RANGE_SIZE];

	start = MAX(start, record->fmr_physical);
	end = MIN(end, record->fmr_physical + record->fmr_length);
	if (!(record->fmr_flags & FMR_OF_SPECIAL_OWNER) || record->fmr_owner != FMR_OWN_FREE ||
	    start >= end)
		return;
	fcvm_store_le(range, 8, start);
	fcvm_store_le(range + 8, 8, end);
	fwrite(range, sizeof(range), 1, stdout);
}

/* ext4 calls a block free only once the journal has its release, so a crash cannot want it back. */
static int list_range(int fd, uint32_t device, uint64_t start, uint64_t end)
{
	FCVM_AUTO_FREE struct fsmap_head *query = calloc(1, fsmap_sizeof(RECORDS_PER_CALL));

	if (!query)
		return -ENOMEM;
	query->fmh_count = RECORDS_PER_CALL;
	query->fmh_keys[0] = (struct fsmap){ device, .fmr_physical = start };
	query->fmh_keys[1] = (struct fsmap){ device, UINT32_MAX, end, UINT64_MAX, UINT64_MAX };
	for (;;) {
		if (ioctl(fd, FS_IOC_GETFSMAP, query) < 0)
			return fcvm_errno();
		for (size_t i = 0; i < query->fmh_entries; i++) {
			const struct fsmap *record = &query->fmh_recs[i];

			report(record, start, end);
			start = MAX(start, record->fmr_physical + record->fmr_length);
		}
		if (query->fmh_entries == 0 || start >= end ||
		    (query->fmh_recs[query->fmh_entries - 1].fmr_flags & FMR_OF_LAST))
			return 0;
		fsmap_advance(query);
	}
}

int free_space_list(const char *directory, const char *device, bool syncs)
{
	FCVM_AUTO_CLOSE int fd = fcvm_open_dir(AT_FDCWD, directory);
	FCVM_AUTO_BUFFER struct fcvm_buffer ranges = { 0 };
	struct stat mounted, disk;

	/* The host's mark is set by the time that the input ends, so nothing is asked before. */
	int r = fcvm_read_to_end(STDIN_FILENO, (size_t)FCVM_MAX_RANGES_ASKED * FCVM_RANGE_SIZE,
				 &ranges);
	if (r < 0 || fstat(fd, &mounted) < 0 || stat(device, &disk) < 0 ||
	    (syncs && syncfs(fd) < 0))
		return r ?: fcvm_errno();
	/* Another file system's answer would destroy this disk. */
	if (mounted.st_dev != disk.st_rdev)
		return -EXDEV;
	for (size_t at = 0; r == 0 && ranges.length - at >= FCVM_RANGE_SIZE; at += FCVM_RANGE_SIZE)
		r = list_range(fd, (uint32_t)disk.st_rdev, fcvm_load_le(ranges.data + at, 8),
			       fcvm_load_le(ranges.data + at + 8, 8));
	return r ?: fflush(stdout) != 0 ? fcvm_errno() : 0;
}
