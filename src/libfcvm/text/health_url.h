#pragma once

#include "core/buffer.h"
#include "core/error.h"

/* Turns http://HOST[:PORT][/PATH] into the fields of a CHECK_HEALTH frame. */
int fcvm_health_url_encode(const char *url, struct fcvm_buffer *fields, struct fcvm_error *err);
