#include "api/source.h"

#include <string.h>

#include "api/task.h"
#include "store/image.h"
#include "text/option.h"
#include "text/parse.h"

#define POLICY "pull="

/* Fewer digits are more likely to be a name. */
#define SHORTEST_ID 12

static const char *const registry_options[] = { FCVM_REGISTRY_OPTIONS, NULL };

static bool is_for_registry(const char *option)
{
	return fcvm_task_knows(registry_options, option);
}

bool fcvm_source_takes(const char *option)
{
	return fcvm_after_prefix(option, POLICY) || is_for_registry(option);
}

/* Appends those for the registry to `own`, and returns the policy. */
static const char *pick_options(const char *const *options, const char *policy,
				struct fcvm_list *own)
{
	for (; options && *options; options++) {
		policy = fcvm_after_prefix(*options, POLICY) ?: policy;
		if (is_for_registry(*options))
			fcvm_list_add(own, *options);
	}
	return policy;
}

static bool is_in_no_registry(const char *image)
{
	return strcmp(image, FCVM_BUILT_IN_IMAGE) == 0 ||
	       fcvm_after_prefix(image, FCVM_LOCAL_PREFIX) ||
	       fcvm_after_prefix(image, FCVM_DIGEST_PREFIX) ||
	       fcvm_is_hex(image, SHORTEST_ID, FCVM_DIGEST_LENGTH);
}

/* Any other failure is the runner's to report. */
static bool is_missing(const struct fcvm_host *host, const char *image)
{
	FCVM_AUTO_IMAGE struct fcvm_image found = FCVM_IMAGE_INIT;
	struct fcvm_error ignored;

	return fcvm_image_open(&host->store, image, &found, &ignored) == -ENOENT;
}

int fcvm_source_pull_image(const struct fcvm_host *host, const char *image,
			   const char *const *options, struct fcvm_op **ret_pull,
			   struct fcvm_error *err)
{
	FCVM_AUTO_LIST struct fcvm_list own = { 0 };
	const char *policy = pick_options(options, "never", &own);
	bool always = strcmp(policy, "always") == 0, if_missing = strcmp(policy, "missing") == 0;

	if (!always && !if_missing && strcmp(policy, "never") != 0)
		return fcvm_fail(err, -EINVAL, "pull: \"%.200s\" is not always, missing or never",
				 policy);
	*ret_pull = NULL;
	if (is_in_no_registry(image) || !(always || (if_missing && is_missing(host, image))))
		return 0;
	const struct fcvm_task_order order = { "fcvm-image", "pull", (const char *const *)own.items,
					       registry_options, .operand = image };

	*ret_pull = own.failed ? NULL : fcvm_task_begin(host, order);
	return *ret_pull ? 0 : fcvm_fail_memory(err);
}

int fcvm_source_pull_snapshot(const struct fcvm_host *host, const char *reference,
			      const char *const *options, char ret_tag[FCVM_SNAPSHOT_TAG_SIZE],
			      struct fcvm_op **ret_pull, struct fcvm_error *err)
{
	static const char *const known[] = { FCVM_REGISTRY_OPTIONS, "cold", "missing",
					     "vmm=", NULL };
	FCVM_AUTO_LIST struct fcvm_list own = { 0 };
	const char *policy = pick_options(options, "missing", &own);

	if (strcmp(policy, "missing") == 0)
		fcvm_list_add(&own, "missing");
	else if (strcmp(policy, "always") != 0)
		return fcvm_fail(err, -EINVAL, "pull: \"%.200s\" is not always or missing", policy);
	/* These decide which entry of an index will do. */
	for (; options && *options; options++)
		if (fcvm_option_is_named(*options, "vmm") || fcvm_option_is_named(*options, "cold"))
			fcvm_list_add(&own, *options);
	const struct fcvm_task_order order = {
		"fcvm-image",
		"snapshot-pull",
		(const char *const *)own.items,
		known,
		"lazy",
		.operand = reference,
		.ret_tag = ret_tag,
	};

	*ret_pull = own.failed ? NULL : fcvm_task_begin(host, order);
	return *ret_pull ? 0 : fcvm_fail_memory(err);
}
