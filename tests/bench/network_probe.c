/* Stands in for a runner under fcvm-net: has the network brought up, and says "ready". */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(void)
{
	const char *number = getenv("FCVM_NET_FD");
	char line[4096];

	if (number) {
		FILE *keeper = fdopen((int)strtol(number, NULL, 10), "r");

		if (!keeper || !fgets(line, sizeof(line), keeper) ||
		    write(fileno(keeper), "up\n", 3) < 0 || !fgets(line, sizeof(line), keeper) ||
		    strcmp(line, "ok\n") != 0)
			errx(1, "the network did not come up");
	}
	return puts("ready") < 0;
}
