/* Starting an image from the disk of another, in place of the layers that made that. */
#pragma once

#include "layer.h"

/* Leaves the empty `target` as those layers did, but for where the files' contents lie. */
int base_disk_apply(struct layer_target *target, int disk, struct fcvm_error *err);
