/* fcvm-fusepipe: a directory as FUSE over any stream of bytes, and the way to mount it. */
#include <signal.h>

#include "commands.h"

int main(int argc, char **argv)
{
	(void)argc;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	return cli_main("fcvm-fusepipe",
			(const struct cli_command *const[]){ &serve_command, &mount_command,
							     &seed_command, &unpack_command, NULL },
			argv);
}
