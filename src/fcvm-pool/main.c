/* fcvm-pool: keeps VMs restored, and hands one over in place of a start. */
#include "commands.h"

int main(int argc, char **argv)
{
	static const struct cli_command *const commands[] = { &serve_command, &pods_command,
							      &claim_command, NULL };

	(void)argc;
	return cli_main("fcvm-pool", commands, argv);
}
