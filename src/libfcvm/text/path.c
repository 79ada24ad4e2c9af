#include "text/path.h"

#include <string.h>

int fcvm_path_clean(const char *path, char clean[PATH_MAX], struct fcvm_error *err)
{
	size_t length = 0;

	if (strlen(path) >= PATH_MAX)
		return fcvm_fail(err, -ENAMETOOLONG, "a path is longer than %d bytes",
				 PATH_MAX - 1);
	for (size_t step; *path; path += step + (path[step] == '/')) {
		step = strcspn(path, "/");
		if (step == 2 && memcmp(path, "..", 2) == 0) {
			if (length == 0)
				return fcvm_fail(err, -EPERM, "it points outside the root");
			while (length > 0 && clean[--length] != '/')
				continue;
		} else if (step > 1 || (step == 1 && *path != '.')) {
			if (length > 0)
				clean[length++] = '/';
			memcpy(clean + length, path, step);
			length += step;
		}
	}
	clean[length] = '\0';
	return 0;
}
