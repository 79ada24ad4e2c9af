/* Preloaded, it has programs believe in a kernel with pages of 16 KiB. */
#include <unistd.h>

int getpagesize(void)
{
	return 16384;
}
