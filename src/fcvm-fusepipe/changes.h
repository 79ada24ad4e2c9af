/*
 * Hearing of others' changes to the files, and telling a client that caches. Events do not say who
 * caused them, so a request that changes something reads them just before and just after it does,
 * and those that fit it are taken for its own.
 */
#pragma once

#include <poll.h>

#include "core/fusepipe.h"

#define CHANGES_AWAITED 3

/* Before the process is confined. */
int changes_prepare(void);

/* Once the client has said that it heeds the notices. */
void changes_begin(void);

/* Watches the nodes of a restored state. */
void changes_resume(void);

/* Around each request, on its thread. It ends before its answer is sent; twice does no harm. */
void changes_enter_request(const struct fcvm_fuse_request *request);
void changes_leave_request(void);

/* For the main thread's poll(2). */
void changes_await(struct pollfd awaited[CHANGES_AWAITED]);
void changes_heed(const struct pollfd awaited[CHANGES_AWAITED]);
