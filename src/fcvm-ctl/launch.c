#include "launch.h"

#include <fcntl.h>
#include <stdio.h>

#include "ops/starting.h"

/* A VM can start without these notes. */
static void save(const struct fcvm_vmdir *claimed)
{
	struct fcvm_error ignored;

	fcvm_record_save(claimed->fd, FCVM_VM_RECORD, claimed->record, false, &ignored);
}

void launch_count_restarts(struct fcvm_vmdir *claimed, int64_t count)
{
	if (fcvm_json_number(claimed->record, "restart_count") == count)
		return;
	fcvm_json_set_number(claimed->record, "restart_count", count);
	save(claimed);
}

static void note_failure(struct fcvm_vmdir *claimed, const struct fcvm_error *why)
{
	struct fcvm_error ignored;

	if (fcvm_vmdir_adopt(claimed, &ignored) < 0)
		return;
	fcvm_json_set_text(claimed->record, "error", why->message);
	save(claimed);
}

static int spell_chain(const struct launch *launch, struct fcvm_list *argv, struct fcvm_error *err)
{
	int r = fcvm_starting_spell_chain(true, &launch->secret_files, argv, err);

	fcvm_list_extend(argv, &launch->options);
	return r == 0 && argv->failed ? fcvm_fail_memory(err) : r;
}

int launch_detached(struct fcvm_vmdir *claimed, const struct launch *launch, struct fcvm_error *err)
{
	FCVM_CLEANUP(fcvm_runner_close) struct fcvm_runner runner = FCVM_RUNNER_INIT;
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_LIST struct fcvm_list messages = { 0 };
	bool has_streams = launch->streams[STDOUT_FILENO] >= 0;
	const struct fcvm_chain chain = { &argv, environ, claimed->fd,
					  has_streams ? launch->streams : NULL,
					  .has_no_leash = true };
	int status = 0;

	int r = spell_chain(launch, &argv, err);
	if (r < 0)
		return r;
	if (has_streams)
		fcvm_chain_name_streams(false, &argv);
	else
		fcvm_list_add(&argv, "--detach");
	r = fcvm_starting_run(&runner, &chain, &status, err);
	if (r < 0)
		note_failure(claimed, err);
	fcvm_subprocess_list_lines(&runner.process, &messages);
	for (size_t i = 0; i < messages.count; i++)
		fprintf(stderr, "%s\n", messages.items[i]);
	if (status == 0 || messages.count == 0)
		return r;
	fcvm_subprocess_tell_cause(r);
	return status;
}

int launch_attached(const struct fcvm_vmdir *claimed, const struct launch *launch,
		    struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list argv = { 0 };
	FCVM_AUTO_CLOSE int null = open("/dev/null", O_WRONLY | O_CLOEXEC);

	int r = spell_chain(launch, &argv, err);

	return r ?: fcvm_chain_become(argv.items, claimed->fd, null, err);
}
