#include "text/keys.h"

#include <ctype.h>
#include <string.h>
#include <sys/ttydefaults.h>

#define CONTROL "ctrl-"

/* Returns -1 for what is no key. */
static int code_of(const char *word, size_t length)
{
	if (length == 1)
		return (unsigned char)*word;
	if (length != strlen(CONTROL) + 1 || strncasecmp(word, CONTROL, strlen(CONTROL)) != 0)
		return -1;
	int key = toupper((unsigned char)word[length - 1]);

	return key >= '@' && key <= '_' ? CTRL(key) : -1;
}

int fcvm_keys_parse(const char *text, struct fcvm_keys *ret, struct fcvm_error *err)
{
	*ret = (struct fcvm_keys){ 0 };
	for (const char *word = *text ? text : NULL; word;) {
		size_t length = strcspn(word, ",");
		int code = code_of(word, length);

		if (code < 0 || ret->count == FCVM_MAX_KEYS)
			return fcvm_fail(
				err, -EINVAL,
				"\"%.200s\" is not a list of up to %d keys, such as ctrl-a,d", text,
				FCVM_MAX_KEYS);
		ret->codes[ret->count++] = (char)code;
		word = word[length] ? word + length + 1 : NULL;
	}
	return 0;
}
