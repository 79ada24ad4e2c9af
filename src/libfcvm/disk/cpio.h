/*
 * The "newc" archives that the kernel unpacks as an initramfs. fcvm-run needs these few lines on
 * every boot, and loading libarchive would cost it milliseconds on every clone.
 */
#pragma once

#include <sys/types.h>

#include "core/buffer.h"

/* The entry belongs to root. For a symbolic link, `contents` is its target. */
void fcvm_cpio_add(struct fcvm_buffer *archive, const char *path, mode_t mode, const void *contents,
		   size_t size);
void fcvm_cpio_add_device(struct fcvm_buffer *archive, const char *path, mode_t mode, dev_t device);
void fcvm_cpio_end(struct fcvm_buffer *archive);
