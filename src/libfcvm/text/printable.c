#include "text/printable.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* Not the process's own, since libarchive would then normalize the names of files. */
static locale_t utf8;

void fcvm_printable_init(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

void fcvm_make_printable(char *text)
{
	locale_t before = uselocale(utf8);

	for (const char *end = text + strlen(text); text < end;) {
		wchar_t character = 0;
		size_t rest = (size_t)(end - text),
		       length = mbrtowc(&character, text, rest, &(mbstate_t){ 0 });

		if (length <= rest && !iswcntrl((wint_t)character))
			text += length;
		else
			*text++ = '?';
	}
	uselocale(before);
}
