#include "preload.h"
#include "config.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "core/base.h"

#define MAX_FILE_SIZE (4 * FCVM_MIB)

static void preload(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
		return;
	FCVM_AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t size = MIN((size_t)status.st_size, MAX_FILE_SIZE);
	void *pages = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);

	if (pages != MAP_FAILED)
		munmap(pages, size);
}

void preload_common_files(void)
{
	static const char *const paths[] = {
		"/etc/passwd",
		"/etc/group",
		"/etc/ld.so.cache",
		"/bin/sh",
		"/lib/ld-musl-" FCVM_CPU_FAMILY ".so.1",
		"/lib64/ld-linux-x86-64.so.2",
		"/lib/ld-linux-aarch64.so.1",
		"/lib64/libc.so.6",
		"/lib/" FCVM_CPU_FAMILY "-linux-gnu/libc.so.6",
	};

	for (size_t i = 0; i < FCVM_COUNT(paths); i++)
		preload(paths[i]);
}
