#include "ops/files.h"

#include "ops/starting.h"

int fcvm_files_check(const struct fcvm_vmdir *vm, struct fcvm_error *err)
{
	if (fcvm_json_flag(fcvm_json_get(vm->record, "config"), "bare"))
		return fcvm_fail(err, -ENOTSUP,
				 "VM %s is from `fcvm boot`, and has no agent and no container",
				 vm->name);
	if (fcvm_vm_record_status(vm->record) == FCVM_VM_SUSPENDED)
		return fcvm_fail(
			err, -EBUSY,
			"VM %s is suspended, and its files are open in its memory; start it "
			"first",
			vm->name);
	return 0;
}

int fcvm_files_open(struct fcvm_vmdir *claimed, enum fcvm_files which, struct fcvm_runner *runner,
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	const struct fcvm_chain chain = { &argv, environ, claimed->fd,
					  (const int[]){ -1, -1, -1 } };
	int status;

	int r = fcvm_files_check(claimed, err)
			?: fcvm_starting_spell_chain(false, &(struct fcvm_list){ 0 }, &argv, err);
	if (r < 0)
		return r;
	fcvm_list_printf(&argv, "--files=%s", which == FCVM_FILES_ALL ? "all" : "root");
	fcvm_chain_name_streams(true, &argv);
	claimed->socket = FCVM_VM_FILES_SOCKET;
	return fcvm_starting_run(runner, &chain, &status, err);
}

int fcvm_files_close(const struct fcvm_store *store, struct fcvm_runner *runner,
		     struct fcvm_error *err)
{
	fcvm_runner_end(runner, store);
	FCVM_AUTO_JSON cJSON *record = fcvm_runner_last_record(runner);
	const char *failure = record ? fcvm_json_text(record, "error") : "its runner was killed";

	fcvm_runner_close(runner);
	return *failure ? fcvm_fail(err, -EIO, "%s", failure) : 0;
}
