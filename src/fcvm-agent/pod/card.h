/* A pod's network card, which has the addresses and routes that the engine chose. */
#pragma once

#include "core/error.h"
#include "core/frame.h"

int card_connect(struct fcvm_bytes fields, struct fcvm_error *err);
