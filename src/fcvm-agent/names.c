#include "names.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/utsname.h>

#include "core/addresses.h"
#include "core/io.h"
#include "network.h"

#define MAX_HOSTS_SIZE (16 * FCVM_MIB)

static const char standard_hosts[] = "127.0.0.1\tlocalhost\n"
				     "::1\tlocalhost ip6-localhost ip6-loopback\n"
				     "ff02::1\tip6-allnodes\n"
				     "ff02::2\tip6-allrouters\n";

/* Kept open, which spares each clone the path look-ups. */
static int hostname_fd = -1, hosts_fd = -1, resolver_fd = -1;

/* What the agent last wrote, as opposed to what the workload has made of it. */
static struct fcvm_buffer own_hosts, own_resolver;

/* The lines that the host last sent. */
static struct fcvm_buffer given_hosts;

static int create_file(const char *path, const char *contents)
{
	FCVM_AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	int r = fd < 0 ? fcvm_errno() : fcvm_write_all(fd, contents, strlen(contents));

	return r < 0 ? r : fcvm_take_fd(&fd);
}

int names_create_files(struct fcvm_error *err)
{
	resolver_fd = create_file(NAMES_DIR "/resolv.conf", "");
	hostname_fd = create_file(NAMES_DIR "/hostname", "");
	hosts_fd = create_file(NAMES_DIR "/hosts", standard_hosts);
	if (resolver_fd < 0 || hostname_fd < 0 || hosts_fd < 0)
		return fcvm_fail_errno(err, "make the files in " NAMES_DIR);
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

/* Takes a line, with its end if it has one, off `text`. */
static struct fcvm_bytes take_line(struct fcvm_bytes *text)
{
	const uint8_t *end = memchr(text->data, '\n', text->length);
	struct fcvm_bytes line = { text->data,
				   end ? (size_t)(end - text->data) + 1 : text->length };

	*text = (struct fcvm_bytes){ text->data + line.length, text->length - line.length };
	return line;
}

static bool are_equal(struct fcvm_bytes a, struct fcvm_bytes b)
{
	return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

static bool has_line(struct fcvm_bytes text, struct fcvm_bytes line)
{
	while (text.length > 0)
		if (are_equal(take_line(&text), line))
			return true;
	return false;
}

static void append_full_name(const char *name, struct fcvm_buffer *line)
{
	struct utsname system;

	if (uname(&system) == 0 && *system.domainname && strcmp(system.domainname, "(none)") != 0)
		fcvm_buffer_printf(line, "%s.%s ", name, system.domainname);
}

/* Replaces the agent's own lines, and keeps those that the workload added. */
static int set_hosts(const char *name, struct fcvm_bytes more)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer old = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer new = { 0 };

	lseek(hosts_fd, 0, SEEK_SET);
	int r = fcvm_read_to_end(hosts_fd, MAX_HOSTS_SIZE, &old);
	if (r < 0)
		return r;
	for (struct fcvm_bytes rest = fcvm_bytes_of(&old); rest.length > 0;) {
		struct fcvm_bytes line = take_line(&rest);

		if (!has_line(fcvm_bytes_of(&own_hosts), line))
			fcvm_buffer_append(&new, line.data, line.length);
	}
	if (new.length > 0 && new.data[new.length - 1] != '\n')
		fcvm_buffer_append_text(&new, "\n");

	/* A server that binds to its own name must be reachable through a published port. */
	own_hosts.length = 0;
	fcvm_buffer_append_text(&own_hosts, network_is_up() ? FCVM_GUEST_IPV4 "\t" : "127.0.1.1\t");
	append_full_name(name, &own_hosts);
	fcvm_buffer_append_text(&own_hosts, name);
	fcvm_buffer_append_text(&own_hosts, "\n");
	fcvm_buffer_append(&own_hosts, more.data, more.length);
	fcvm_buffer_append(&new, own_hosts.data, own_hosts.length);
	return rewrite(hosts_fd, &new);
}

/* The workload's changes stay, unless the host has new settings. */
static int set_resolver(struct fcvm_bytes text)
{
	if (are_equal(text, fcvm_bytes_of(&own_resolver)))
		return 0;
	own_resolver.length = 0;
	fcvm_buffer_append(&own_resolver, text.data, text.length);
	return rewrite(resolver_fd, &own_resolver);
}

/* The container shares the VM's UTS namespace, so one call names both. */
int names_assume(struct fcvm_bytes fields, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer line = { 0 };
	struct fcvm_bytes hosts = fcvm_get_bytes(fields, FCVM_FIELD_HOSTS);
	char name[HOST_NAME_MAX + 1];

	given_hosts.length = 0;
	fcvm_buffer_append(&given_hosts, hosts.data, hosts.length);
	fcvm_get_text(fields, FCVM_FIELD_HOSTNAME, name, sizeof(name));
	fcvm_buffer_append_text(&line, name);
	fcvm_buffer_append_text(&line, "\n");
	int r = sethostname(name, strlen(name)) < 0 ? fcvm_errno() : rewrite(hostname_fd, &line);
	if (r == 0)
		r = set_hosts(name, hosts);
	if (r == 0)
		r = set_resolver(fcvm_get_bytes(fields, FCVM_FIELD_RESOLVER));
	return r < 0 ? fcvm_fail_code(err, r, "set the host name") : 0;
}

int names_note_domain(struct fcvm_error *err)
{
	char name[HOST_NAME_MAX + 1] = "";

	gethostname(name, sizeof(name));
	int r = given_hosts.failed ? -ENOMEM : set_hosts(name, fcvm_bytes_of(&given_hosts));

	return r < 0 ? fcvm_fail_code(err, r, "set the domain name") : 0;
}
