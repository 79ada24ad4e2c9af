#pragma once

#include "core/buffer.h"
#include "text/json.h"

/* Appends a VM's published ports as Docker lists them: "127.0.0.1:8080->80/tcp, ...". */
void ports_summarize(const cJSON *record, struct fcvm_buffer *out);
