#include "store/member.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/io.h"
#include "store/vmdir.h"

/* In the VM's directory. */
#define OWN_LINK "member"

#define ADDRESSES "addresses"

/*
 * An empty file NAMES/NAME/ADDRESS spares a look-up the reading of every member's. It is only a
 * hint, and may outlast its VM until the address is given out again.
 */
#define NAMES "names"

#define FIRST_OFFSET 2
#define MAX_FILE_SIZE ((size_t)FCVM_MAX_MEMBER_NAMES * (FCVM_MAX_NAME_LENGTH + 1))

struct path {
	char text[sizeof(NAMES) + FCVM_MAX_NAME_LENGTH + sizeof(struct fcvm_address_text) + 1];
};

static struct path member_path(const char *address)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), ADDRESSES "/%s", address);
	return path;
}

/* With an empty `address`, the name's directory. */
static struct path hint_path(const char *name, const char *address)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), NAMES "/%s/%s", name, address);
	for (char *c = path.text; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	return path;
}

int fcvm_members_lay_out(int dirfd)
{
	return mkdirat(dirfd, ADDRESSES, 0700) < 0 || mkdirat(dirfd, NAMES, 0700) < 0 ? fcvm_errno()
										      : 0;
}

static void read_names(int fd, struct fcvm_list *names)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	fcvm_read_to_end(fd, MAX_FILE_SIZE, &contents);
	for (char *rest = fcvm_buffer_text(&contents), *name; (name = strsep(&rest, "\n"));)
		if (fcvm_is_valid_name(name))
			fcvm_list_add(names, name);
}

static int open_member(const struct fcvm_netdir *network, const char *address)
{
	return openat(network->fd, member_path(address).text, O_RDONLY | O_CLOEXEC);
}

/* `own` is the status of a file that may have it. */
static bool is_taken(const struct fcvm_netdir *network, const char *address, const struct stat *own)
{
	struct stat status;

	return fstatat(network->fd, member_path(address).text, &status, 0) == 0 &&
	       status.st_nlink > 1 && status.st_ino != own->st_ino;
}

static int choose_address(const struct fcvm_netdir *network, const char *wanted,
			  const struct stat *own, struct fcvm_address *ret, struct fcvm_error *err)
{
	uint32_t last = (1U << (32 - network->subnet.prefix_length)) - 2;

	if (!*wanted) {
		for (uint32_t offset = FIRST_OFFSET; offset <= last; offset++) {
			*ret = fcvm_netdir_address(network, offset);
			if (!is_taken(network, fcvm_address_format(ret).text, own))
				return 0;
		}
		return fcvm_fail(err, -ENOSPC, "all %u addresses of network %s are taken", last - 1,
				 network->name);
	}
	int r = fcvm_address_parse(wanted, ret, err);
	if (r < 0)
		return r;
	uint32_t offset = ntohl(ret->v4.s_addr) - ntohl(network->subnet.v4.s_addr);
	const struct fcvm_address lowest = fcvm_netdir_address(network, FIRST_OFFSET),
				  highest = fcvm_netdir_address(network, last);

	if (ret->family != AF_INET || offset < FIRST_OFFSET || offset > last)
		return fcvm_fail(err, -EINVAL, "network %s has the addresses %s to %s, and not %s",
				 network->name, fcvm_address_format(&lowest).text,
				 fcvm_address_format(&highest).text, wanted);
	if (is_taken(network, fcvm_address_format(ret).text, own))
		return fcvm_fail(err, -EADDRINUSE, "another VM has the address %s in network %s",
				 wanted, network->name);
	return 0;
}

static void drop_stale_hints(const struct fcvm_netdir *network, const char *address,
			     const struct fcvm_list *kept)
{
	FCVM_AUTO_CLOSE int fd = open_member(network, address);
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	if (fd >= 0)
		read_names(fd, &names);
	for (size_t i = 0; i < names.count; i++) {
		if (fcvm_list_has(kept, names.items[i]))
			continue;
		unlinkat(network->fd, hint_path(names.items[i], address).text, 0);
		unlinkat(network->fd, hint_path(names.items[i], "").text, AT_REMOVEDIR);
	}
}

static int write_names(const struct fcvm_netdir *network, const char *address,
		       const struct fcvm_list *names, int fd)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->items[i];

		mkdirat(network->fd, hint_path(name, "").text, 0700);
		if (mknodat(network->fd, hint_path(name, address).text, S_IFREG | 0600, 0) < 0 &&
		    errno != EEXIST)
			return fcvm_errno();
		fcvm_buffer_printf(&contents, "%s\n", name);
	}
	if (contents.failed || names->failed)
		return -ENOMEM;
	return fcvm_pwrite_all(fd, contents.data, contents.length, 0)
		       ?: ftruncate(fd, (off_t)contents.length) < 0 ? fcvm_errno()
								    : 0;
}

static int link_address(const struct fcvm_netdir *network, const char *address, int vm_fd,
			const struct stat *own)
{
	struct path path = member_path(address);
	struct stat status;

	if (fstatat(network->fd, path.text, &status, 0) == 0 && status.st_ino == own->st_ino)
		return 0;
	unlinkat(network->fd, path.text, 0);
	return linkat(vm_fd, OWN_LINK, network->fd, path.text, 0) < 0 ? fcvm_errno() : 0;
}

int fcvm_member_claim(const struct fcvm_netdir *network, const struct fcvm_member_order *order,
		      struct fcvm_address *ret_address, struct fcvm_error *err)
{
	FCVM_AUTO_CLOSE int fd = openat(order->vm_fd, OWN_LINK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct stat own;

	if (fd < 0 || fstat(fd, &own) < 0)
		return fcvm_fail_errno(err, "join network %s", network->name);
	if (order->names.count > FCVM_MAX_MEMBER_NAMES)
		return fcvm_fail(err, -E2BIG, "a VM can have %d names in a network at most",
				 FCVM_MAX_MEMBER_NAMES);
	FCVM_AUTO_CLOSE int lock = fcvm_netdir_lock(network, err);

	int r = lock < 0 ? lock : choose_address(network, order->address, &own, ret_address, err);
	if (r < 0)
		return r;
	const struct fcvm_address_text address = fcvm_address_format(ret_address);

	drop_stale_hints(network, address.text, &order->names);
	r = link_address(network, address.text, order->vm_fd, &own)
		    ?: write_names(network, address.text, &order->names, fd);
	return r < 0 ? fcvm_fail_code(err, r, "join network %s", network->name) : fcvm_take_fd(&fd);
}

/* Unlike flock(2), this kind can be looked at without being taken. */
int fcvm_member_announce(int member_fd)
{
	return fcntl(member_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0
		       ? fcvm_errno()
		       : 0;
}

void fcvm_member_names(const struct fcvm_netdir *network, struct in_addr address,
		       struct fcvm_list *names)
{
	char text[INET_ADDRSTRLEN];
	FCVM_AUTO_CLOSE int fd =
		open_member(network, inet_ntop(AF_INET, &address, text, sizeof(text)));
	struct flock lock = { .l_type = F_WRLCK };

	if (fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK)
		read_names(fd, names);
}

static bool answers_to(const struct fcvm_netdir *network, struct in_addr address, const char *name)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };

	fcvm_member_names(network, address, &names);
	for (size_t i = 0; i < names.count; i++)
		if (strcasecmp(names.items[i], name) == 0)
			return true;
	return false;
}

size_t fcvm_members_resolve(const struct fcvm_netdir *network, const char *name,
			    struct in_addr *found, size_t room)
{
	FCVM_AUTO_LIST struct fcvm_list hints = { 0 };
	size_t count = 0;

	if (fcvm_is_valid_name(name))
		fcvm_list_dir(network->fd, hint_path(name, "").text, &hints);
	for (size_t i = 0; i < hints.count && count < room; i++)
		count += inet_pton(AF_INET, hints.items[i], &found[count]) == 1 &&
			 answers_to(network, found[count], name);
	return count;
}

bool fcvm_members_find_any(const struct fcvm_netdir *network, struct fcvm_list *names)
{
	FCVM_AUTO_LIST struct fcvm_list addresses = { 0 };

	fcvm_list_dir(network->fd, ADDRESSES, &addresses);
	for (size_t i = 0; i < addresses.count && names->count == 0; i++) {
		if (!is_taken(network, addresses.items[i], &(struct stat){ 0 }))
			continue;
		FCVM_AUTO_CLOSE int fd = open_member(network, addresses.items[i]);

		read_names(fd, names);
		/* A power cut can leave the file empty. */
		fcvm_list_add(names, addresses.items[i]);
	}
	return names->count > 0;
}

static void add_name(struct fcvm_list *names, const char *name)
{
	if (fcvm_is_valid_name(name) && !fcvm_list_has(names, name))
		fcvm_list_add(names, name);
}

void fcvm_member_list_names(const cJSON *vm_record, struct fcvm_list *names)
{
	const cJSON *config = fcvm_json_get(vm_record, "config"), *alias;
	char short_id[FCVM_SHORT_ID_LENGTH + 1];

	snprintf(short_id, sizeof(short_id), "%s", fcvm_json_text(vm_record, "vm_id"));
	add_name(names, fcvm_json_text(vm_record, "name"));
	add_name(names, short_id);
	add_name(names, fcvm_json_text(config, "hostname"));
	cJSON_ArrayForEach(alias, fcvm_json_get(config, "network_aliases"))
		add_name(names, cJSON_GetStringValue(alias) ?: "");
}
