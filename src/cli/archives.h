/* For the programs that link libarchive. */
#pragma once

#include <archive.h>

#include "core/base.h"

static inline void archive_free_at(struct archive **archive)
{
	archive_free(*archive);
}

#define AUTO_ARCHIVE FCVM_CLEANUP(archive_free_at)

/* What libarchive has to say about its last failure. */
static inline const char *archive_complaint(struct archive *archive)
{
	return archive_error_string(archive) ?: "it is damaged";
}
