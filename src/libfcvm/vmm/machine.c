#include "vmm/machine.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "child/program.h"
#include "disk/sparse.h"
#include "text/env.h"
#include "vmm/driver.h"

/* The best comes first. The last works anywhere. */
static const struct fcvm_driver *const drivers[] = { &fcvm_firecracker_driver, &fcvm_qemu_driver };

static int find_driver(const char *name, const struct fcvm_driver **ret, struct fcvm_error *err)
{
	for (size_t i = 0; i < FCVM_COUNT(drivers); i++) {
		if (strcmp(drivers[i]->name, name) == 0) {
			*ret = drivers[i];
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL, "unknown VMM \"%s\"; use firecracker or qemu", name);
}

int fcvm_find_vmm(const struct fcvm_store *store, const char *vmm, char **ret_path,
		  struct fcvm_error *err)
{
	const struct fcvm_driver *driver;
	char downloaded[NAME_MAX];

	int r = find_driver(vmm, &driver, err);
	if (r < 0)
		return r;
	const char *named = fcvm_getenv(driver->program_variable);

	if (named) {
		*ret_path = fcvm_find_program(named);
		return *ret_path ? 0
				 : fcvm_fail(err, -EINVAL, "%s names %s, which is not a program",
					     driver->program_variable, named);
	}
	snprintf(downloaded, sizeof(downloaded), "bin/%s", driver->program);
	*ret_path =
		fcvm_find_program(driver->program) ?: fcvm_find_program_in(store->path, downloaded);
	return *ret_path ? 0
			 : fcvm_fail(err, -ENOENT, "%s is not installed; %s", driver->title,
				     driver->how_to_install);
}

/* A VMM that the user named wrongly counts, so that the mistake is reported. */
static bool is_installed(const struct fcvm_store *store, const struct fcvm_guest *guest,
			 const struct fcvm_driver *driver)
{
	FCVM_AUTO_FREE char *path = NULL;
	struct fcvm_error ignored;

	return (guest && *fcvm_guest_vmm_setting(guest, driver->name, "program")) ||
	       fcvm_find_vmm(store, driver->name, &path, &ignored) != -ENOENT;
}

static bool has_failed_set_up(const struct fcvm_store *store, const struct fcvm_driver *driver)
{
	char verdict[NAME_MAX];

	snprintf(verdict, sizeof(verdict), "%s.failure", driver->name);
	return faccessat(store->fd, verdict, F_OK, 0) == 0;
}

static const struct fcvm_driver *best_driver(const struct fcvm_store *store,
					     const struct fcvm_guest *guest, bool has_kvm)
{
	size_t i = 0;

	while (i + 1 < FCVM_COUNT(drivers) &&
	       ((drivers[i]->needs_kvm && !has_kvm) || !is_installed(store, guest, drivers[i]) ||
		has_failed_set_up(store, drivers[i])))
		i++;
	return drivers[i];
}

static int choose_accelerator(const char *accelerator, const char **ret_kvm_problem,
			      struct fcvm_error *err)
{
	if (strcmp(accelerator, "kvm") == 0)
		*ret_kvm_problem = NULL;
	else if (strcmp(accelerator, "tcg") == 0)
		*ret_kvm_problem = "emulation was asked for";
	else
		return fcvm_fail(err, -EINVAL, "unknown accelerator \"%s\"; use kvm or tcg",
				 accelerator);
	return 0;
}

int fcvm_machine_choose(const struct fcvm_store *store, const struct fcvm_guest *guest,
			const char *vmm, const char *accelerator, struct fcvm_machine *machine,
			struct fcvm_error *err)
{
	const char *kvm_problem = fcvm_guest_kvm_problem(store);
	const struct fcvm_driver *driver = NULL;

	int r = accelerator ? choose_accelerator(accelerator, &kvm_problem, err) : 0;
	if (r == 0 && vmm)
		r = find_driver(vmm, &driver, err);
	if (r < 0)
		return r;

	driver = driver ?: best_driver(store, guest, !kvm_problem);
	if (driver->needs_kvm && kvm_problem)
		return fcvm_fail(err, -ENODEV,
				 "%s needs KVM, but %s; see `fcvm doctor`, or use --vmm qemu",
				 driver->title, kvm_problem);
	machine->driver = driver;
	machine->kvm = !kvm_problem;
	machine->cpu = machine->kvm ? fcvm_cpu_here() : (struct fcvm_cpu){ "" };
	return 0;
}

int fcvm_machine_check(const struct fcvm_store *store, const char *vmm,
		       const struct fcvm_machine *machine, struct fcvm_error *err)
{
	const struct fcvm_driver *asked = machine->driver;

	int r = vmm ? find_driver(vmm, &asked, err) : 0;
	if (r < 0)
		return r;
	if (asked != machine->driver)
		return fcvm_fail(err, -EXDEV,
				 "it was taken under %s and cannot run under %s; use --vmm %s, or "
				 "boot from its disk with --cold",
				 machine->driver->title, asked->title, machine->driver->name);

	const char *kvm_problem = machine->kvm ? fcvm_guest_known_kvm_problem(store) : NULL;

	if (kvm_problem)
		return fcvm_fail(err, -ENODEV,
				 "it was taken under %s with KVM, but %s; see `fcvm doctor`, or "
				 "boot from its disk with --cold",
				 machine->driver->title, kvm_problem);
	r = fcvm_machine_check_page_size(err);
	return r == 0 && machine->kvm ? fcvm_cpu_check(&machine->cpu, err) : r;
}

int fcvm_machine_check_page_size(struct fcvm_error *err)
{
	size_t size = (size_t)getpagesize();

	if (size == FCVM_PAGE_SIZE)
		return 0;
	return fcvm_fail(
		err, -ENOTSUP,
		"this host's kernel has pages of %zu KiB, and snapshots and forks need 4 KiB",
		size / FCVM_KIB);
}

int fcvm_machine_check_kernel(const struct fcvm_machine *machine, enum fcvm_kernel_format format,
			      struct fcvm_error *err)
{
	if (machine->driver->kernel_formats & format)
		return 0;
	if (format == FCVM_KERNEL_OTHER_ELF)
		return fcvm_fail(
			err, -ENOEXEC,
			"it is not Linux and has no PVH note, so no boot protocol applies; "
			"FreeBSD has the note in its FIRECRACKER configuration");
	if (format == FCVM_KERNEL_LINUX_ELF && (format & FCVM_KERNELS_HERE))
		return fcvm_fail(
			err, -ENOEXEC,
			"it has no PVH note, which %s needs in an ELF kernel; build it with "
			"CONFIG_PVH=y, or give its bzImage",
			machine->driver->title);
	return fcvm_fail(err, -ENOEXEC, "it is not a kernel: expected " FCVM_KERNELS_HERE_TEXT);
}

const char *fcvm_machine_vmm(const struct fcvm_machine *machine)
{
	return machine->driver->name;
}

const char *fcvm_machine_accelerator(const struct fcvm_machine *machine)
{
	return machine->kvm ? "kvm" : "tcg";
}

static cJSON *disks_to_json(const struct fcvm_machine *machine)
{
	cJSON *disks = cJSON_CreateArray();

	for (unsigned i = 0; i < machine->disk_count; i++) {
		cJSON *disk = cJSON_CreateObject();

		fcvm_json_set_number(disk, "bytes", machine->disks[i].bytes);
		fcvm_json_set_flag(disk, "read_only", machine->disks[i].is_read_only);
		fcvm_json_append(disks, disk);
	}
	return disks;
}

static void disks_from_json(const cJSON *disks, struct fcvm_machine *machine)
{
	const cJSON *disk;

	cJSON_ArrayForEach(disk, disks)
		if (machine->disk_count < FCVM_MAX_DISKS)
			machine->disks[machine->disk_count++] = (struct fcvm_disk){
				fcvm_json_number(disk, "bytes"),
				fcvm_json_flag(disk, "read_only"),
			};
}

void fcvm_machine_to_json(const struct fcvm_machine *machine, cJSON *config)
{
	fcvm_json_set_number(config, "vcpu", machine->vcpus);
	fcvm_json_set_number(config, "memory_mib", machine->memory_mib);
	fcvm_json_set_text(config, "hypervisor", fcvm_machine_vmm(machine));
	fcvm_json_set_text(config, "hypervisor_version", machine->version);
	fcvm_json_set_text(config, "accelerator", fcvm_machine_accelerator(machine));
	fcvm_json_set_flag(config, "emulated", !machine->kvm);
	fcvm_json_set_text(config, "cpu", machine->cpu.text);
	fcvm_json_set_flag(config, "nic", machine->has_nic);
	fcvm_json_set_flag(config, "hugepages", machine->has_huge_pages);
	fcvm_json_set_flag(config, "balloon", machine->has_balloon);
	fcvm_json_set_flag(config, "nfs", machine->has_nfs);
	fcvm_json_set_text(config, "base",
			   machine->is_bare    ? NULL
			   : machine->has_base ? "full"
					       : "small");
	fcvm_json_set_flag(config, "bare", machine->is_bare);
	fcvm_json_set(config, "disks", disks_to_json(machine));
}

int fcvm_machine_from_json(const cJSON *config, struct fcvm_machine *ret, struct fcvm_error *err)
{
	int64_t vcpus = fcvm_json_number(config, "vcpu");
	int64_t memory_mib = fcvm_json_number(config, "memory_mib");

	if (vcpus < 1 || vcpus > FCVM_MAX_VCPUS || memory_mib < 1 ||
	    memory_mib > FCVM_MAX_MEMORY_MIB)
		return fcvm_fail(err, -EBADMSG,
				 "its record is damaged; remove it and take it again");
	*ret = (struct fcvm_machine){
		.kvm = strcmp(fcvm_json_text(config, "accelerator"), "kvm") == 0,
		.has_nic = fcvm_json_flag(config, "nic"),
		.has_huge_pages = fcvm_json_flag(config, "hugepages"),
		.has_balloon = fcvm_json_flag(config, "balloon"),
		.has_base = strcmp(fcvm_json_text(config, "base"), "full") == 0,
		.is_bare = fcvm_json_flag(config, "bare"),
		.vcpus = (unsigned)vcpus,
		.memory_mib = (unsigned)memory_mib,
	};
	disks_from_json(fcvm_json_get(config, "disks"), ret);
	snprintf(ret->version, sizeof(ret->version), "%s",
		 fcvm_json_text(config, "hypervisor_version"));
	snprintf(ret->cpu.text, sizeof(ret->cpu.text), "%s", fcvm_json_text(config, "cpu"));
	return find_driver(fcvm_json_text(config, "hypervisor"), &ret->driver, err);
}
