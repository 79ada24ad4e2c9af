#include "spec/seccomp_profile.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>

#include <linux/filter.h>
#include <linux/seccomp.h>

#include "config.h"
#include "core/io.h"
#include "text/capabilities.h"
#include "text/json.h"
#include "text/parse.h"

#define LIBRARY "libseccomp.so.2"
#define MAX_ARGUMENTS 6
#define MAX_ERRNO 4095

/* libseccomp's time grows faster than its input. */
#define MAX_RULES 2048

struct compiler {
	void *library;
	__typeof__(seccomp_init) *init;
	__typeof__(seccomp_release) *release;
	__typeof__(seccomp_api_set) *api_set;
	__typeof__(seccomp_arch_add) *arch_add;
	__typeof__(seccomp_arch_native) *arch_native;
	__typeof__(seccomp_syscall_resolve_name) *syscall_resolve_name;
	__typeof__(seccomp_rule_add_array) *rule_add_array;
	__typeof__(seccomp_export_bpf) *export_bpf;

	scmp_filter_ctx context;
	uint64_t capabilities;
	uint32_t otherwise;
	int last_call; /* the highest number that the profile names */
	unsigned rule_count;
};

#define BIND(compiler, name)                                                                       \
	((compiler)->name =                                                                        \
		 (__typeof__((compiler)->name))dlsym((compiler)->library, "seccomp_" #name))

static int open_compiler(struct compiler *compiler, struct fcvm_error *err)
{
	compiler->library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
	/* The host's kernel is not the one that will run the program. */
	if (compiler->library && BIND(compiler, init) && BIND(compiler, release) &&
	    BIND(compiler, api_set) && BIND(compiler, arch_add) && BIND(compiler, arch_native) &&
	    BIND(compiler, syscall_resolve_name) && BIND(compiler, rule_add_array) &&
	    BIND(compiler, export_bpf) && compiler->api_set(3) == 0)
		return 0;
	return fcvm_fail(err, -ENOENT, "it needs " LIBRARY "; install libseccomp 2.4 or later");
}

static void close_compiler(struct compiler *compiler)
{
	if (compiler->context)
		compiler->release(compiler->context);
	if (compiler->library)
		dlclose(compiler->library);
}

static bool is_x86(void)
{
	return strcmp(FCVM_CPU_FAMILY, "x86_64") == 0;
}

/* A key that is misspelt would leave a rule out, or loosen it. `keys` ends with NULL. */
static int check_keys(const cJSON *object, const char *const *keys, struct fcvm_error *err)
{
	const cJSON *member;

	if (object && !cJSON_IsNull(object) && !cJSON_IsObject(object))
		return fcvm_fail(err, -EINVAL, "an object with \"%s\" is something else", keys[0]);
	cJSON_ArrayForEach(member, object) {
		const char *const *key = keys;

		while (*key && strcmp(*key, member->string) != 0)
			key++;
		if (!*key && strcmp(member->string, "comment") != 0)
			return fcvm_fail(err, -EINVAL, "the key \"%.100s\" is unknown",
					 member->string);
	}
	return 0;
}

static int read_action(const cJSON *object, const char *key, const char *errno_key,
		       uint32_t *ret_action, struct fcvm_error *err)
{
	const char *name = fcvm_json_text(object, key);
	int64_t code = cJSON_IsNumber(fcvm_json_get(object, errno_key))
			       ? fcvm_json_number(object, errno_key)
			       : EPERM;
	const struct {
		const char *name;
		uint32_t action;
	} actions[] = {
		{ "SCMP_ACT_ALLOW", SCMP_ACT_ALLOW },
		{ "SCMP_ACT_ERRNO", SCMP_ACT_ERRNO((uint32_t)code) },
		{ "SCMP_ACT_KILL", SCMP_ACT_KILL },
		{ "SCMP_ACT_KILL_PROCESS", SCMP_ACT_KILL_PROCESS },
		{ "SCMP_ACT_KILL_THREAD", SCMP_ACT_KILL_THREAD },
		{ "SCMP_ACT_LOG", SCMP_ACT_LOG },
		{ "SCMP_ACT_TRACE", SCMP_ACT_TRACE((uint32_t)code) },
		{ "SCMP_ACT_TRAP", SCMP_ACT_TRAP },
	};

	if (code < 0 || code >= MAX_ERRNO)
		return fcvm_fail(err, -EINVAL, "%s is not from 0 to %d", errno_key, MAX_ERRNO - 1);
	for (size_t i = 0; i < FCVM_COUNT(actions); i++) {
		if (strcmp(name, actions[i].name) == 0) {
			*ret_action = actions[i].action;
			return 0;
		}
	}
	return fcvm_fail(err, -EINVAL,
			 "%s is \"%.100s\", and not one that a VM can take, such as SCMP_ACT_ERRNO",
			 key, name);
}

/* cJSON keeps a double, so a large number may have been rounded. All ones is the usual such. */
static bool read_operand(const cJSON *argument, const char *key, scmp_datum_t *ret)
{
	const cJSON *item = fcvm_json_get(argument, key);
	double value = cJSON_IsNumber(item) ? item->valuedouble : item ? -1 : 0;

	if (value >= 0 && value < 0x1p53)
		*ret = (scmp_datum_t)value;
	else if (value == 0x1p64)
		*ret = UINT64_MAX;
	else
		return false;
	return true;
}

static int read_comparison(const cJSON *argument, struct scmp_arg_cmp *ret, struct fcvm_error *err)
{
	static const char *const keys[] = { "index", "value", "valueTwo", "op", NULL };
	static const char *const operators[] = {
		[SCMP_CMP_NE] = "SCMP_CMP_NE",
		[SCMP_CMP_LT] = "SCMP_CMP_LT",
		[SCMP_CMP_LE] = "SCMP_CMP_LE",
		[SCMP_CMP_EQ] = "SCMP_CMP_EQ",
		[SCMP_CMP_GE] = "SCMP_CMP_GE",
		[SCMP_CMP_GT] = "SCMP_CMP_GT",
		[SCMP_CMP_MASKED_EQ] = "SCMP_CMP_MASKED_EQ",
	};
	const char *name = fcvm_json_text(argument, "op");
	int64_t index = fcvm_json_number(argument, "index");

	int r = check_keys(argument, keys, err);
	if (r < 0)
		return r;
	if (index < 0 || index >= MAX_ARGUMENTS)
		return fcvm_fail(err, -EINVAL, "an argument's index is not from 0 to %d",
				 MAX_ARGUMENTS - 1);
	if (!read_operand(argument, "value", &ret->datum_a) ||
	    !read_operand(argument, "valueTwo", &ret->datum_b))
		return fcvm_fail(err, -EINVAL,
				 "an argument's value is neither a number below 2^53 nor 2^64 - 1");
	ret->arg = (unsigned)index;
	for (ret->op = SCMP_CMP_NE; ret->op <= SCMP_CMP_MASKED_EQ; ret->op++)
		if (strcmp(name, operators[ret->op]) == 0)
			return 0;
	return fcvm_fail(err, -EINVAL, "\"%.100s\" is not an op, such as SCMP_CMP_EQ", name);
}

struct rule {
	uint32_t action;
	struct scmp_arg_cmp comparisons[MAX_ARGUMENTS];
	unsigned count;
	bool needs_only_one; /* as in runc, if two are about the same argument */
};

static int read_rule(const cJSON *entry, struct rule *rule, struct fcvm_error *err)
{
	const cJSON *arguments = fcvm_json_get(entry, "args"), *argument;
	unsigned seen = 0;

	cJSON_ArrayForEach(argument, arguments) {
		if (rule->count == MAX_ARGUMENTS)
			return fcvm_fail(err, -E2BIG, "a rule has at most %d args", MAX_ARGUMENTS);
		struct scmp_arg_cmp *comparison = &rule->comparisons[rule->count++];
		int r = read_comparison(argument, comparison, err);
		if (r < 0)
			return r;
		rule->needs_only_one |= seen & (1U << comparison->arg);
		seen |= 1U << comparison->arg;
	}
	return read_action(entry, "action", "errnoRet", &rule->action, err);
}

/* Profiles name the calls of all architectures and kernels, so one that is unknown is no error. */
static int add_call(struct compiler *compiler, const char *name, const struct rule *rule,
		    struct fcvm_error *err)
{
	int call = compiler->syscall_resolve_name(name), r = 0;
	unsigned rounds = rule->needs_only_one ? rule->count : 1;

	compiler->last_call = MAX(compiler->last_call, call);
	if (call == __NR_SCMP_ERROR || rule->action == compiler->otherwise)
		return 0;
	compiler->rule_count += rounds;
	if (compiler->rule_count > MAX_RULES)
		return fcvm_fail(err, -E2BIG, "it has over %d rules", MAX_RULES);
	for (unsigned i = 0; i < rounds && r == 0; i++)
		r = compiler->rule_add_array(compiler->context, rule->action, call,
					     rule->needs_only_one ? 1 : rule->count,
					     &rule->comparisons[i]);
	if (r == -EEXIST)
		return fcvm_fail(err, r, "its rules for %s contradict each other", name);
	return r < 0 ? fcvm_fail_code(err, r, "add the rule for %s", name) : 0;
}

static bool has_text(const cJSON *array, const char *text)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, array)
		if (strcmp(cJSON_GetStringValue(item) ?: "", text) == 0)
			return true;
	return false;
}

static int count_held(const struct compiler *compiler, const cJSON *names)
{
	struct fcvm_error ignored;
	const cJSON *name;
	uint64_t set;
	int count = 0;

	cJSON_ArrayForEach(name, names)
		count += fcvm_capability_parse(cJSON_GetStringValue(name) ?: "", &set, &ignored) ==
				 0 &&
			 (compiler->capabilities & set);
	return count;
}

/* Any "minKernel" counts as met. The guest's kernel is newer than those that profiles ask for. */
static bool applies(const struct compiler *compiler, const cJSON *entry)
{
	const cJSON *needed = fcvm_json_get(entry, "includes"),
		    *barred = fcvm_json_get(entry, "excludes");
	const cJSON *arches = fcvm_json_get(needed, "arches"),
		    *capabilities = fcvm_json_get(needed, "caps");
	const char *arch = is_x86() ? "amd64" : "arm64";

	if (has_text(fcvm_json_get(barred, "arches"), arch) ||
	    *fcvm_json_text(barred, "minKernel") ||
	    count_held(compiler, fcvm_json_get(barred, "caps")) > 0)
		return false;
	return (cJSON_GetArraySize(arches) == 0 || has_text(arches, arch)) &&
	       count_held(compiler, capabilities) == cJSON_GetArraySize(capabilities);
}

static int check_entry(const cJSON *entry, struct fcvm_error *err)
{
	static const char *const keys[] = { "names", "name",	 "action",   "args", "errnoRet",
					    "errno", "includes", "excludes", NULL };
	static const char *const conditions[] = { "caps", "arches", "minKernel", NULL };

	return check_keys(entry, keys, err) ?: check_keys(fcvm_json_get(entry, "includes"), conditions, err)
		?: check_keys(fcvm_json_get(entry, "excludes"), conditions, err);
}

static int add_entry(struct compiler *compiler, const cJSON *entry, struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	struct rule rule = { 0 };

	int r = check_entry(entry, err);
	if (r < 0)
		return r;
	fcvm_json_strings(entry, "names", &names);
	if (*fcvm_json_text(entry, "name"))
		fcvm_list_add(&names, fcvm_json_text(entry, "name"));
	if (names.failed)
		return fcvm_fail_memory(err);
	if (names.count == 0)
		return fcvm_fail(err, -EINVAL, "an entry of \"syscalls\" has no list of \"names\"");
	r = read_rule(entry, &rule, err);
	if (r < 0 || !applies(compiler, entry))
		return r;
	for (size_t i = 0; i < names.count && r == 0; i++)
		r = add_call(compiler, names.items[i], &rule, err);
	return r;
}

static bool covers_32_bits(const cJSON *profile)
{
	const char *name = is_x86() ? "SCMP_ARCH_X86" : "SCMP_ARCH_ARM";
	const cJSON *families = fcvm_json_get(profile, "archMap"), *family;

	cJSON_ArrayForEach(family, families)
		if (has_text(fcvm_json_get(family, "subArchitectures"), name))
			return true;
	return has_text(fcvm_json_get(profile, "architectures"), name);
}

/* As in runc: a call that is newer than the profile gets ENOSYS, so that libraries fall back. */
static void refuse_newer_calls(const struct compiler *compiler, struct fcvm_buffer *out)
{
	const struct sock_filter refusal[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, compiler->arch_native(), 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (unsigned)compiler->last_call, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SCMP_ACT_ERRNO(ENOSYS)),
	};
	uint32_t action = compiler->otherwise & SECCOMP_RET_ACTION_FULL;

	if (action != SECCOMP_RET_ALLOW && action != SECCOMP_RET_LOG && action != SECCOMP_RET_TRACE)
		fcvm_buffer_append(out, refusal, sizeof(refusal));
}

static int export(const struct compiler *compiler, struct fcvm_buffer *out, struct fcvm_error *err)
{
	const size_t limit = BPF_MAXINSNS * sizeof(struct sock_filter);
	FCVM_AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);

	int r = fd < 0 ? fcvm_errno() : compiler->export_bpf(compiler->context, fd);

	refuse_newer_calls(compiler, out);
	if (r == 0)
		r = lseek(fd, 0, SEEK_SET) < 0 ? fcvm_errno() : fcvm_read_to_end(fd, limit, out);
	if (r == -EFBIG || out->length > limit)
		return fcvm_fail(err, -E2BIG,
				 "it takes over %d instructions, which is the kernel's limit",
				 BPF_MAXINSNS);
	return r < 0 ? fcvm_fail_code(err, r, "compile it") : 0;
}

int fcvm_seccomp_profile_compile(const char *text, uint64_t capabilities, struct fcvm_buffer *out,
				 struct fcvm_error *err)
{
	static const char *const keys[] = {
		"defaultAction", "defaultErrnoRet", "defaultErrno", "architectures",	"archMap",
		"syscalls",	 "flags",	    "listenerPath", "listenerMetadata", NULL
	};
	FCVM_CLEANUP(close_compiler) struct compiler compiler = { .capabilities = capabilities };
	FCVM_AUTO_JSON cJSON *profile = cJSON_ParseWithOpts(text, NULL, true);
	const cJSON *entries = fcvm_json_get(profile, "syscalls"), *entry;

	if (!cJSON_IsObject(profile) ||
	    (entries && !cJSON_IsArray(entries) && !cJSON_IsNull(entries)))
		return fcvm_fail(err, -EINVAL,
				 "it is not a JSON object with a list of \"syscalls\"");
	int r = check_keys(profile, keys, err);
	if (r < 0)
		return r;
	r = read_action(profile, "defaultAction", "defaultErrnoRet", &compiler.otherwise, err)
		    ?: open_compiler(&compiler, err);
	if (r < 0)
		return r;
	compiler.context = compiler.init(compiler.otherwise);
	if (!compiler.context ||
	    (covers_32_bits(profile) &&
	     compiler.arch_add(compiler.context, is_x86() ? SCMP_ARCH_X86 : SCMP_ARCH_ARM) < 0))
		return fcvm_fail(err, -EIO, "libseccomp cannot start a filter");
	cJSON_ArrayForEach(entry, entries)
		r = r ?: add_entry(&compiler, entry, err);
	return r ?: export(&compiler, out, err);
}

int fcvm_seccomp_profile_read(const char *path, char **ret_text, struct fcvm_error *err)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	int r = fcvm_read_file(AT_FDCWD, path, FCVM_MAX_SECCOMP_PROFILE, &contents);
	if (r == -EFBIG)
		return fcvm_fail(err, r, "%s is larger than %zu KiB", path,
				 FCVM_MAX_SECCOMP_PROFILE / FCVM_KIB);
	if (r < 0)
		return fcvm_fail_code(err, r, "read %s", path);
	const char *text = fcvm_skip_bom(fcvm_buffer_text(&contents) ?: "");
	const char *end = text;
	FCVM_AUTO_JSON cJSON *profile = cJSON_ParseWithOpts(text, &end, true);
	unsigned line = 1;

	for (const char *next = text; !profile && next < end; next++)
		line += *next == '\n';
	if (!cJSON_IsObject(profile))
		return fcvm_fail(err, -EINVAL, "%s is not a JSON object; see line %u", path, line);
	*ret_text = strdup(text);
	if (!*ret_text)
		return fcvm_fail_memory(err);
	/* Printing it anew could round its numbers. */
	cJSON_Minify(*ret_text);
	return 0;
}
