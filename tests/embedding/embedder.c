/* Usage: embedder CASE [ARGUMENT]. Uses the installed library as a program would, and checks each
 * result. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "embedder.h"

static int count_descriptors(void)
{
	DIR *fds = opendir("/proc/self/fd");
	int count = 0;

	EXPECT(fds);
	while (readdir(fds))
		count++;
	closedir(fds);
	return count;
}

#define CASE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		CASE(whole_life),
		CASE(whole_life_with_children_reaped),
		CASE(errors),
		CASE(time_outs_and_polling),
		CASE(threads),
		CASE(claims),
		CASE(time_claim),
		CASE(take_over),
		CASE(die_with_two_vms),
		CASE(option_names),
		CASE(volumes),
		CASE(pull),
		CASE(images_in_a_registry),
		CASE(snapshots_in_a_registry),
		CASE(stalled_pull),
		CASE(life_cycle),
		CASE(detached_vm_starts_again),
		CASE(disk_volume),
		CASE(causes_and_warnings),
		CASE(files_logs_and_listings),
		CASE(networks),
		CASE(container_options),
		CASE(network_options),
	};
	int descriptors = count_descriptors();
	size_t i = 0;

	EXPECT(argc > 1 && fcvm_host_new(NULL, &host, &err) == 0);
	while (strcmp(cases[i].name, argv[1]) != 0)
		EXPECT(++i < sizeof(cases) / sizeof(cases[0]));
	argument = argv[2];
	cases[i].run();
	fcvm_host_free(host);
	EXPECT(count_descriptors() == descriptors);
	EXPECT(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
	return EXIT_SUCCESS;
}
