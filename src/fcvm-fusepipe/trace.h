/* Where the time of a request goes. The client chooses which are traced, and knows their totals. */
#pragma once

#include "core/fusepipe.h"

/* Where the lines go. */
extern int trace_fd;

/* These three follow a request on one thread, and do nothing unless it is traced. */
void trace_arrival(const struct fcvm_fuse_request *request);
void trace_start(const struct fcvm_fuse_request *request);
void trace_answer(const struct fcvm_fuse_request *request);

/* Prints the line for a TRACE request. */
void trace_report(const struct fcvm_fuse_request *request);
