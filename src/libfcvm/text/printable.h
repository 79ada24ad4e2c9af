/* Text that is safe to show on a terminal. */
#pragma once

/* Loads the locale for UTF-8, which a confined process no longer could. Without it only ASCII
 * passes. */
void fcvm_printable_init(void);

/* Replaces each byte of a control character, and each that is not UTF-8, with '?'. */
void fcvm_make_printable(char *text);
