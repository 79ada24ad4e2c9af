#pragma once

#include "layer.h"

/* Builds an ext4 file system for the tree, around the file contents that the disk already has. */
int filesystem_write(struct layer_target *target, struct fcvm_error *err);
