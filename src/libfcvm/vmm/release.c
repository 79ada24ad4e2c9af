#include "vmm/release.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "child/program.h"
#include "text/env.h"
#include "vmm/driver.h"

#define DIGITS "0123456789"
#define VERSION_LIMIT_MS 30000

struct fcvm_release fcvm_release_of(const char *version)
{
	size_t major = strspn(version, DIGITS);
	struct fcvm_release release = { "" };

	if (major > 0 && version[major] == '.')
		snprintf(release.text, sizeof(release.text), "%.*s",
			 (int)(major + 1 + strspn(version + major + 1, DIGITS)), version);
	return release;
}

int fcvm_release_compare(const char *version, const char *other)
{
	return strverscmp(fcvm_release_of(version).text, fcvm_release_of(other).text);
}

void fcvm_versions_free(struct fcvm_versions *known)
{
	fcvm_list_free(&known->programs);
	fcvm_list_free(&known->versions);
}

/* With both VMMs, it is the first number that --version prints. */
static int ask_version(const char *program, struct fcvm_versions *known, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int output = memfd_create("version", MFD_CLOEXEC);
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	char line[128] = "";

	if (output < 0)
		return fcvm_fail_errno(err, "ask %s for its version", program);
	fcvm_list_add(&argv, program);
	fcvm_list_add(&argv, "--version");
	int r = fcvm_child_run(&(struct fcvm_child_plan){ &argv, .output = &output }, program,
			       VERSION_LIMIT_MS, err);
	if (r < 0)
		return r;
	if (pread(output, line, sizeof(line) - 1, 0) < 0)
		return fcvm_fail_errno(err, "ask %s for its version", program);
	const char *version = line + strcspn(line, DIGITS);

	fcvm_list_add(&known->programs, program);
	fcvm_list_add_bytes(&known->versions, version, strspn(version, DIGITS "."));
	return known->programs.failed || known->versions.failed ? fcvm_fail_memory(err) : 0;
}

/* Returns NULL if it fails. */
static const char *version_of(const char *program, struct fcvm_versions *known,
			      struct fcvm_error *err)
{
	size_t i = 0;

	while (i < known->programs.count && strcmp(known->programs.items[i], program) != 0)
		i++;
	if (i >= known->versions.count && ask_version(program, known, err) < 0)
		return NULL;
	return known->versions.items[i];
}

static char *find_kept(const struct fcvm_store *store, const struct fcvm_machine *machine)
{
	char name[NAME_MAX];

	if (fcvm_getenv(machine->driver->program_variable))
		return NULL;
	snprintf(name, sizeof(name), "bin/%s-%s", machine->driver->name,
		 fcvm_release_of(machine->version).text);
	return fcvm_find_program_in(store->path, name);
}

static bool is_same_file(const char *path, const char *other)
{
	struct stat a, b;

	return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

int fcvm_release_find(const struct fcvm_store *store, const struct fcvm_guest *guest,
		      const struct fcvm_machine *machine, struct fcvm_versions *known,
		      char **ret_path, struct fcvm_error *err)
{
	const char *named = fcvm_guest_vmm_setting(guest, machine->driver->name, "program");

	if (*named) {
		*ret_path = fcvm_find_program(named);
		return *ret_path ? 0
				 : fcvm_fail(err, -ENOENT,
					     "the kernel profile names %s, which is not a program",
					     named);
	}
	FCVM_AUTO_FREE char *kept = find_kept(store, machine), *usual = NULL;
	int r = fcvm_find_vmm(store, machine->driver->name, &usual, err);

	if (r != 0 && !kept)
		return r;
	/* The usual one comes first, since it may have later fixes. */
	bool suits = r == 0 && (!kept || is_same_file(usual, kept) ||
				fcvm_release_compare(version_of(usual, known, err) ?: "",
						     machine->version) == 0);

	*ret_path = suits ? FCVM_TAKE(usual) : FCVM_TAKE(kept);
	return 0;
}

int fcvm_release_refuse(const struct fcvm_machine *machine, const char *present,
			struct fcvm_error *err)
{
	return fcvm_fail(
		err, -EXDEV,
		"it was saved under %s %s and this is %s; set %s to a %s release, or boot from its "
		"disk with --cold",
		machine->driver->title, machine->version, present,
		machine->driver->program_variable, fcvm_release_of(machine->version).text);
}

int fcvm_release_check(const struct fcvm_store *store, const cJSON *config,
		       struct fcvm_versions *known, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_guest_close) struct fcvm_guest guest = FCVM_GUEST_INIT;
	FCVM_AUTO_FREE char *program = NULL;
	struct fcvm_machine machine;

	int r = fcvm_machine_from_json(config, &machine, err);
	if (r == 0 && fcvm_json_flag(config, "vmm_from_profile"))
		r = fcvm_guest_open(store, fcvm_json_text(config, "kernel_profile"), &guest, err);
	if (r == 0)
		r = fcvm_machine_check(store, NULL, &machine, err)
			    ?: fcvm_release_find(store, &guest, &machine, known, &program, err);
	if (r != 0)
		return r;
	const char *present = version_of(program, known, err);

	if (!present)
		return -EIO;
	int order = fcvm_release_compare(machine.version, present);
	const struct fcvm_driver *driver = machine.driver;
	bool loads_earlier = fcvm_release_compare(present, driver->format_break ?: "") < 0;

	if (order > 0 || (order < 0 && !loads_earlier))
		return fcvm_release_refuse(&machine, present, err);
	return driver->check_version ? driver->check_version(&machine, present, err) : 0;
}
