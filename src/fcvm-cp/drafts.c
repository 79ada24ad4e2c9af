#include "drafts.h"

#include <search.h>
#include <stdio.h>
#include <string.h>

#include "core/io.h"
#include "text/format.h"
#include "tool.h"

/* Of one command's operands, well within what any kernel takes. */
#define MAX_OPERANDS_SIZE (32 * FCVM_KIB)

/* For more files, it is quicker to write out their whole file system first. */
#define FEW_FILES 16

int drafts_init(struct drafts *drafts, struct fcvm_error *err)
{
	int r = fcvm_random_hex(stpcpy(drafts->name, DRAFT_PREFIX), DRAFT_DIGITS);

	return r < 0 ? fcvm_fail_errno(err, "make up a name") : 0;
}

static void keep(void *path)
{
	(void)path;
}

void drafts_free(struct drafts *drafts)
{
	tdestroy(FCVM_TAKE(drafts->index), keep);
	fcvm_list_free(&drafts->paths);
	fcvm_list_free(&drafts->with_contents);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(a, b);
}

/* With its last slash. */
static int directory_length(const char *path)
{
	return (int)(basename(path) - path);
}

static char *spell_draft(const struct drafts *drafts, const char *path)
{
	char *draft;

	return asprintf(&draft, "%.*s%s/%s", directory_length(path), path, drafts->name,
			basename(path)) < 0
		       ? NULL
		       : draft;
}

const char *drafts_find(const struct drafts *drafts, const char *path)
{
	FCVM_AUTO_FREE char *draft = spell_draft(drafts, path);
	const char *const *found = draft ? tfind(draft, &drafts->index, compare_paths) : NULL;

	return found ? *found : NULL;
}

const char *drafts_add(struct drafts *drafts, const char *path, bool has_contents)
{
	FCVM_AUTO_FREE char *draft = spell_draft(drafts, path);
	const char *known = drafts_find(drafts, path);

	if (draft && has_contents)
		fcvm_list_add(&drafts->with_contents, draft);
	if (!draft || drafts->with_contents.failed)
		return NULL;
	if (known)
		return known;
	fcvm_list_add(&drafts->paths, draft);
	if (drafts->paths.failed)
		return NULL;
	const char *added = drafts->paths.items[drafts->paths.count - 1];

	return tsearch(added, &drafts->index, compare_paths) ? added : NULL;
}

/* Each path ends with a zero, and so does the list. */
static int save_list(const struct fcvm_list *list, int fd)
{
	int r = 0;

	for (size_t i = 0; i < list->count && r == 0; i++)
		r = fcvm_write_all(fd, list->items[i], strlen(list->items[i]) + 1);
	return r ?: fcvm_write_all(fd, "", 1);
}

int drafts_save(const struct drafts *drafts, int fd)
{
	return save_list(&drafts->paths, fd) ?: save_list(&drafts->with_contents, fd);
}

int drafts_load(struct drafts *drafts, int fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer saved = { 0 };

	int r = lseek(fd, 0, SEEK_SET) < 0 ? fcvm_errno() : fcvm_read_to_end(fd, FCVM_GIB, &saved);
	const char *text = fcvm_buffer_text(&saved);

	if (r < 0 || !text)
		return r ?: -ENOMEM;
	struct fcvm_list *list = &drafts->paths;

	for (size_t at = 0; at < saved.length; at += strlen(text + at) + 1) {
		if (text[at])
			fcvm_list_add(list, text + at);
		else
			list = &drafts->with_contents;
	}
	return drafts->paths.failed || drafts->with_contents.failed ? -ENOMEM : 0;
}

/* Runs a tool as often as `operands` need, as xargs(1) does. `last` follows them, unless it is
 * NULL. */
static int run_on(const struct fcvm_vmdir *vm, const char *name, const char *option,
		  const struct fcvm_list *operands, const char *last, struct fcvm_error *err)
{
	int r = operands->failed ? fcvm_fail_memory(err) : 0;

	for (size_t next = 0; next < operands->count && r == 0;) {
		FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
		AUTO_TOOL struct tool tool = TOOL_INIT;

		fcvm_list_add(&argv, name);
		fcvm_list_add(&argv, option);
		for (size_t size = 0; next < operands->count && size < MAX_OPERANDS_SIZE; next++) {
			fcvm_list_add(&argv, operands->items[next]);
			size += strlen(operands->items[next]) + 1;
		}
		if (last)
			fcvm_list_add(&argv, last);
		if (argv.failed)
			return fcvm_fail_memory(err);
		r = tool_start(vm, (const char *const *)argv.items, -1, -1, &tool, err)
			    ?: tool_finish(&tool, err);
	}
	return r;
}

static void list_within(const char *directory, const struct fcvm_list *relative,
			struct fcvm_list *paths)
{
	for (size_t i = 0; i < relative->count; i++)
		fcvm_list_printf(paths, "%s/%s", strcmp(directory, "/") == 0 ? "" : directory,
				 relative->items[i]);
	fcvm_list_sort(paths);
}

/*
 * A volume that caches writes finds that it is full only when a file is closed, which tar ignores.
 * Busybox ignores the failure of `sync -f` too, so each file is asked.
 */
static int write_out(const struct drafts *drafts, const struct fcvm_vmdir *vm,
		     const char *directory, const struct fcvm_list *hidden, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list files = { 0 };

	list_within(directory, &drafts->with_contents, &files);
	int r = files.count > FEW_FILES ? run_on(vm, "sync", "-f", hidden, NULL, err) : 0;

	return r ?: run_on(vm, "sync", "-d", &files, NULL, err);
}

static bool are_neighbours(const char *one, const char *other)
{
	return directory_length(one) == directory_length(other) &&
	       strncmp(one, other, (size_t)directory_length(one)) == 0;
}

/* `paths` are sorted, so those of one hidden directory follow each other. */
static int move_into_place(const struct drafts *drafts, const struct fcvm_vmdir *vm,
			   const struct fcvm_list *paths, struct fcvm_error *err)
{
	int r = 0;

	for (size_t first = 0, end = 0; first < paths->count && r == 0; first = end) {
		const char *path = paths->items[first];
		FCVM_AUTO_FREE char *place =
			strndup(path, (size_t)directory_length(path) - strlen(drafts->name) - 1);

		while (end < paths->count && are_neighbours(path, paths->items[end]))
			end++;
		r = place ? run_on(vm, "mv", "-f",
				   &(struct fcvm_list){ paths->items + first, end - first }, place,
				   err)
			  : fcvm_fail_memory(err);
	}
	return r;
}

/* The user knows the files by their own names, and the hidden directories not at all. */
static void leave_out_name(const struct drafts *drafts, const char *directory,
			   struct fcvm_error *err)
{
	size_t length = strlen(drafts->name);
	char *at;

	while ((at = strstr(err->message, drafts->name)) && at[length] == '/')
		memmove(at, at + length + 1, strlen(at + length));
	if (at && strchr(at, ':'))
		fcvm_error_set(err, "write beneath %s%s", directory, strrchr(at, ':'));
}

int drafts_conclude(const struct drafts *drafts, const struct fcvm_vmdir *vm, const char *directory,
		    int result, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list paths = { 0 };
	FCVM_AUTO_LIST struct fcvm_list hidden = { 0 };
	struct fcvm_error ignored;

	list_within(directory, &drafts->paths, &paths);
	for (size_t i = 0; i < paths.count; i++)
		if (i == 0 || !are_neighbours(paths.items[i - 1], paths.items[i]))
			fcvm_list_add_bytes(&hidden, paths.items[i],
					    (size_t)directory_length(paths.items[i]) - 1);
	if (result == 0 && paths.failed)
		result = fcvm_fail_memory(err);

	if (result == 0)
		result = write_out(drafts, vm, directory, &hidden, err)
				 ?: move_into_place(drafts, vm, &paths, err);
	if (result < 0)
		leave_out_name(drafts, directory, err);
	int removed = run_on(vm, "rm", "-rf", &hidden, NULL, result < 0 ? &ignored : err);

	return result ?: removed;
}
