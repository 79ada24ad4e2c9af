#include "identity.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/random.h>

#include "connections.h"
#include "core/clock.h"
#include "generation.h"
#include "names.h"
#include "network.h"

#define MAX_SEED_SIZE 64

static int random_fd = -1;

int identity_prepare(struct fcvm_error *err)
{
	random_fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
	if (random_fd < 0)
		return fcvm_fail_errno(err, "open /dev/urandom");
	return network_prepare(err) ?: names_create_files(err) ?: generation_create(err);
}

int identity_set_clock(struct fcvm_bytes fields, struct fcvm_error *err)
{
	int64_t now_ns = (int64_t)fcvm_get_number(fields, FCVM_FIELD_TIME_NS, 0);
	struct timespec now = { now_ns / FCVM_NS_PER_S, now_ns % FCVM_NS_PER_S };

	if (now_ns > 0 && clock_settime(CLOCK_REALTIME, &now) < 0)
		return fcvm_fail_errno(err, "set the clock");
	return 0;
}

static int reseed(struct fcvm_bytes seed, struct fcvm_error *err)
{
	/* struct rand_pool_info, with room for the bytes. */
	struct {
		int entropy_bits, size;
		uint8_t bytes[MAX_SEED_SIZE];
	} pool = { .size = (int)MIN(seed.length, MAX_SEED_SIZE) };

	if (pool.size == 0)
		return fcvm_fail(err, -EPROTO, "the host sent no entropy");
	pool.entropy_bits = 8 * pool.size;
	memcpy(pool.bytes, seed.data, (size_t)pool.size);
	/* Without the second call, the new entropy would be used only within a minute. */
	if (ioctl(random_fd, RNDADDENTROPY, &pool) < 0 || ioctl(random_fd, RNDRESEEDCRNG) < 0)
		return fcvm_fail_errno(err, "reseed the random number generator");
	return 0;
}

int identity_assume(struct fcvm_bytes fields, bool has_workload, struct fcvm_error *err)
{
	int r = identity_set_clock(fields, err);
	if (r == 0)
		r = reseed(fcvm_get_bytes(fields, FCVM_FIELD_SEED), err) ?: generation_advance(err);
	connections_reset(fcvm_get_bytes(fields, FCVM_FIELD_PEERS));
	if (r == 0)
		r = network_set((unsigned)fcvm_get_number(fields, FCVM_FIELD_MTU, 0), has_workload,
				err);
	return r < 0 ? r : names_assume(fields, err);
}
