/* Running a further process in a container. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "cli/report.h"
#include "cli/terminal.h"
#include "commands.h"
#include "core/io.h"
#include "core/variables.h"
#include "stand_in.h"

static const char *process_path, *pid_path, *console_socket, *directory, *user;
static struct fcvm_list variables;
static bool is_detached, has_terminal;
static int64_t preserved_count;

/* A command on the command line has the container's own process for the rest. */
static int take_command(char **command, struct fcvm_process *order, struct fcvm_error *err)
{
	if (!*command)
		return fcvm_fail(err, -EINVAL, "expected a command, or --process; see --help");
	fcvm_list_free(&order->argv);
	for (; *command; command++)
		fcvm_list_add(&order->argv, *command);
	fcvm_env_merge(&order->env, &variables);
	order->flags &= ~(uint64_t)FCVM_PROCESS_TERMINAL;
	order->flags |= has_terminal ? FCVM_PROCESS_TERMINAL : 0;
	if (has_terminal && !console_socket)
		cli_terminal_size(&order->rows, &order->columns);
	return fcvm_process_set_user(order, user, err)
		       ?: fcvm_process_set_directory(order, directory, err);
}

static int read_process(const struct container *container, char **command, struct process *process,
			struct fcvm_error *err)
{
	FCVM_AUTO_JSON cJSON *json = NULL;
	struct reader reader = { err, process_path ? reader_load(AT_FDCWD, process_path, &json, err)
						   : 0 };

	process_read(&reader, json ?: fcvm_json_get(container->record, "process"), process);
	int r = reader.result ?: process_path ? 0 : take_command(command, &process->order, err);

	if (r == 0 && (is_detached && process_has_terminal(process)) != !!console_socket)
		return fcvm_fail(err, -EINVAL,
				 "a detached terminal and --console-socket go together");
	return r;
}

static int check_running(const struct container *container, struct fcvm_error *err)
{
	enum status status = container_status(container);

	if (status != STATUS_CREATED && status != STATUS_RUNNING)
		return fcvm_fail(err, -ESRCH, "cannot exec in a %s container", status_name(status));
	return 0;
}

/* With a `command` socket, that hears how the start went, and a failure is not reported here. */
static int stand_in_for(const struct container *container, const struct process *process,
			int command, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	struct stand_in stand_in = STAND_IN_INIT;

	fcvm_close_strays((int[]){ container->fd, command }, 2);
	int r = process_encode(process, container->id, &fields, err)
			?: stand_in_prepare(&stand_in, process, console_socket, err);
	if (r == 0)
		r = container_connect(container, &stand_in.control, err)
			    ?: stand_in_start(&stand_in, &fields, err);
	if (r == 0)
		r = stand_in_confine(err);
	if (command >= 0)
		r = stand_in_tell(command, r, err);
	if (r == 0 && stand_in.has_terminal && !is_detached)
		cli_terminal_take();
	if (r == 0) {
		struct fcvm_exit exit = stand_in_wait(&stand_in, -1);

		cli_terminal_restore();
		if (exit.error.message[0] && !exit.out_of_memory)
			cli_report("%s", exit.error.message);
		r = exit.status;
	}
	fcvm_control_close(&stand_in.control);
	return r;
}

static int detach(const struct container *container, const struct process *process,
		  struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int socket = -1;
	pid_t pid = stand_in_fork(&socket, err);

	if (pid == 0) {
		int r = stand_in_for(container, process, socket, err);

		_exit(r < 0 ? FCVM_EXIT_FAILURE : r);
	}
	int r = pid < 0 ? pid : stand_in_hear(socket, err) ?: stand_in_write_pid(pid_path, pid, err);

	if (r < 0 && pid > 0)
		kill(pid, SIGKILL);
	return r;
}

static int run(char **operands, struct fcvm_error *err)
{
	AUTO_CONTAINER struct container container = CONTAINER_INIT;
	struct process process = { 0 };

	int r = container_open(global_options.root, operands[0], &container, err)
			?: check_running(&container, err);
	if (r == 0)
		r = read_process(&container, operands + 1, &process, err);
	if (r == 0 && is_detached)
		r = detach(&container, &process, err);
	else if (r == 0)
		r = stand_in_write_pid(pid_path, getpid(), err)
			    ?: stand_in_for(&container, &process, -1, err);
	fcvm_process_free(&process.order);
	return r;
}

static const struct fcvm_option options[] = {
	{ "process", "FILE", "the process, as in config.json", fcvm_as_text, &process_path },
	{ "detach", NULL, "return once it has started", fcvm_as_flag, &is_detached },
	{ "pid-file", "FILE", "write the stand-in's process id here", fcvm_as_text, &pid_path },
	{ "console-socket", "PATH", "send the terminal's master here", fcvm_as_text,
	  &console_socket },
	{ "tty", NULL, "give COMMAND a terminal", fcvm_as_flag, &has_terminal },
	{ "env", "NAME=VALUE", "set a variable for it", fcvm_as_item, &variables },
	{ "cwd", "DIR", "run it here", fcvm_as_text, &directory },
	{ "user", "UID[:GID]", "run it as this user", fcvm_as_text, &user },
	{ "preserve-fds", "0", "no descriptor can be passed into a VM", fcvm_as_number,
	  &preserved_count, 0, 0 },
	{ 0 },
};

const struct cli_command exec_command = {
	"exec",
	"ID [COMMAND...]",
	"Run a process in a container, and exit with its status.",
	options,
	1,
	CLI_ANY_NUMBER,
	run,
};
