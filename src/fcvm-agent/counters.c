#include "counters.h"

#include <fcntl.h>
#include <string.h>

#include "core/io.h"

uint64_t read_counter(int dirfd, const char *path, const char *key)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	if (fcvm_read_file(dirfd, path, FCVM_MIB, &contents) < 0)
		return 0;
	const char *text = fcvm_buffer_text(&contents);
	const char *found = text ? strstr(text, key) : NULL;

	return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

/* MemAvailable leaves out the free pages that each CPU keeps at hand, which are many after a boot.
 */
uint64_t available_memory_kib(void)
{
	static const char key[] = " count:";
	FCVM_AUTO_BUFFER struct fcvm_buffer zones = { 0 };
	uint64_t pages = 0;

	fcvm_read_file(AT_FDCWD, "/proc/zoneinfo", FCVM_MIB, &zones);
	for (char *at = fcvm_buffer_text(&zones); at && (at = strstr(at, key));)
		pages += strtoull(at + strlen(key), &at, 10);
	return read_counter(AT_FDCWD, "/proc/meminfo", "MemAvailable:") +
	       pages * (uint64_t)getpagesize() / FCVM_KIB;
}

int write_assignment(int dirfd, const char *assignment)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer copy = { 0 };

	fcvm_buffer_printf(&copy, "%s\n", assignment);
	char *value = fcvm_buffer_text(&copy);
	const char *file = strsep(&value, "=");

	if (!value)
		return file ? -EINVAL : -ENOMEM;
	return fcvm_write_setting(dirfd, file, value);
}
