#include "fcvm-agent/account.h"

#include <stdio.h>

#include "unit.h"

static const char passwd[] = "root:x:0:0::/root:/bin/sh\n"
			     "\n"
			     "#app:x:5:5::/commented:\n"
			     "broken\n"
			     "app:x:1000:1001::/home/app\n"
			     "unset:x:4294967295:1::/:\n"
			     "homeless:x:7:8::";
static const char group[] =
	"app:x:1001:app\nextra:x:2000:other,app\napple:x:3000:apple\nstaff:x:50:";

static const struct {
	const char *spec, *expected;
} cases[] = {
	{ "", "0:0 1 /root" },
	{ "root", "0:0 1 /root" },
	{ "app", "1000:1001 2 /home/app" },
	{ "1000", "1000:1001 2 /home/app" },
	{ "app:staff", "1000:50 1 /home/app" },
	{ "app:77", "1000:77 1 /home/app" },
	{ ":staff", "0:50 1 /root" },
	{ "homeless", "7:8 1 /" },
	{ "4242", "4242:0 1 /" },
	{ "ap", "no user \"ap\" in the container's /etc/passwd" },
	{ "4294967295", "no user \"4294967295\" in the container's /etc/passwd" },
	{ "unset", "no user \"unset\" in the container's /etc/passwd" },
	{ "app:none", "no group \"none\" in the container's /etc/group" },
};

START_TEST(resolves_as_docker_does)
{
	struct account account;
	struct fcvm_error result;

	if (account_resolve(cases[_i].spec, passwd, group, &account, &result) == 0)
		fcvm_error_set(&result, "%u:%u %zu %s", account.uid, account.gid,
			       account.group_count, account.home);
	ck_assert_str_eq(result.message, cases[_i].expected);
}

START_TEST(joins_each_group_once)
{
	struct account account;
	struct fcvm_error err;

	ck_assert_int_eq(account_resolve("app", passwd, group, &account, &err), 0);
	ck_assert_int_eq(account_join(&account, "2000", group, &err), 0);
	ck_assert_int_eq(account_join(&account, "staff", group, &err), 0);
	ck_assert_int_eq(account_join(&account, "none", group, &err), -ESRCH);
	ck_assert_uint_eq(account.group_count, 3);
	ck_assert_uint_eq(account.groups[2], 50);
}

void add_account_tests(TCase *tests)
{
	tcase_add_test(tests, joins_each_group_once);
	tcase_add_loop_test(tests, resolves_as_docker_does, 0, FCVM_COUNT(cases));
}
