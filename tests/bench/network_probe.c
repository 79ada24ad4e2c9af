/*
 * Usage: network-probe MODE
 *
 * Becomes fcvm-net, which runs it again in a runner's place. Prints the milliseconds until then,
 * and until the network was up.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	const char *number = getenv("FCVM_NET_FD");
	double entered_ms = now_ms();
	char line[4096] = "";

	if (argc != 2)
		errx(2, "expected a mode");
	if (!number) {
		snprintf(line, sizeof(line), "%f", entered_ms);
		execlp("fcvm-net", "fcvm-net", "--network", argv[1], argv[0], line, NULL);
		err(1, "fcvm-net");
	}
	FILE *keeper = fdopen((int)strtol(number, NULL, 10), "r");
	double start_ms = strtod(argv[1], NULL);

	if (!keeper || !fgets(line, sizeof(line), keeper) || write(fileno(keeper), "up\n", 3) < 0 ||
	    !fgets(line, sizeof(line), keeper) || strcmp(line, "ok\n") != 0)
		errx(1, "the network did not come up: %s", line);
	return printf("%f %f\n", entered_ms - start_ms, now_ms() - start_ms) < 0;
}
