/* The task service's Stats call. */
#pragma once

#include "control/control.h"
#include "ttrpc.h"

/* The container that a frame asks about, which the caller frees, or NULL for any other frame. */
char *stats_container_of(const struct ttrpc_frame *frame);

/* Fills in a zeroed `response`. */
void stats_answer(const struct ttrpc_frame *request, const struct fcvm_usage *usage,
		  struct ttrpc_frame *response);
