#include "modules.h"

#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "blob.h"
#include "core/io.h"
#include "core/variables.h"
#include "disk/cpio.h"

#define MAX_MODULE_SIZE (256 * FCVM_MIB)

struct module_name {
	char text[NAME_MAX + 1];
};

/* From a name, or a path such as kernel/drivers/virtio-rng.ko.xz. */
static struct module_name name_of(const char *path)
{
	const char *file = basename(path);
	struct module_name name;

	snprintf(name.text, sizeof(name.text), "%.*s", (int)strcspn(file, "."), file);
	for (char *dash; (dash = strchr(name.text, '-'));)
		*dash = '_';
	return name;
}

static void note_built_in(struct modules *modules)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer list = { 0 };
	FCVM_AUTO_CLOSE int dirfd = fcvm_open_dir(AT_FDCWD, modules->directory);

	fcvm_read_file(dirfd, "modules.builtin", FCVM_MIB, &list);
	for (char *rest = fcvm_buffer_text(&list), *line; (line = strsep(&rest, "\n"));)
		fcvm_list_printf(&modules->available, "%s=", name_of(line).text);
}

int modules_open(const char *directory, struct modules *modules, struct fcvm_error *err)
{
	*modules = (struct modules){ .directory = directory };
	if (!directory)
		return 0;
	char *const roots[] = { (char *)directory, NULL };
	FTS *walk = access(directory, R_OK) < 0
			    ? NULL
			    : fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);

	if (!walk)
		return fcvm_fail_errno(err, "read %s", directory);
	note_built_in(modules);
	for (const FTSENT *file; (file = fts_read(walk));)
		if (file->fts_info == FTS_F && strstr(file->fts_name, ".ko"))
			fcvm_list_printf(&modules->available, "%s=%s", name_of(file->fts_name).text,
					 file->fts_path);
	fts_close(walk);
	return modules->available.failed ? fcvm_fail_memory(err) : 0;
}

void modules_close(struct modules *modules)
{
	fcvm_list_free(&modules->available);
}

static int add_dependencies(struct modules *modules, struct fcvm_buffer *module, const char *group,
			    struct fcvm_buffer *archive, struct fcvm_error *err)
{
	static const char key[] = "\0depends=";
	const char *found = fcvm_buffer_text(module)
				    ? memmem(module->data, module->length, key, sizeof(key) - 1)
				    : NULL;
	FCVM_AUTO_FREE char *names = strdup(found ? found + sizeof(key) - 1 : "");
	int r = names ? 0 : fcvm_fail_memory(err);

	for (char *rest = names, *name; r == 0 && (name = strsep(&rest, ",")) && *name;)
		r = modules_add(modules, name, group, archive, err);
	return r;
}

int modules_add(struct modules *modules, const char *name, const char *group,
		struct fcvm_buffer *archive, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer module = { 0 };
	AUTO_BLOB struct blob blob = BLOB_INIT;
	struct module_name key = name_of(name);
	const char *path = fcvm_env_get(&modules->available, key.text);
	char text[PATH_MAX];

	if (!path && modules->directory)
		return fcvm_fail(err, -ENOENT, "the kernel has no module %s; choose another kernel",
				 name);
	if (!path || !*path)
		return 0;
	int r = blob_open(path, &blob, err) ?: blob_expand(&blob, MAX_MODULE_SIZE, &module, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "module %s", name);

	snprintf(text, sizeof(text), "%s=", key.text);
	fcvm_env_set(&modules->available, text);
	r = add_dependencies(modules, &module, group, archive, err);
	snprintf(text, sizeof(text), "modules/%s/%03u-%s.ko", group, modules->added++, key.text);
	fcvm_cpio_add(archive, text, S_IFREG | 0644, module.data, module.length);
	return r;
}

bool modules_have(const struct modules *modules, const char *name)
{
	return !modules->directory || fcvm_env_get(&modules->available, name_of(name).text);
}
