/* A summary of the host and the store, under Docker's names. */
#include <sched.h>
#include <stdio.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "cli/format.h"
#include "commands.h"
#include "config.h"
#include "store/image.h"
#include "text/env.h"
#include "text/format.h"
#include "vmm/vmm.h"

static const char *format;

static const char usual_format[] = "Server Version: {{.ServerVersion}}\n"
				   "Containers: {{.Containers}}\n"
				   " Running: {{.ContainersRunning}}\n"
				   " Paused: {{.ContainersPaused}}\n"
				   " Stopped: {{.ContainersStopped}}\n"
				   "Images: {{.Images}}\n"
				   "VMM: {{with .VMM}}{{.}}{{else}}none: {{.VMMError}}{{end}}\n"
				   "Accelerator: {{or .Accelerator \"none\"}}\n"
				   "Kernel Version: {{.KernelVersion}}\n"
				   "OSType: {{.OSType}}\n"
				   "Architecture: {{.Architecture}}\n"
				   "CPUs: {{.NCPU}}\n"
				   "Total Memory: {{.MemTotalText}}\n"
				   "Name: {{.Name}}\n"
				   "Root Dir: {{.DockerRootDir}}";

static void count_vms(const cJSON *vms, cJSON *info)
{
	int all = cJSON_GetArraySize(vms), active = 0, paused = 0;
	const cJSON *record;

	cJSON_ArrayForEach(record, vms) {
		active += fcvm_vm_record_is_active(record);
		paused += fcvm_vm_record_status(record) == FCVM_VM_PAUSED;
	}
	fcvm_json_set_number(info, "Containers", all);
	fcvm_json_set_number(info, "ContainersRunning", active - paused);
	fcvm_json_set_number(info, "ContainersPaused", paused);
	fcvm_json_set_number(info, "ContainersStopped", all - active);
}

static void describe_vmm(const struct fcvm_store *store, cJSON *info)
{
	struct fcvm_machine machine = { 0 };
	struct fcvm_error why;
	bool has_vmm = fcvm_machine_choose(store, NULL, fcvm_getenv("FCVM_VMM"), NULL, &machine,
					   &why) == 0;

	fcvm_json_set_text(info, "VMM", has_vmm ? fcvm_machine_vmm(&machine) : "");
	fcvm_json_set_text(info, "VMMError", has_vmm ? "" : why.message);
	fcvm_json_set_text(info, "Accelerator", has_vmm ? fcvm_machine_accelerator(&machine) : "");
}

static void describe_host(cJSON *info)
{
	struct utsname names = { 0 };
	struct sysinfo system = { 0 };
	cpu_set_t cpus;

	uname(&names);
	sysinfo(&system);
	fcvm_json_set_text(info, "KernelVersion", names.release);
	fcvm_json_set_text(info, "OSType", "linux");
	fcvm_json_set_text(info, "Architecture", names.machine);
	fcvm_json_set_number(info, "NCPU",
			     sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus)
									    : get_nprocs());
	fcvm_json_set_number(info, "MemTotal", (int64_t)(system.totalram * system.mem_unit));
	fcvm_json_set_text(info, "Name", names.nodename);
}

static void add_readable_size(const cJSON *info, cJSON *view)
{
	fcvm_json_set_text(view, "MemTotalText",
			   fcvm_format_size((uint64_t)fcvm_json_number(info, "MemTotal")).text);
}

static int show(char **operands, struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *info = cJSON_CreateObject();
	FCVM_AUTO_JSON cJSON *vms = NULL;
	FCVM_AUTO_JSON cJSON *images = NULL;
	const struct fcvm_store *store;

	(void)operands;
	int r = open_store(&store, err);
	if (r < 0)
		return r;
	fcvm_vmdir_sweep(store);
	r = fcvm_vmdir_list(store, &vms, err) ?: fcvm_image_list(store, &images, err);
	if (r < 0)
		return r;
	fcvm_json_set_text(info, "ServerVersion", FCVM_VERSION);
	count_vms(vms, info);
	fcvm_json_set_number(info, "Images", cJSON_GetArraySize(images));
	describe_vmm(store, info);
	describe_host(info);
	fcvm_json_set_text(info, "DockerRootDir", store->path);
	return cli_print_one_formatted(format ?: usual_format, info,
				       format ? NULL : add_readable_size, err);
}

static const struct fcvm_option options[] = { CLI_FORMAT_OPTION(&format), { 0 } };

const struct cli_command info_command = {
	"info", "", "Describe the host and the store.", options, 0, 0, show,
};
