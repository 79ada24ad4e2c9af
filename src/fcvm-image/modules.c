#include "modules.h"

#include <fcntl.h>
#include <fts.h>
#include <libkmod.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "blob.h"
#include "core/io.h"
#include "core/variables.h"
#include "disk/cpio.h"

#define MAX_MODULE_SIZE (256 * FCVM_MIB)
#define SPARE "modules/spare/"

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
	/* With no settings, so that the host's own modprobe.d has no say. */
	modules->kmod = kmod_new(directory, (const char *[]){ NULL });
	if (!modules->kmod)
		return fcvm_fail_memory(err);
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
	fcvm_list_free(&modules->spare);
	kmod_unref(FCVM_TAKE(modules->kmod));
}

/* What a module says of itself. */
struct facts {
	struct fcvm_list needs, aliases;
};

static void free_facts(struct facts *facts)
{
	fcvm_list_free(&facts->needs);
	fcvm_list_free(&facts->aliases);
}

static void note_fact(const char *key, const char *value, struct facts *facts)
{
	if (strcmp(key, "alias") == 0)
		fcvm_list_add(&facts->aliases, value);
	for (; strcmp(key, "depends") == 0 && *value; value += strspn(value, ",")) {
		fcvm_list_add_bytes(&facts->needs, value, strcspn(value, ","));
		value += strcspn(value, ",");
	}
}

/* libkmod gets it unpacked, since a distribution builds that for its own kernels' compression
 * alone. */
static int read_facts(struct kmod_ctx *kmod, const struct fcvm_buffer *contents,
		      struct facts *facts)
{
	FCVM_AUTO_CLOSE int fd = memfd_create("module", MFD_CLOEXEC);
	struct kmod_module *module = NULL;
	struct kmod_list *info = NULL, *each;

	int r = fd < 0 ? fcvm_errno() : fcvm_write_all(fd, contents->data, contents->length);
	if (r == 0)
		r = kmod_module_new_from_path(kmod, fcvm_fd_path(fd).text, &module);
	if (r < 0)
		return r;
	r = kmod_module_get_info(module, &info);
	kmod_list_foreach(each, info)
		note_fact(kmod_module_info_get_key(each), kmod_module_info_get_value(each), facts);
	kmod_module_info_free_list(info);
	kmod_module_unref(module);
	return facts->needs.failed || facts->aliases.failed ? -ENOMEM : MIN(r, 0);
}

static int read_module(const struct modules *modules, const char *path, struct fcvm_buffer *module,
		       struct facts *facts, struct fcvm_error *err)
{
	AUTO_BLOB struct blob blob = BLOB_INIT;

	int r = blob_open(path, &blob, err) ?: blob_expand(&blob, MAX_MODULE_SIZE, module, err);
	if (r < 0)
		return fcvm_fail_within(err, r, "module %s", name_of(path).text);
	r = module->failed ? -ENOMEM : read_facts(modules->kmod, module, facts);
	return r < 0 ? fcvm_fail_code(err, r, "read module %s", name_of(path).text) : 0;
}

int modules_add(struct modules *modules, const char *name, const char *group,
		struct fcvm_buffer *archive, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer module = { 0 };
	FCVM_CLEANUP(free_facts) struct facts facts = { 0 };
	struct module_name key = name_of(name);
	const char *path = fcvm_env_get(&modules->available, key.text);
	char text[PATH_MAX];

	if (!path && modules->directory)
		return fcvm_fail(err, -ENOENT, "the kernel has no module %s; choose another kernel",
				 name);
	if (!path || !*path)
		return 0;
	int r = read_module(modules, path, &module, &facts, err);

	snprintf(text, sizeof(text), "%s=", key.text);
	fcvm_env_set(&modules->available, text);
	for (size_t i = 0; i < facts.needs.count && r == 0; i++)
		r = modules_add(modules, facts.needs.items[i], group, archive, err);
	snprintf(text, sizeof(text), "modules/%s/%03u-%s.ko", group, modules->added++, key.text);
	fcvm_cpio_add(archive, text, S_IFREG | 0644, module.data, module.length);
	return r;
}

static void add_link(struct fcvm_buffer *archive, const char *path, const char *target)
{
	fcvm_cpio_add(archive, path, S_IFLNK | 0777, target, strlen(target));
}

static void add_aliases(const struct fcvm_list *aliases, const char *name,
			struct fcvm_buffer *archive)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < aliases->count; i++) {
		snprintf(path, sizeof(path), SPARE "%s", aliases->items[i]);
		if (!strpbrk(aliases->items[i], "/*") && strcmp(aliases->items[i], name) != 0)
			add_link(archive, path, name);
	}
}

int modules_add_spare(struct modules *modules, const char *name, struct fcvm_buffer *archive,
		      struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer module = { 0 };
	FCVM_CLEANUP(free_facts) struct facts facts = { 0 };
	struct module_name key = name_of(name);
	const char *file = fcvm_env_get(&modules->available, key.text);
	char path[PATH_MAX], target[PATH_MAX];

	if (!file || !*file || fcvm_env_get(&modules->spare, key.text))
		return 0;
	int r = read_module(modules, file, &module, &facts, err);

	fcvm_list_printf(&modules->spare, "%s=", key.text);
	snprintf(path, sizeof(path), SPARE "%s", key.text);
	fcvm_cpio_add(archive, path, S_IFDIR | 0755, NULL, 0);
	/* Digits sort first, and so are loaded first. */
	for (size_t i = 0; i < facts.needs.count && r == 0; i++) {
		r = modules_add_spare(modules, facts.needs.items[i], archive, err);
		snprintf(path, sizeof(path), SPARE "%s/0%zu", key.text, i);
		snprintf(target, sizeof(target), "../%s", name_of(facts.needs.items[i]).text);
		add_link(archive, path, target);
	}
	snprintf(path, sizeof(path), SPARE "%s/1-%s.ko", key.text, key.text);
	fcvm_cpio_add(archive, path, S_IFREG | 0644, module.data, module.length);
	add_aliases(&facts.aliases, key.text, archive);
	return r;
}

bool modules_have(const struct modules *modules, const char *name)
{
	return !modules->directory || fcvm_env_get(&modules->available, name_of(name).text);
}
