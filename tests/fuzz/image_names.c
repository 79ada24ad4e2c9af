/* A name that is accepted is safe in a URL, and means the same in full and in short. */
#include "fuzz.h"
#include "text/reference.h"

static void require_same(const char *spelling, const struct fcvm_reference *first)
{
	struct fcvm_reference again;
	struct fcvm_error err;

	require(fcvm_reference_parse(spelling, &again, &err) == 0 &&
		strcmp(again.name, first->name) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FCVM_AUTO_FREE char *text = text_of(data, size);
	struct fcvm_reference reference;
	struct fcvm_error err;

	fcvm_digest_digits(text);
	if (fcvm_reference_parse(text, &reference, &err) < 0)
		return 0;
	require(!strpbrk(reference.name, " \r\n?#%\\") && !strstr(reference.repository, ".."));
	require(!reference.tag[0] != !reference.digest[0]);
	require_same(reference.name, &reference);
	require_same(fcvm_reference_familiar(reference.name), &reference);
	return 0;
}
