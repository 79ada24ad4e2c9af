/* The commands that show images. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "cli/filter.h"
#include "cli/output.h"
#include "commands.h"
#include "store/image.h"
#include "store/vmdir.h"
#include "text/format.h"

#define NONE "<none>"

static bool quiet, as_json, whole_ids, shows_digests;
static const char *format;
static struct fcvm_store store = FCVM_STORE_INIT;
static cJSON *images;

static const cJSON *find_image(const char *id)
{
	const cJSON *image;

	cJSON_ArrayForEach(image, images)
		if (strcmp(fcvm_json_text(image, "id"), id) == 0)
			return image;
	return NULL;
}

static size_t repository_length(const char *name)
{
	const char *colon = strchr(name, '@') ? NULL : strrchr(name, ':');

	return colon ? (size_t)(colon - name) : strcspn(name, "@");
}

/* As in Docker, a pattern may have wildcards, and may leave out the tag. */
static bool name_matches(const char *name, const char *pattern)
{
	const char *familiar = fcvm_reference_familiar(name);
	FCVM_AUTO_FREE char *repository = strndup(familiar, repository_length(familiar));

	return fcvm_reference_matches(name, pattern) ||
	       fnmatch(pattern, familiar, FNM_PATHNAME) == 0 ||
	       fnmatch(pattern, repository ?: "", FNM_PATHNAME) == 0;
}

static int has_reference(const char *pattern, const cJSON *names, struct fcvm_error *err)
{
	const cJSON *name;

	(void)err;
	cJSON_ArrayForEach(name, names)
		if (name_matches(name->valuestring, pattern))
			return true;
	return false;
}

static int is_dangling(const char *value, const cJSON *names, struct fcvm_error *err)
{
	bool has_tag = false;
	const cJSON *name;

	cJSON_ArrayForEach(name, names)
		has_tag |= !strchr(name->valuestring, '@');
	return cli_filter_agrees(value, !has_tag, err);
}

static int has_label(const char *value, const cJSON *id, struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;

	return id && fcvm_image_open(&store, id->valuestring, &image, err) == 0 &&
	       cli_filter_label(value, fcvm_json_get(fcvm_image_defaults(&image), "Labels"), err);
}

static int64_t time_of(const cJSON *image)
{
	int64_t time_ns = 0;

	fcvm_parse_time(fcvm_json_text(image, "created_at"), &time_ns);
	return time_ns;
}

static int find_time(const char *name, int64_t *ret_ns, struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image other = FCVM_IMAGE_INIT;

	int r = fcvm_image_open(&store, name, &other, err);

	*ret_ns = time_of(find_image(other.id));
	return r;
}

static int is_before(const char *name, const cJSON *image, struct fcvm_error *err)
{
	int64_t time_ns;

	return find_time(name, &time_ns, err) ?: time_of(image) < time_ns;
}

static int is_since(const char *name, const cJSON *image, struct fcvm_error *err)
{
	int64_t time_ns;

	return find_time(name, &time_ns, err) ?: time_of(image) > time_ns;
}

static int is_until(const char *moment, const cJSON *image, struct fcvm_error *err)
{
	int64_t time_ns;

	return fcvm_parse_moment(moment, &time_ns, err) ?: time_of(image) < time_ns;
}

static const struct cli_filter_key keys[] = {
	{ "reference", has_reference, "names" },
	{ "dangling", is_dangling, "names" },
	{ "label", has_label, "id" },
	{ "before", is_before },
	{ "since", is_since },
	{ "until", is_until },
	{ 0 },
};

static struct cli_filters filters = { keys };

static bool is_wanted_name(const char *name)
{
	bool has_pattern = false;

	for (size_t i = 0; i < filters.given.count; i++) {
		const char *pattern = fcvm_after_prefix(filters.given.items[i], "reference=");

		if (pattern && name_matches(name, pattern))
			return true;
		has_pattern |= pattern != NULL;
	}
	return !has_pattern;
}

static const char *find_digest(const struct fcvm_list *names, const char *name)
{
	size_t length = repository_length(name);

	for (size_t i = 0; i < names->count; i++)
		if (strncmp(names->items[i], name, length) == 0 && names->items[i][length] == '@')
			return names->items[i] + length + 1;
	return NONE;
}

static cJSON *describe_row(const cJSON *image, const struct fcvm_list *names, const char *name)
{
	const char *familiar = fcvm_reference_familiar(name);
	size_t length = repository_length(familiar);
	FCVM_AUTO_FREE char *repository = strndup(familiar, length);
	cJSON *row = cJSON_Duplicate(image, true);
	char id[sizeof(FCVM_DIGEST_PREFIX) + FCVM_DIGEST_LENGTH];

	snprintf(id, whole_ids ? sizeof(id) : FCVM_SHORT_ID_LENGTH + 1, "%s%s",
		 whole_ids ? FCVM_DIGEST_PREFIX : "", fcvm_json_text(image, "id"));
	fcvm_json_set_text(row, "ID", id);
	fcvm_json_set_text(row, "Repository", repository);
	fcvm_json_set_text(row, "Tag", familiar[length] == ':' ? familiar + length + 1 : NONE);
	fcvm_json_set_text(row, "Digest", find_digest(names, name));
	fcvm_json_set_text(row, "CreatedAt", fcvm_json_text(image, "created_at"));
	fcvm_json_set_text(row, "CreatedSince",
			   fcvm_format_age(fcvm_json_text(image, "created_at")).text);
	fcvm_json_set_text(row, "Size",
			   fcvm_format_size((uint64_t)fcvm_json_number(image, "size_bytes")).text);
	return row;
}

/* A row for each tag, or else just one. */
static void add_rows(const cJSON *image, cJSON *rows)
{
	FCVM_AUTO_LIST struct fcvm_list names = { 0 };
	bool has_row = false;

	fcvm_json_strings(image, "names", &names);
	for (size_t i = 0; i < names.count; i++) {
		if (strchr(names.items[i], '@') || !is_wanted_name(names.items[i]))
			continue;
		fcvm_json_append(rows, describe_row(image, &names, names.items[i]));
		has_row = true;
	}
	if (!has_row)
		fcvm_json_append(
			rows, describe_row(image, &names, names.count > 0 ? names.items[0] : NONE));
}

/* With nothing to list, a format is checked against an empty record. */
static void view_row(const cJSON *row, cJSON *view)
{
	FCVM_AUTO_JSON cJSON *blank =
		row->child ? NULL : describe_row(row, &(struct fcvm_list){ 0 }, NONE);
	const cJSON *member;

	cJSON_ArrayForEach(member, blank)
		cli_view_copy(view, member->string, member);
}

static void add_cells(const cJSON *row, struct fcvm_list *cells)
{
	static const char *const columns[] = { "Repository", "Tag",	     "Digest",
					       "ID",	     "CreatedSince", "Size" };

	for (size_t i = 0; i < FCVM_COUNT(columns); i++)
		if (shows_digests || strcmp(columns[i], "Digest") != 0)
			fcvm_list_add(cells, fcvm_json_text(row, columns[i]));
}

static int print_images(const cJSON *chosen, struct fcvm_error *err)
{
	static const char *const headings[][7] = {
		{ "REPOSITORY", "TAG", "IMAGE ID", "CREATED", "SIZE" },
		{ "REPOSITORY", "TAG", "DIGEST", "IMAGE ID", "CREATED", "SIZE" },
	};
	FCVM_AUTO_JSON cJSON *rows = cJSON_CreateArray();
	const cJSON *image;

	if (as_json)
		return cli_print_json(chosen, err);
	cJSON_ArrayForEach(image, chosen) {
		if (quiet)
			fcvm_json_append(rows, describe_row(image, &(struct fcvm_list){ 0 }, NONE));
		else
			add_rows(image, rows);
	}
	return cli_print_listing(&(struct cli_listing){ false, quiet, "ID", headings[shows_digests],
							add_cells, format, view_row },
				 rows, err);
}

static int list(char **operands, struct fcvm_error *err)
{
	int r = open_store(&store, err) ?: fcvm_image_list(&store, &images, err);
	if (r < 0)
		return r;
	FCVM_AUTO_JSON cJSON *chosen = cJSON_Duplicate(images, true);

	if (*operands)
		fcvm_list_printf(&filters.given, "reference=%s", *operands);
	return cli_filters_apply(&filters, chosen, err) ?: print_images(chosen, err);
}

static void set_names(const cJSON *image, cJSON *record)
{
	FCVM_AUTO_LIST struct fcvm_list tags = { 0 };
	FCVM_AUTO_LIST struct fcvm_list digests = { 0 };
	const cJSON *name;

	cJSON_ArrayForEach(name, fcvm_json_get(image, "names"))
		fcvm_list_add(strchr(name->valuestring, '@') ? &digests : &tags,
			      fcvm_reference_familiar(name->valuestring));
	fcvm_json_set_strings(record, "RepoTags", &tags);
	fcvm_json_set_strings(record, "RepoDigests", &digests);
}

static cJSON *inspected;

static int inspect_one(const char *name, struct fcvm_error *err)
{
	FCVM_AUTO_IMAGE struct fcvm_image image = FCVM_IMAGE_INIT;
	char id[sizeof(FCVM_DIGEST_PREFIX) + FCVM_DIGEST_LENGTH];

	int r = fcvm_image_open(&store, name, &image, err);
	if (r < 0)
		return r;
	const cJSON *oci = fcvm_json_get(image.record, "oci"), *listed = find_image(image.id);
	cJSON *record = cJSON_CreateObject();

	snprintf(id, sizeof(id), FCVM_DIGEST_PREFIX "%s", image.id);
	fcvm_json_set_text(record, "Id", id);
	set_names(listed, record);
	fcvm_json_set_text(record, "Created", fcvm_json_text(listed, "created_at"));
	fcvm_json_set_text(record, "Author", fcvm_json_text(oci, "author"));
	fcvm_json_set_text(record, "Architecture", fcvm_json_text(oci, "architecture"));
	fcvm_json_set_text(record, "Variant", fcvm_json_text(oci, "variant"));
	fcvm_json_set_text(record, "Os", fcvm_json_text(oci, "os"));
	fcvm_json_set_number(record, "Size", fcvm_json_number(listed, "size_bytes"));
	cli_view_set_defaults(cli_view_add_struct(record, "Config"), fcvm_image_defaults(&image));
	cJSON *root = cli_view_add_struct(record, "RootFS");

	fcvm_json_set_text(root, "Type", "layers");
	fcvm_json_set(root, "Layers",
		      template_strings(fcvm_json_get(fcvm_json_get(oci, "rootfs"), "diff_ids")));
	fcvm_json_append(inspected, record);
	return 0;
}

static void view_image(const cJSON *record, cJSON *view)
{
	cli_view_copy(view, "ID", fcvm_json_get(record, "Id"));
	fcvm_json_set(view, "RepoTags", template_strings(fcvm_json_get(record, "RepoTags")));
	fcvm_json_set(view, "RepoDigests", template_strings(fcvm_json_get(record, "RepoDigests")));
}

static int inspect(char **names, struct fcvm_error *err)
{
	int r = open_store(&store, err) ?: fcvm_image_list(&store, &images, err);
	if (r < 0)
		return r;
	inspected = cJSON_CreateArray();
	int status = cli_for_each(names, inspect_one);

	if (format && cJSON_GetArraySize(inspected) == 0)
		return status;
	return (format ? cli_print_formatted(format, inspected, view_image, err)
		       : cli_print_json(inspected, err))
		       ?: status;
}

static const struct fcvm_option list_options[] = {
	{ "quiet", NULL, "print only their ids", fcvm_as_flag, &quiet },
	{ "json", NULL, "print an array of their records", fcvm_as_flag, &as_json },
	{ "no-trunc", NULL, "print whole ids", fcvm_as_flag, &whole_ids },
	{ "digests", NULL, "show the digests that they were pulled by", fcvm_as_flag,
	  &shows_digests },
	{ "filter", "KEY=VALUE", "only those that match", fcvm_as_item, &filters.given },
	CLI_FORMAT_OPTION(&format),
	{ 0 },
};

static const struct fcvm_option inspect_options[] = { CLI_FORMAT_OPTION(&format), { 0 } };

const struct cli_command list_command = {
	"list", "[NAME]", "List images.", list_options, 0, 1, list
};
const struct cli_command inspect_command = {
	"inspect",	"IMAGE...", "Describe images as a JSON array.", inspect_options, 1,
	CLI_ANY_NUMBER, inspect,
};
