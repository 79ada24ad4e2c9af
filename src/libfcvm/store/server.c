#include "store/server.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"

#define RECORD "server.json"
#define FORMAT 1

static const char *const delivery_names[] = { "shared", "uffd" };

const char *fcvm_delivery_name(enum fcvm_delivery delivery)
{
	return delivery_names[delivery];
}

int fcvm_delivery_parse(const char *name, enum fcvm_delivery *ret, struct fcvm_error *err)
{
	for (enum fcvm_delivery each = FCVM_DELIVERY_SHARED; each <= FCVM_DELIVERY_UFFD; each++) {
		if (strcmp(name, delivery_names[each]) == 0) {
			*ret = each;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL, "\"%.200s\" is not shared or uffd", name);
}

int fcvm_server_describe(const struct fcvm_stage *stage, const struct fcvm_snapshot *snapshot,
			 const char *tag, enum fcvm_delivery delivery, pid_t pid,
			 struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *record = fcvm_record_new(FORMAT);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_snapshot_files(snapshot, &names);
	fcvm_list_add(&names, FCVM_SNAPSHOT_RECORD);
	for (size_t i = 0; i < names.count; i++)
		if (linkat(snapshot->fd, names.items[i], stage->fd, names.items[i], 0) < 0)
			return fcvm_fail_errno(err, "link to the snapshot's file %s",
					       names.items[i]);
	fcvm_json_set_number(record, "pid", pid);
	fcvm_json_set_text(record, "tag", tag);
	fcvm_json_set_text(record, "memory", fcvm_delivery_name(delivery));
	fcvm_json_set_flag(record, "serves_jailed_vmms", true);
	return fcvm_record_save(stage->fd, RECORD, record, false, err);
}

/* NULL unless the server is alive. */
static cJSON *record_in(int dirfd)
{
	struct fcvm_error ignored;
	cJSON *record = NULL;

	if (dirfd >= 0 && fcvm_store_is_locked(dirfd))
		fcvm_record_load(dirfd, RECORD, FORMAT, &record, &ignored);
	return record;
}

int fcvm_server_walk(const struct fcvm_store *store, fcvm_server_visitor *visit, void *context)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	int r = 0;

	fcvm_list_dir(store->fd, FCVM_STORE_SERVERS, &names);
	for (size_t i = 0; i < names.count && r == 0; i++) {
		FCVM_AUTO_CLOSE int fd =
			fcvm_store_open_object(store, FCVM_STORE_SERVERS, names.items[i]);

		r = fd < 0 ? 0 : visit(names.items[i], fd, context);
	}
	return r;
}

struct search {
	pid_t pid;
	int dirfd;
	char *tag;
};

static int match_pid(const char *name, int dirfd, void *context)
{
	FCVM_AUTO_JSON cJSON *record = record_in(dirfd);
	const char *tag = fcvm_json_text(record, "tag");
	struct search *search = context;

	(void)name;
	if (fcvm_json_number(record, "pid") != search->pid || !*tag)
		return 0;
	search->dirfd = fcvm_open_dir(dirfd, ".");
	search->tag = strdup(tag);
	return 1;
}

int fcvm_server_find(const struct fcvm_store *store, pid_t pid)
{
	struct search search = { pid, -ENOENT };

	fcvm_server_walk(store, match_pid, &search);
	free(search.tag);
	return search.dirfd;
}

int fcvm_server_open(const struct fcvm_store *store, pid_t pid, struct fcvm_snapshot *snapshot,
		     char **ret_tag, struct fcvm_error *err)
{
	struct search search = { .pid = pid };

	if (!fcvm_server_walk(store, match_pid, &search))
		return fcvm_fail(err, -ENOENT,
				 "no memory server has pid %d; `fcvm snapshot serve` prints one "
				 "when it is ready",
				 pid);
	snapshot->fd = search.dirfd;
	*ret_tag = search.tag;
	return search.tag ? fcvm_snapshot_blame(search.tag, fcvm_snapshot_load(snapshot, err), err)
			  : fcvm_fail_memory(err);
}

bool fcvm_server_offers(int dirfd, const struct fcvm_snapshot *snapshot,
			enum fcvm_delivery delivery)
{
	struct stat served, wanted;

	if (fstatat(dirfd, FCVM_SNAPSHOT_STATE, &served, 0) < 0 ||
	    fstatat(snapshot->fd, FCVM_SNAPSHOT_STATE, &wanted, 0) < 0 ||
	    served.st_ino != wanted.st_ino)
		return false;
	FCVM_AUTO_JSON cJSON *record = record_in(dirfd);

	return fcvm_json_flag(record, "serves_jailed_vmms") &&
	       strcmp(fcvm_json_text(record, "memory"), fcvm_delivery_name(delivery)) == 0;
}

static int remove_if_dead(const char *name, int dirfd, void *store)
{
	struct fcvm_error ignored;

	if (!fcvm_store_is_locked(dirfd))
		fcvm_store_remove(store, FCVM_STORE_SERVERS, name, dirfd, &ignored);
	return 0;
}

void fcvm_server_sweep(const struct fcvm_store *store)
{
	fcvm_server_walk(store, remove_if_dead, (void *)store);
}
