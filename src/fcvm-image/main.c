/* fcvm-image: from archives, registries and containers to read-only disks, and back to archives. */
#include <signal.h>
#include <sys/stat.h>

#include "commands.h"
#include "store/vmdir.h"

int open_store(struct fcvm_store *store, struct fcvm_error *err)
{
	int r = fcvm_store_open(store, err);

	if (r == 0)
		fcvm_vmdir_sweep(store);
	return r;
}

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = {
		&pull_command,		&push_command,
		&load_command,		&import_command,
		&commit_command,	&export_command,
		&save_command,		&list_command,
		&inspect_command,	&tag_command,
		&remove_command,	&prune_command,
		&snapshot_push_command, &snapshot_pull_command,
		&login_command,		&logout_command,
		&guest_command,		&download_command,
		&disk_command,		&kernel_command,
		&extract_command,	NULL,
	};

	(void)argc;
	signal(SIGXFSZ, SIG_IGN);
	return cli_main("fcvm-image", commands, argv);
}
