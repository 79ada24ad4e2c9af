#include "core/tmpfs.h"

#include <string.h>
#include <sys/mount.h>

#define DECIMAL "0123456789"
#define UNITS "kKmMgGtT"
#define ACCESS_TIMES (MS_NOATIME | MS_RELATIME | MS_STRICTATIME)

static bool take_flag(const char *word, unsigned long *flags)
{
	static const struct {
		const char *word;
		unsigned long set, cleared;
	} words[] = {
		{ "ro", MS_RDONLY },
		{ "rw", 0, MS_RDONLY },
		{ "noexec", MS_NOEXEC },
		{ "exec", 0, MS_NOEXEC },
		{ "nosuid", MS_NOSUID },
		{ "suid", 0, MS_NOSUID },
		{ "nodev", MS_NODEV },
		{ "dev", 0, MS_NODEV },
		{ "sync", MS_SYNCHRONOUS },
		{ "async", 0, MS_SYNCHRONOUS },
		{ "noatime", MS_NOATIME, ACCESS_TIMES },
		{ "atime", 0, MS_NOATIME },
		{ "relatime", MS_RELATIME, ACCESS_TIMES },
		{ "strictatime", MS_STRICTATIME, ACCESS_TIMES },
		{ "nodiratime", MS_NODIRATIME },
		{ "diratime", 0, MS_NODIRATIME },
		/* These are true in any case. */
		{ "defaults" },
		{ "private" },
		{ "rprivate" },
		{ "notmpcopyup" },
	};

	for (size_t i = 0; i < FCVM_COUNT(words); i++) {
		if (strcmp(word, words[i].word) == 0) {
			*flags = (*flags & ~words[i].cleared) | words[i].set;
			return true;
		}
	}
	return false;
}

static int check_setting(const char *word, struct fcvm_error *err)
{
	static const struct {
		const char *key, *digits, *suffixes;
		size_t max_digits;
		const char *example;
	} settings[] = {
		{ "size=", DECIMAL, UNITS "%", 18, "64m" },
		{ "nr_blocks=", DECIMAL, UNITS, 18, "16k" },
		{ "nr_inodes=", DECIMAL, UNITS, 18, "16k" },
		{ "mode=", "01234567", "", 5, "1777" },
		{ "uid=", DECIMAL, "", 10, "1000" },
		{ "gid=", DECIMAL, "", 10, "1000" },
	};

	for (size_t i = 0; i < FCVM_COUNT(settings); i++) {
		if (strncmp(word, settings[i].key, strlen(settings[i].key)) != 0)
			continue;
		const char *value = word + strlen(settings[i].key);
		size_t count = strspn(value, settings[i].digits);
		const char *rest = value + count;

		if (count > 0 && count <= settings[i].max_digits &&
		    (!*rest || (!rest[1] && strchr(settings[i].suffixes, *rest))))
			return 0;
		return fcvm_fail(err, -EINVAL, "\"%s\" is not like %s%s", word, settings[i].key,
				 settings[i].example);
	}
	return fcvm_fail(err, -EINVAL,
			 "\"%s\" is not an option of a tmpfs, such as ro, exec, size=64m, "
			 "mode=1777 or uid=1000",
			 word);
}

int fcvm_tmpfs_parse(const char *text, struct fcvm_tmpfs *ret, struct fcvm_error *err)
{
	struct fcvm_tmpfs tmpfs = { MS_NOEXEC | MS_NOSUID | MS_NODEV };
	char copy[sizeof(tmpfs.data)], *end = tmpfs.data;

	if (strlen(text) >= sizeof(copy))
		return fcvm_fail(err, -E2BIG, "the options of a tmpfs have at most %zu bytes",
				 sizeof(copy) - 1);
	stpcpy(copy, text);
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		if (!*word || take_flag(word, &tmpfs.flags))
			continue;
		int r = check_setting(word, err);
		if (r < 0)
			return r;
		tmpfs.has_mode |= strncmp(word, "mode=", strlen("mode=")) == 0;
		end = stpcpy(stpcpy(end, end == tmpfs.data ? "" : ","), word);
	}
	*ret = tmpfs;
	return 0;
}
