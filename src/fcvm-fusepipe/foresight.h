/*
 * A client that looks up one name after another in a directory is likely to want the rest. So its
 * helper is asked to list that directory, which brings some two dozen files with each request.
 */
#pragma once

#include "file.h"

/* Call when the client has looked up a file that is there. */
void foresight_note_lookup(uint64_t node, const struct file *directory);
