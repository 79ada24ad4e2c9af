/* No template crashes or runs away, and none lets a control character of the data through. */
#include "cli/template.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_FREE char *text = text_of(data, size);
	FCVM_AUTO_JSON cJSON *record = template_as_struct(cJSON_Parse(
		"{\"S\": \"a\\u001b b\", \"N\": 3, \"L\": [\"\\u001b\", 1, null, [true]],"
		" \"Labels\": {\"\\u001b\": \"x\", \"k\": \"\\u001b\"}}"));
	FCVM_AUTO_BUFFER struct fcvm_buffer out = { 0 };
	AUTO_TEMPLATE struct template *template = NULL;
	struct fcvm_error err;

	if (template_parse(text, &template, &err) < 0)
		return 0;
	template_write_headings(template, &out);
	if (template_expand(template, record, &out, &err) == 0 && !strchr(text, '\033'))
		require(!strchr(fcvm_buffer_text(&out), '\033'));
	return 0;
}
