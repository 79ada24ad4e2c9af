/*
 * Prints the filters as C, during the build, so that no program spends its start compiling one.
 * With --strict, a call that no list names kills the process, which is how the tests find one.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "config.h"
#include "rules.h"

#define MAX_LISTS 8
#define I386_SOCKETCALL 102

struct filter {
	const char *name;
	const struct rule *lists[MAX_LISTS];
	bool allows_the_rest;
	bool covers_32_bits;
};

#define OURS any_program, FCVM_IS_SANITIZED ? sanitizers : any_program
#define PULLING OURS, threads, stored_files, loading_libraries, loader, puller

static const struct filter filters[] = {
	{ "runner", { OURS, threads, stored_files, passing_descriptors, runner } },
	{ "stand_in", { OURS, passing_descriptors, stand_in } },
	{ "keeper", { OURS, passing_descriptors, keeper } },
	{ "resolver", { OURS, threads, passing_descriptors, resolver } },
	{ "gateway", { OURS, threads, passing_descriptors, loading_libraries, gateway } },
	{ "volume_server", { OURS, threads, stored_files, passing_descriptors, volume_server } },
	{ "memory_server", { OURS, threads, stored_files, passing_descriptors, memory_server } },
	{ "family_server",
	  { OURS, threads, stored_files, passing_descriptors, memory_server, family_server } },
	{ "disk_server", { OURS, threads, stored_files, passing_descriptors, disk_server } },
	{ "loader", { OURS, stored_files, loading_libraries, loader } },
	{ "puller", { PULLING, without_local_services } },
	{ "local_puller", { PULLING, with_local_services } },
	{ "unpacker", { OURS, stored_files, passing_descriptors, loading_libraries, unpacker } },
	{ "shim", { OURS, threads, passing_descriptors, shim } },
	{ "slirp", { any_program, passing_descriptors, loading_libraries, slirp } },
	{ "vmm", { vmm }, .allows_the_rest = true },
	{ "served_vmm", { vmm, served_memory }, .allows_the_rest = true },
	{ "exclusive_open", { exclusive_open }, .allows_the_rest = true },
	{ "container", { container }, .allows_the_rest = true, .covers_32_bits = true },
};

static void check(int result, const char *filter)
{
	if (result >= 0)
		return;
	fprintf(stderr, "cannot compile the filter %s: %s\n", filter, strerror(-result));
	exit(EXIT_FAILURE);
}

/* arm64 has only the later call of each pair, which its C library makes in place of the first. */
static int call_here(int call)
{
	static const int successors[][2] = {
		{ SCMP_SYS(access), SCMP_SYS(faccessat) },
		{ SCMP_SYS(chmod), SCMP_SYS(fchmodat) },
		{ SCMP_SYS(dup2), SCMP_SYS(dup3) },
		{ SCMP_SYS(epoll_wait), SCMP_SYS(epoll_pwait) },
		{ SCMP_SYS(lchown), SCMP_SYS(fchownat) },
		{ SCMP_SYS(mkdir), SCMP_SYS(mkdirat) },
		{ SCMP_SYS(readlink), SCMP_SYS(readlinkat) },
		{ SCMP_SYS(symlink), SCMP_SYS(symlinkat) },
	};

	for (size_t i = 0; i < sizeof(successors) / sizeof(*successors); i++)
		if (call == successors[i][0] && strcmp(FCVM_CPU_FAMILY, "aarch64") == 0)
			return successors[i][1];
	return call;
}

static void add_list(scmp_filter_ctx context, const struct rule *rule, uint32_t otherwise,
		     const char *name)
{
	for (; rule->call != __NR_SCMP_ERROR; rule++) {
		uint32_t action =
			rule->error ? SCMP_ACT_ERRNO((unsigned)rule->error) : SCMP_ACT_ALLOW;

		if (rule->is_intercepted)
			action = SCMP_ACT_NOTIFY;
		if (action != otherwise && !rule->is_nameless)
			check(seccomp_rule_add_array(context, action, call_here(rule->call),
						     rule->only.op != 0, &rule->only),
			      name);
	}
}

/* libseccomp can carry only a name over to another architecture, so these go before its program. */
static void refuse_nameless(const struct rule *rule, FILE *program)
{
	for (; rule->call != __NR_SCMP_ERROR; rule++) {
		const struct sock_filter refusal[] = {
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)rule->call, 0, 1),
			BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ERRNO(ENOSYS)),
		};

		if (rule->is_nameless && write(fileno(program), refusal, sizeof(refusal)) < 0)
			check(-errno, "of calls with no name");
	}
}

/*
 * socketcall(2) has its arguments in memory, so libseccomp turns a rule against one family into one
 * against every socket. This goes before its program.
 */
static void allow_socketcall(FILE *program)
{
	const struct sock_filter exception[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AUDIT_ARCH_I386, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, I386_SOCKETCALL, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ALLOW),
	};

	if (write(fileno(program), exception, sizeof(exception)) < 0)
		check(-errno, "of socketcall");
}

static void print_program(const char *name, FILE *program)
{
	unsigned count = 0;

	printf("\nstatic struct sock_filter %s[] = {\n", name);
	for (struct sock_filter each; fread(&each, sizeof(each), 1, program) == 1; count++)
		printf("\t{ %#x, %u, %u, %#x },\n", each.code, each.jt, each.jf, each.k);
	printf("};\nconst struct sock_fprog fcvm_filter_%s = { %u, %s };\n", name, count, name);
}

/* ENOSYS is what makes a newer library fall back on an older call. */
static void compile(const struct filter *filter, bool is_strict)
{
	uint32_t refusal = is_strict ? SCMP_ACT_KILL_PROCESS : SCMP_ACT_ERRNO(ENOSYS);
	uint32_t otherwise = filter->allows_the_rest ? SCMP_ACT_ALLOW : refusal;
	scmp_filter_ctx context = seccomp_init(otherwise);
	uint32_t architecture = seccomp_arch_resolve_name(FCVM_CPU_FAMILY);
	FILE *program = tmpfile();

	check(context && program ? 0 : -ENOMEM, filter->name);
	/* In a cross-build, this program runs on another architecture than the filters do. */
	if (architecture != seccomp_arch_native())
		check(seccomp_arch_add(context, architecture)
			      ?: seccomp_arch_remove(context, SCMP_ARCH_NATIVE),
		      filter->name);
	check(seccomp_attr_set(context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS),
	      filter->name);
	/* As a tree, which the kernel is quicker to load. */
	check(seccomp_attr_set(context, SCMP_FLTATR_CTL_OPTIMIZE, 2), filter->name);
	if (filter->covers_32_bits)
		check(seccomp_arch_add(context, architecture == SCMP_ARCH_X86_64 ? SCMP_ARCH_X86
										 : SCMP_ARCH_ARM),
		      filter->name);
	if (filter->covers_32_bits && architecture == SCMP_ARCH_X86_64)
		allow_socketcall(program);
	for (size_t i = 0; i < MAX_LISTS && filter->lists[i]; i++) {
		add_list(context, filter->lists[i], otherwise, filter->name);
		refuse_nameless(filter->lists[i], program);
	}
	check(seccomp_export_bpf(context, fileno(program)), filter->name);
	rewind(program);
	print_program(filter->name, program);
	fclose(program);
	seccomp_release(context);
}

int main(int argc, char **argv)
{
	/* The kernel that builds need not be the one that runs. */
	check(seccomp_api_set(5), "");
	puts("#include \"confine/filters.h\"");
	for (size_t i = 0; i < sizeof(filters) / sizeof(*filters); i++)
		compile(&filters[i], argc > 1 && strcmp(argv[1], "--strict") == 0);
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
