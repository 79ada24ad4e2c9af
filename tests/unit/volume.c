#include <stdio.h>
#include <string.h>

#include "fcvm-fusepipe/check.h"
#include "fcvm-fusepipe/slots.h"
#include "text/mount_fields.h"
#include "unit.h"

static struct fcvm_error err;

/* The expected text is NULL for what must be refused. */
static const char *const lists[][2] = {
	{ "/a:/b", "bind /a /b;" },
	{ ".:/b/../c/", "bind . /c;" },
	{ "name:/b:ro", "volume name /b ro;" },
	{ "/b", "anonymous  /b;" },
	{ "/a:b:/c:rw,delegated,Z", "bind /a:b /c delegated;" },
	{ "/a,b:/c", "bind /a,b /c;" },
	{ "/a:/z/y:ro,z,n:/z,./c:/m", "bind ./c /m;volume n /z;bind /a /z/y ro;" },
	{ "", NULL },
	{ "name", NULL },
	{ ":/b", NULL },
	{ "/a:", NULL },
	{ "/a:ro", NULL },
	{ "/a:/b:", NULL },
	{ "/a:/b:port=1", NULL },
	{ "/a:/../b", NULL },
	{ "/a:/b,/c:/b/", NULL },
};

START_TEST(mounts_are_read_and_survive_a_record)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts parsed = { 0 };
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts loaded = { 0 };
	FCVM_AUTO_BUFFER struct fcvm_buffer text = { 0 };

	int r = fcvm_mounts_parse_list(&parsed, FCVM_MOUNT_BIND, lists[_i][0], &err);

	ck_assert_int_eq(r, lists[_i][1] ? 0 : -EINVAL);
	if (r != 0)
		return;
	FCVM_AUTO_JSON cJSON *record = fcvm_mounts_to_json(&parsed);

	ck_assert_int_eq(fcvm_mounts_from_json(record, &loaded, &err), 0);
	for (const struct fcvm_mount *mount = loaded.items; mount < loaded.items + loaded.count;
	     mount++)
		fcvm_buffer_printf(&text, "%s %s %s%s%s;",
				   (const char *[]){ "bind", "volume", "anonymous" }[mount->kind],
				   mount->source, mount->target, mount->is_read_only ? " ro" : "",
				   mount->is_delegated ? " delegated" : "");
	ck_assert_str_eq(fcvm_buffer_text(&text), lists[_i][1]);
}
END_TEST

/* Each is allocated to the byte, so the sanitizer sees a read beyond it. */
START_TEST(random_requests_pass_only_with_safe_names)
{
	static const char alphabet[] = { 0, 0, 0, 0, 1, '.', '.', '/', 'a' };
	uint64_t seed = 1;
	unsigned lookups = 0;

	for (int round = 0; round < 1000000; round++) {
		uint32_t size = next_random(&seed, round % 2 ? 8 : 100);
		FCVM_AUTO_FREE struct fcvm_fuse_request *request = malloc(sizeof(*request) + size);
		char *body = (char *)(request + 1);

		*request = (struct fcvm_fuse_request){ (uint32_t)sizeof(*request) + size,
						       next_random(&seed, 56), 2 };
		for (uint32_t i = 0; i < size; i++)
			body[i] = alphabet[next_random(&seed, sizeof(alphabet))];
		if (check_request(request, request->opcode == FUSE_INIT, false, &err) != 0 ||
		    request->opcode != FUSE_LOOKUP)
			continue;
		lookups++;
		ck_assert_uint_eq(strnlen(body, size) + 1, size);
		ck_assert(!strchr(body, '/') && (size > 3 || strspn(body, ".") + 1 < size));
	}
	ck_assert_uint_gt(lookups, 100);
}
END_TEST

START_TEST(slots_match_a_plain_table)
{
	static char things[300];
	const void *model[FCVM_COUNT(things)] = { 0 };
	struct slots slots = { 0 };
	uint64_t seed = 2;

	for (int round = 0; round < 20000; round++) {
		uint64_t id = 1 + next_random(&seed, 200);

		if (model[id]) {
			ck_assert(!slots_put(&slots, id, things));
			slots_remove(&slots, id);
			model[id] = NULL;
		} else if (round % 2 || slots.count > 150) {
			ck_assert(slots_put(&slots, id, &things[id]));
			model[id] = &things[id];
		} else {
			id = slots_add(&slots, things);
			ck_assert(id > 0 && id < FCVM_COUNT(things) && !model[id]);
			model[id] = things;
		}
		id = next_random(&seed, FCVM_COUNT(things));
		ck_assert_ptr_eq(slots_get(&slots, id), model[id]);
	}
	fcvm_buffer_free(&slots.items);
	fcvm_buffer_free(&slots.freed);
}
END_TEST

/* Those that start with a slash are for --tmpfs, and the others for --mount. */
static const char *const described[][2] = {
	{ "type=bind,src=a,dst=/b,ro", "bind a /b ro " },
	{ "Type=BIND,\"source=/a,\"\"b\",target=/c/,readonly=0,bind-propagation=rprivate",
	  "bind /a,\"b /c rw " },
	{ "src=name,destination=/b,volume-nocopy", "volume name /b rw " },
	{ "dst=/b", "anonymous  /b rw " },
	{ "type=tmpfs,dst=/b,tmpfs-size=1k,tmpfs-mode=1770", "tmpfs  /b rw size=1024,mode=1770" },
	{ "/b", "tmpfs  /b rw " },
	{ "/b:rw,ro,exec,size=50%", "tmpfs  /b ro rw,ro,exec,size=50%" },
	{ "", NULL },
	{ "type=bind,dst=/b", NULL },
	{ "type=bind,src=/a", NULL },
	{ "type=bind,src=/a,dst=b", NULL },
	{ "type=bind,src=/a,dst=/b,volume-nocopy", NULL },
	{ "type=bind,src=/a,dst=/b,bind-propagation=shared", NULL },
	{ "type=tmpfs,src=a,dst=/b", NULL },
	{ "type=tmpfs,dst=/b,\"tmpfs-mode=7,exec\"", NULL },
	{ "type=image,src=a,dst=/b", NULL },
	{ "dst=/b,ro=yes", NULL },
	{ "\"dst=/b", NULL },
	{ "/b:bind", NULL },
	{ "/b:mode=8", NULL },
	{ "/", NULL },
};

START_TEST(dockers_mounts_are_read_and_survive_a_record)
{
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts parsed = { 0 };
	FCVM_CLEANUP(fcvm_mounts_free) struct fcvm_mounts stored = { 0 };
	const char *text = described[_i][0];
	int r = *text == '/' ? fcvm_mounts_parse(&parsed, FCVM_MOUNT_TMPFS, text, &err)
			     : fcvm_mounts_parse_fields(&parsed, text, &err);
	FCVM_AUTO_JSON cJSON *record = fcvm_mounts_to_json(&parsed);
	const struct fcvm_mount *mount = &stored.items[0];
	char shown[128] = "";

	ck_assert_int_eq(fcvm_mounts_from_json(record, &stored, &err), 0);
	if (stored.count > 0)
		snprintf(shown, sizeof(shown), "%s %s %s %s %s",
			 fcvm_json_text(record->child, "type"), mount->source, mount->target,
			 mount->is_read_only ? "ro" : "rw", mount->options ?: "");
	ck_assert_pstr_eq(r < 0 ? NULL : shown, described[_i][1]);
}

void add_volume_tests(TCase *tests)
{
	tcase_add_loop_test(tests, dockers_mounts_are_read_and_survive_a_record, 0,
			    FCVM_COUNT(described));
	tcase_add_loop_test(tests, mounts_are_read_and_survive_a_record, 0, FCVM_COUNT(lists));
	tcase_add_test(tests, random_requests_pass_only_with_safe_names);
	tcase_add_test(tests, slots_match_a_plain_table);
}
