#include "identity.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/random.h>

#include "core/clock.h"
#include "core/io.h"

#define MAX_SEED_SIZE 64
#define MAX_HOSTS_SIZE (16 * FCVM_MIB)
#define OWN_ADDRESS "127.0.1.1\t"

static const char standard_hosts[] = "127.0.0.1\tlocalhost\n"
				     "::1\tlocalhost ip6-localhost ip6-loopback\n"
				     "ff02::1\tip6-allnodes\n"
				     "ff02::2\tip6-allrouters\n";

/* Where user-mode networks have theirs. With no network, look-ups fail at once. */
static const char standard_resolver[] = "nameserver 10.0.2.3\n";

/* Kept open, which spares each clone the path look-ups. */
static int hostname_fd = -1, hosts_fd = -1, random_fd = -1;
static char current_name[HOST_NAME_MAX + 1];

static int create_file(const char *path, const char *contents)
{
	FCVM_AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	int r = fd < 0 ? fcvm_errno() : fcvm_write_all(fd, contents, strlen(contents));

	return r < 0 ? r : fcvm_take_fd(&fd);
}

int identity_create_files(struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int resolver_fd =
		create_file(IDENTITY_DIR "/resolv.conf", standard_resolver);

	hostname_fd = create_file(IDENTITY_DIR "/hostname", "");
	hosts_fd = create_file(IDENTITY_DIR "/hosts", standard_hosts);
	random_fd = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
	if (resolver_fd < 0 || hostname_fd < 0 || hosts_fd < 0 || random_fd < 0)
		return fcvm_fail_errno(err, "make the files in " IDENTITY_DIR);
	return 0;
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

/* In place, because the container has the file itself mounted. */
static int rewrite(int fd, const struct fcvm_buffer *contents)
{
	off_t old_size = lseek(fd, 0, SEEK_END);
	int r = contents->failed ? -ENOMEM
				 : fcvm_pwrite_all(fd, contents->data, contents->length, 0);

	if (r == 0 && old_size > (off_t)contents->length &&
	    ftruncate(fd, (off_t)contents->length) < 0)
		return fcvm_errno();
	return r;
}

/* Replaces the line with the old name, and keeps the lines that the workload added. */
static int rename_in_hosts(const char *name)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer old = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer new = { 0 };
	char line[sizeof(OWN_ADDRESS) + HOST_NAME_MAX + 1];
	size_t line_length =
		(size_t)(stpcpy(stpcpy(stpcpy(line, OWN_ADDRESS), current_name), "\n") - line);

	lseek(hosts_fd, 0, SEEK_SET);
	int r = fcvm_read_to_end(hosts_fd, MAX_HOSTS_SIZE, &old);
	if (r < 0)
		return r;
	const uint8_t *found = memmem(old.data, old.length, line, line_length);
	size_t before = found ? (size_t)(found - old.data) : old.length;
	size_t after = found ? before + line_length : old.length;

	fcvm_buffer_append(&new, old.data, before);
	if (before > 0 && old.data[before - 1] != '\n')
		fcvm_buffer_append_text(&new, "\n");
	stpcpy(stpcpy(stpcpy(line, OWN_ADDRESS), name), "\n");
	fcvm_buffer_append_text(&new, line);
	fcvm_buffer_append(&new, old.data + after, old.length - after);
	return rewrite(hosts_fd, &new);
}

/* The container shares the VM's UTS namespace, so one call names both. */
static int set_hostname(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };

	fcvm_buffer_append_text(&line, name);
	fcvm_buffer_append_text(&line, "\n");
	int r = sethostname(name, strlen(name)) < 0 ? fcvm_errno() : rewrite(hostname_fd, &line);
	if (r == 0)
		r = rename_in_hosts(name);
	if (r < 0)
		return fcvm_fail_code(err, r, "set the host name");
	memcpy(current_name, name, strlen(name) + 1);
	return 0;
}

int identity_assume(struct fcvm_bytes fields, struct fcvm_error *err)
{
	char name[sizeof(current_name)];

	fcvm_get_text(fields, FCVM_FIELD_HOSTNAME, name, sizeof(name));
	int r = identity_set_clock(fields, err);
	if (r == 0)
		r = reseed(fcvm_get_bytes(fields, FCVM_FIELD_SEED), err);
	if (r == 0)
		r = set_hostname(name, err);
	return r;
}
