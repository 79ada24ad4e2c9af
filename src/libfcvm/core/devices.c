#include "core/devices.h"

#include "core/container_order.h"

#define TUN_MINOR 200
#define FUSE_MINOR 229

const struct fcvm_device fcvm_devices[] = {
	{ "/dev/null", 1, 3 },
	{ "/dev/zero", 1, 5 },
	{ "/dev/full", 1, 7 },
	{ "/dev/random", 1, 8 },
	{ "/dev/urandom", 1, 9 },
	{ "/dev/tty", 5, 0 },
	{ NULL, 5, 2 }, /* ptmx */
	{ "/dev/fuse", FCVM_MISC_MAJOR, FUSE_MINOR, FCVM_CONTAINER_FUSE },
	{ "/dev/net/tun", FCVM_MISC_MAJOR, TUN_MINOR, FCVM_CONTAINER_TUN },
};

const size_t fcvm_device_count = FCVM_COUNT(fcvm_devices);
