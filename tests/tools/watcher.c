/* Usage: watcher PATH... Prints "ready", and then a line for each inotify event of a change. */
#include <err.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <unistd.h>

static const struct {
	unsigned mask;
	const char *name;
} kinds[] = {
	{ IN_MODIFY, "modify" },	   { IN_ATTRIB, "attrib" },
	{ IN_CLOSE_WRITE, "close_write" }, { IN_CREATE, "create" },
	{ IN_DELETE, "delete" },	   { IN_MOVED_FROM, "moved_from" },
	{ IN_MOVED_TO, "moved_to" },	   { IN_DELETE_SELF, "delete_self" },
	{ IN_MOVE_SELF, "move_self" },
};

static void print(const struct inotify_event *event, const char *path)
{
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (event->mask & kinds[i].mask)
			printf("%s %s%s%s%s\n", kinds[i].name, path, event->len ? "/" : "",
			       event->len ? event->name : "", event->mask & IN_ISDIR ? "/" : "");
}

int main(int argc, char **argv)
{
	_Alignas(struct inotify_event) char bytes[4096];
	int fd = inotify_init();

	setlinebuf(stdout);
	for (int i = 1; i < argc; i++)
		if (inotify_add_watch(fd, argv[i],
				      IN_ALL_EVENTS & ~(IN_ACCESS | IN_OPEN | IN_CLOSE_NOWRITE)) !=
		    i)
			err(1, "watch %s", argv[i]);
	puts("ready");
	for (ssize_t size; (size = read(fd, bytes, sizeof(bytes))) > 0;) {
		for (const char *at = bytes; at < bytes + size;) {
			const struct inotify_event *event = (const void *)at;

			print(event, argv[event->wd > 0 ? event->wd : 0]);
			at += sizeof(*event) + event->len;
		}
	}
	err(1, "read events");
}
