/* Runs the unit tests, and prints a line for each in the form that scripts/test counts. */
#include <ftw.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

#include "unit.h"

static char workspace[] = "/tmp/fcvm-unit.XXXXXX";
static int failed;

uint32_t next_random(uint64_t *state, uint32_t bound)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*state >> 33) % bound;
}

const char *temporary_directory(void)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/XXXXXX", workspace);
	ck_assert_ptr_nonnull(mkdtemp(path));
	return path;
}

static int remove_path(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status, (void)type, (void)walk;
	return remove(path);
}

static void run_group(const char *name, void (*add_tests)(TCase *tests))
{
	Suite *suite = suite_create(name);
	TCase *tests = tcase_create(name);
	SRunner *runner = srunner_create(suite);

	tcase_set_timeout(tests, 120);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	srunner_run_all(runner, CK_SILENT);
	FCVM_AUTO_FREE TestResult **failures = srunner_failures(runner);

	for (int i = 0; i < srunner_ntests_failed(runner); i++)
		printf("FAIL  unit/%s: %s:%d: %s\n", name, tr_lfile(failures[i]),
		       tr_lno(failures[i]), tr_msg(failures[i]));
	if (srunner_ntests_failed(runner) == 0)
		printf("ok    unit/%s (%d cases)\n", name, srunner_ntests_run(runner));
	fflush(stdout);
	failed += srunner_ntests_failed(runner);
	srunner_free(runner);
}

int main(void)
{
	signal(SIGPIPE, SIG_IGN);
	if (!mkdtemp(workspace))
		return EXIT_FAILURE;
	run_group("account", add_account_tests);
	run_group("artifact", add_artifact_tests);
	run_group("changes", add_changes_tests);
	run_group("disk", add_disk_tests);
	run_group("egress", add_egress_tests);
	run_group("forks", add_fork_tests);
	run_group("link", add_link_tests);
	run_group("memory", add_memory_tests);
	run_group("network", add_network_tests);
	run_group("pace", add_pace_tests);
	run_group("stack", add_stack_tests);
	run_group("store", add_store_tests);
	run_group("template", add_template_tests);
	run_group("text", add_text_tests);
	run_group("tree", add_tree_tests);
	run_group("volume", add_volume_tests);
	nftw(workspace, remove_path, 16, FTW_DEPTH | FTW_PHYS);
	return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
