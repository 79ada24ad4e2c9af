#include <stdio.h>
#include <string.h>

#include "fcvm-image/login.h"
#include "spec/resources.h"
#include "spec/seccomp_profile.h"
#include "text/capabilities.h"
#include "text/container.h"
#include "text/env.h"
#include "text/format.h"
#include "text/keys.h"
#include "text/parse.h"
#include "text/printable.h"
#include "text/reference.h"
#include "text/restart_policy.h"
#include "text/words.h"
#include "unit.h"

#define REFUSED (-1)
#define DIGEST "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

static struct fcvm_error err;

static int parse_size(const char *text, int64_t *ret, struct fcvm_error *error)
{
	return fcvm_parse_size(text, 1, INT64_C(1) << 50, ret, error);
}

static int parse_cpus(const char *text, int64_t *ret, struct fcvm_error *error)
{
	return fcvm_parse_cpus(text, 32, ret, error);
}

static int parse_cpu_set(const char *text, int64_t *ret, struct fcvm_error *error)
{
	return fcvm_parse_number_set(text, 32, (uint64_t *)ret, error);
}

static int parse_time(const char *text, int64_t *ret, struct fcvm_error *error)
{
	(void)error;
	return fcvm_parse_time(text, ret);
}

static const struct {
	int (*parse)(const char *text, int64_t *ret, struct fcvm_error *err);
	const char *text;
	int64_t expected;
} numbers[] = {
	{ parse_size, "512", 512 },
	{ parse_size, "512b", 512 },
	{ parse_size, "1.5g", 1610612736 },
	{ parse_size, "2MiB", 2097152 },
	{ parse_size, "2MB", 2097152 },
	{ parse_size, "m", REFUSED },
	{ parse_size, "1e3", REFUSED },
	{ parse_size, "-1m", REFUSED },
	{ parse_size, "1mm", REFUSED },
	{ parse_size, "99999999999t", REFUSED },
	{ parse_cpus, "0.5", 500000000 },
	{ parse_cpus, "2.0", 2000000000 },
	{ parse_cpus, "0.29", 290000000 },
	{ parse_cpus, "0.001", REFUSED },
	{ parse_cpu_set, "0-2,5", 0x27 },
	{ parse_cpu_set, "2-1", REFUSED },
	{ parse_cpu_set, "0,", REFUSED },
	{ parse_cpu_set, "32", REFUSED },
	{ parse_cpus, "0", REFUSED },
	{ parse_cpus, "1,5", REFUSED },
	{ fcvm_parse_duration_ms, "90", 90000 },
	{ fcvm_parse_duration_ms, "0.25", 250 },
	{ fcvm_parse_duration_ms, "500ms", 500 },
	{ fcvm_parse_duration_ms, "1h30m", 5400000 },
	{ fcvm_parse_duration_ms, "1h30", REFUSED },
	{ fcvm_parse_duration_ms, "", REFUSED },
	{ fcvm_parse_signal, "sigterm", 15 },
	{ fcvm_parse_signal, "QUIT", 3 },
	{ fcvm_parse_signal, "9", 9 },
	{ fcvm_parse_signal, "SIGRTMIN+3", 37 },
	{ fcvm_parse_signal, "RTMAX", 64 },
	{ fcvm_parse_signal, "0", REFUSED },
	{ fcvm_parse_signal, "RTMIN-1", REFUSED },
	{ parse_time, "1970-01-01T00:00:01.5Z", 1500000000 },
	{ parse_time, "1970-01-01T02:00:00+01:00", 3600000000000 },
	{ parse_time, "1970-01-01T00:00:01Zx", REFUSED },
	{ parse_time, "1700000000", REFUSED },
};

START_TEST(parses_numbers)
{
	int64_t value = REFUSED;
	int r = numbers[_i].parse(numbers[_i].text, &value, &err);

	ck_assert_msg(value == numbers[_i].expected, "%s gave %lld", numbers[_i].text,
		      (long long)value);
	ck_assert((r < 0) == (value == REFUSED));
}

static int parse_reference(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	struct fcvm_reference reference;

	int r = fcvm_reference_parse(text, &reference, error);
	if (r == 0) {
		fcvm_list_add(out, reference.name);
		fcvm_list_add(out, fcvm_reference_familiar(reference.name));
	}
	return r;
}

static char *const callers[] = { "OWNER=1", "OWN=2", NULL };

static int parse_env_file(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer contents = { 0 };

	fcvm_buffer_append_text(&contents, text);
	return fcvm_env_parse_file(&contents, callers, out, error);
}

static int parse_env_list(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	return fcvm_env_parse_list(text, callers, out, error);
}

static int make_printable(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	(void)error;
	fcvm_list_add(out, text);
	fcvm_printable_init();
	fcvm_make_printable(out->items[0]);
	return 0;
}

static int parse_bearer(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	(void)error;
	return login_parse_challenge(text, "Bearer", out) ? 0 : -ENOENT;
}

static int parse_keys(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	struct fcvm_keys keys;

	int r = fcvm_keys_parse(text, &keys, error);
	for (size_t i = 0; i < keys.count; i++)
		fcvm_list_printf(out, "%d", keys.codes[i]);
	return r;
}

static int parse_policy(const char *text, struct fcvm_list *out, struct fcvm_error *error)
{
	struct fcvm_restart_policy policy;

	int r = fcvm_restart_policy_parse(text, &policy, error);
	fcvm_list_printf(out, "%d|%d", (int)policy.kind, (int)policy.max_restarts);
	return r;
}

/* The pieces are expected joined by '|', and NULL means a refusal. */
static const struct {
	int (*parse)(const char *text, struct fcvm_list *out, struct fcvm_error *err);
	const char *text, *expected;
} lists[] = {
	{ parse_reference, "nginx", "docker.io/library/nginx:latest|nginx:latest" },
	{ parse_reference, "index.docker.io/a/b__c-d:V1", "docker.io/a/b__c-d:V1|a/b__c-d:V1" },
	{ parse_reference, "docker.io/a.io/b", "docker.io/a.io/b:latest|docker.io/a.io/b:latest" },
	{ parse_reference, "docker.io/localhost/b:1",
	  "docker.io/localhost/b:1|docker.io/localhost/b:1" },
	{ parse_reference, "localhost:5000", "docker.io/library/localhost:5000|localhost:5000" },
	{ parse_reference, "localhost/a", "localhost/a:latest|localhost/a:latest" },
	{ parse_reference, "[::1]:5000/a", "[::1]:5000/a:latest|[::1]:5000/a:latest" },
	{ parse_reference, "q.io/a:1@" DIGEST, "q.io/a@" DIGEST "|q.io/a@" DIGEST },
	{ parse_reference, "", NULL },
	{ parse_reference, "Nginx", NULL },
	{ parse_reference, "a/../b", NULL },
	{ parse_reference, "a:", NULL },
	{ parse_reference, "a:b?c", NULL },
	{ parse_reference, "a@sha256:12", NULL },
	{ parse_reference, "https://q.io/a", NULL },
	{ parse_keys, "ctrl-p,CTRL-Q,x,ctrl-@,ctrl-_", "16|17|120|0|31" },
	{ parse_keys, "", "" },
	{ parse_keys, "a,", NULL },
	{ parse_keys, "ctrl-1", NULL },
	{ parse_keys, "a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a", NULL },
	{ parse_policy, "on-failure:3", "1|3" },
	{ parse_policy, "always", "3|0" },
	{ parse_policy, "always:3", NULL },
	{ parse_policy, "on-failure:-1", NULL },
	{ fcvm_split_command_line, " a  'b c' \"d\\\"e\" f\\ g '' '$x' --y=1",
	  "a|b c|d\"e|f g||$x|--y=1" },
	{ fcvm_split_command_line, "a | b", "/bin/sh|-c|a | b" },
	{ fcvm_split_command_line, "echo \"$x\"", "/bin/sh|-c|echo \"$x\"" },
	{ fcvm_split_command_line, "A=/b c", "/bin/sh|-c|A=/b c" },
	{ fcvm_split_command_line, "exit 3", "/bin/sh|-c|exit 3" },
	{ fcvm_split_command_line, "a 'b", NULL },
	{ fcvm_split_command_line, " ", NULL },
	{ parse_env_list, "A=1,B=2,A=3", "A=3|B=2" },
	{ parse_env_list, "A=1,2,B=3", "A=1,2,B=3" },
	{ parse_env_list, "A=1,", "A=1," },
	{ parse_env_list, "=1", NULL },
	{ parse_env_file,
	  "\xef\xbb\xbf"
	  "A=1\r\n\r\n # no\r\n  B=\"x\" # y \r\nC=",
	  "A=1|B=\"x\" # y |C=" },
	{ parse_env_file, "A=1\rB=2\r", NULL },
	{ parse_env_file, "AB=1\nA=2\nA0=3\nA=4=5\nB=6\nAB=\nB=7", "AB=|A=4=5|A0=3|B=7" },
	{ parse_env_file, "OW\nOWN\n", "OWN=2" },
	{ parse_env_file, "export A=1\n", NULL },
	{ parse_bearer, "Bearer realm=\"a\",scope=\"b:pull,push\"", "realm=a|scope=b:pull,push" },
	{ parse_bearer, "Basic realm=x, bearer REALM = \"q\\\"\" , s=t, Other u=v",
	  "realm=q\"|s=t" },
	{ parse_bearer, "Bearer realm=\"cut\\", "realm=cut\\" },
	{ parse_bearer, "Basic realm=\"Bearer a=b\"", NULL },
	{ make_printable, "a\tb\x1b[m\x7f\xc2\x9b\xff \xc3\xa9\xe2\x82\xac\xc0\x9b\xe2\x82",
	  "a?b?[m???? \xc3\xa9\xe2\x82\xac????" },
};

START_TEST(parses_lists)
{
	FCVM_AUTO_LIST struct fcvm_list pieces = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer joined = { 0 };
	int r = lists[_i].parse(lists[_i].text, &pieces, &err);

	for (size_t i = 0; i < pieces.count; i++)
		fcvm_buffer_printf(&joined, "%s%s", i > 0 ? "|" : "", pieces.items[i]);
	ck_assert_pstr_eq(r < 0 ? NULL : fcvm_buffer_text(&joined), lists[_i].expected);
}

START_TEST(long_context_keeps_the_cause)
{
	char path[4000] = "";

	memset(path, 'x', sizeof(path) - 1);
	fcvm_error_set_code(&err, -ENOSPC, "write %s", path);
	ck_assert_ptr_nonnull(strstr(err.message, ": No space left on device"));
}

/* The expected text is NULL for what must be refused. */
static const struct {
	fcvm_container_parser *parse;
	const char *text, *expected;
} container_values[] = {
	{ fcvm_parse_ulimit, "nofile=5", "7:5:5" },
	{ fcvm_parse_ulimit, "memlock=5:-1", "8:5:-1" },
	{ fcvm_parse_ulimit, "memlock=-1:5", NULL },
	{ fcvm_parse_ulimit, "nofile", NULL },
	{ fcvm_parse_ulimit, "nofile=1:2:3", NULL },
	{ fcvm_parse_ulimit, "files=1", NULL },
	{ fcvm_parse_sysctl, "net.ipv4.tcp_rmem=1 2=3", "net/ipv4/tcp_rmem=1 2=3" },
	{ fcvm_parse_sysctl, "net.conf.eth0/1.a=", "net/conf/eth0.1/a=" },
	{ fcvm_parse_sysctl, "net/conf/eth0.1/a=1", "net/conf/eth0.1/a=1" },
	{ fcvm_parse_sysctl, "net/../../a=1", NULL },
	{ fcvm_parse_sysctl, "net.//.a=1", NULL },
	{ fcvm_parse_sysctl, "/etc/a=1", NULL },
	{ fcvm_parse_sysctl, "vm.swappiness", NULL },
	{ fcvm_parse_sysctl, "=1", NULL },
	{ fcvm_parse_domain, "a b", NULL },
	{ fcvm_parse_group, "a,b", NULL },
	{ fcvm_parse_device, "/dev/fuse:rwm", "0x20" },
	{ fcvm_parse_device, "/dev/net/tun:/dev/net/tun", "0x40" },
	{ fcvm_parse_device, "/dev/fuse:/dev/other", NULL },
	{ fcvm_parse_device, "/dev/fuse:r", NULL },
	{ fcvm_parse_security_option, "no-new-privileges:true", "0x2" },
	{ fcvm_parse_security_option, "no-new-privileges=false", "" },
	{ fcvm_parse_security_option, "no-new-privileges=perhaps", NULL },
	{ fcvm_parse_security_option, "seccomp:unconfined", "0x4" },
	{ fcvm_parse_security_option, "seccomp=", NULL },
	{ fcvm_parse_security_option, "apparmor=unconfined", "" },
	{ fcvm_parse_security_option, "label=type:a", NULL },
};

START_TEST(container_values_reach_the_agent)
{
	FCVM_CLEANUP(fcvm_container_order_free) struct fcvm_container_order sent = { 0 };
	FCVM_CLEANUP(fcvm_container_order_free) struct fcvm_container_order got = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer fields = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer shown = { 0 };
	int r = container_values[_i].parse(container_values[_i].text, &sent, &err);

	fcvm_container_order_encode(&sent, &fields);
	ck_assert_int_eq(fcvm_container_order_decode(fcvm_bytes_of(&fields), &got), 0);
	if (got.flags)
		fcvm_buffer_printf(&shown, "%#x", (unsigned)got.flags);
	for (int i = 0; i < FCVM_ULIMIT_COUNT; i++)
		if (got.ulimits[i].is_set)
			fcvm_buffer_printf(&shown, "%d:%d:%d", i, (int)got.ulimits[i].soft,
					   (int)got.ulimits[i].hard);
	fcvm_buffer_append_text(&shown, got.sysctls.count > 0 ? got.sysctls.items[0] : "");
	ck_assert_pstr_eq(r < 0 ? NULL : fcvm_buffer_text(&shown), container_values[_i].expected);
}

static const struct {
	const char *added, *dropped;
	uint64_t expected;
} capability_choices[] = {
	{ "bpf", "CAP_KILL", (FCVM_USUAL_CAPABILITIES | FCVM_CAP(BPF)) & ~FCVM_CAP(KILL) },
	{ "kill", "kill", FCVM_USUAL_CAPABILITIES },
	{ "kill", "all", FCVM_CAP(KILL) },
	{ "ALL", "kill", ~FCVM_CAP(KILL) },
	{ "ALL", "ALL", UINT64_MAX },
};

START_TEST(chooses_capabilities_as_docker_does)
{
	const struct fcvm_list added = { (char *[]){ (char *)capability_choices[_i].added }, 1 };
	const struct fcvm_list dropped = { (char *[]){ (char *)capability_choices[_i].dropped },
					   1 };
	uint64_t set;

	ck_assert_int_eq(fcvm_capabilities_choose(&added, &dropped, &set, &err), 0);
	ck_assert_uint_eq(set, capability_choices[_i].expected);
}

static const struct {
	struct fcvm_resource_spec spec;
	const char *expected;
} resource_choices[] = {
	{ { 0 }, "1" },
	{ { .nano_cpus = 2000000000 }, "2" },
	{ { .nano_cpus = 1500000000 }, "2|cpu.max=150000 100000" },
	{ { .nano_cpus = 1000000000, .cpu_set = "1,3" },
	  "4|cpu.max=100000 100000|cpuset.cpus=1,3" },
	{ { .cpu_quota_us = -1, .cpu_period_us = 5000, .max_tasks = -1 }, "1|cpu.max=max 5000" },
	{ { .cpu_shares = 1024 }, "1|cpu.weight=39" },
	{ { .cpu_quota_us = 999 }, NULL },
	{ { .cpu_quota_us = 3200001 }, NULL },
	{ { .cpu_period_us = -1 }, NULL },
	{ { .memory_and_swap_bytes = -1 }, NULL },
};

START_TEST(sizes_the_machine_and_the_cgroup)
{
	const struct fcvm_resource_spec *spec = &resource_choices[_i].spec;
	FCVM_AUTO_LIST struct fcvm_list settings = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer shown = { 0 };
	unsigned vcpus = 0;
	int r = fcvm_resources_count_cpus(spec, &vcpus, &err)
			?: fcvm_resources_apply(spec, vcpus, 512, &settings, &err);

	fcvm_buffer_printf(&shown, "%u", vcpus);
	for (size_t i = 0; i < settings.count; i++)
		fcvm_buffer_printf(&shown, "|%s", settings.items[i]);
	ck_assert_pstr_eq(r < 0 ? NULL : fcvm_buffer_text(&shown), resource_choices[_i].expected);
}

/* Each is part of an entry that forbids kill(2). That then has an effect, has none, or is refused.
 */
static const struct {
	const char *members;
	int outcome;
} profile_entries[] = {
	{ "'args':null", 1 },
	{ "'args':[{'index':1,'value':9,'op':'SCMP_CMP_EQ'},{'index':1,'value':"
	  "18446744073709551615,'op':'SCMP_CMP_EQ'}]",
	  1 },
	{ "'includes':{'caps':['CAP_KILL'],'arches':['amd64','arm64'],'minKernel':'4.8'}", 1 },
	{ "'includes':{'caps':['CAP_KILL','CAP_BPF']}", 0 },
	{ "'includes':{'arches':['s390x']}", 0 },
	{ "'excludes':{'caps':['CAP_BPF','CAP_KILL']}", 0 },
	{ "'args':[{'index':6,'op':'SCMP_CMP_EQ'}]", REFUSED },
	{ "'args':[{'op':'equal'}]", REFUSED },
	{ "'args':[{'value':9007199254740993,'op':'SCMP_CMP_EQ'}]", REFUSED },
	{ "'errnoRet':5000", REFUSED },
	{ "'Args':[]", REFUSED },
	{ "'args':[{'idx':1,'op':'SCMP_CMP_EQ'}]", REFUSED },
	{ "'includes':{'cap':['CAP_BPF']}", REFUSED },
	{ "'excludes':['CAP_KILL']", REFUSED },
	{ "'comment':'','includes':{},'excludes':null", 1 },
};

START_TEST(compiles_the_entries_that_apply)
{
	FCVM_AUTO_BUFFER struct fcvm_buffer empty = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer program = { 0 };
	char text[512];

	snprintf(text, sizeof(text),
		 "{'defaultAction':'SCMP_ACT_ALLOW','syscalls':[{'names':['kill'],'action':'SCMP_"
		 "ACT_ERRNO',%s}]}",
		 profile_entries[_i].members);
	for (char *quote; (quote = strchr(text, '\''));)
		*quote = '"';
	ck_assert_int_eq(fcvm_seccomp_profile_compile("{\"defaultAction\":\"SCMP_ACT_ALLOW\"}", 0,
						      &empty, &err),
			 0);
	int r = fcvm_seccomp_profile_compile(text, FCVM_USUAL_CAPABILITIES, &program, &err);

	ck_assert_int_eq(r < 0 ? REFUSED : program.length > empty.length,
			 profile_entries[_i].outcome);
}

void add_text_tests(TCase *tests)
{
	tcase_add_loop_test(tests, container_values_reach_the_agent, 0,
			    FCVM_COUNT(container_values));
	tcase_add_loop_test(tests, chooses_capabilities_as_docker_does, 0,
			    FCVM_COUNT(capability_choices));
	tcase_add_loop_test(tests, sizes_the_machine_and_the_cgroup, 0,
			    FCVM_COUNT(resource_choices));
	tcase_add_loop_test(tests, compiles_the_entries_that_apply, 0, FCVM_COUNT(profile_entries));
	tcase_add_loop_test(tests, parses_numbers, 0, FCVM_COUNT(numbers));
	tcase_add_loop_test(tests, parses_lists, 0, FCVM_COUNT(lists));
	tcase_add_test(tests, long_context_keeps_the_cause);
}
