/* Stands in for a guest's busybox: everything is a directory, and tar sends /tmp/evil.tar. */
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	if (argc < 1 || strcmp(argv[0], "tar") != 0)
		return puts("directory") < 0;
	FILE *archive = fopen("/tmp/evil.tar", "r");

	for (int byte; archive && (byte = getc(archive)) != EOF;)
		putchar(byte);
	return !archive || fclose(archive) != 0;
}
