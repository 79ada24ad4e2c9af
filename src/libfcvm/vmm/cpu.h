/* This machine's processor, as far as a saved guest depends on it. */
#pragma once

#include "core/base.h"

#define FCVM_CPU_MAKER_LENGTH 12

/* Its maker, and in hexadecimal words the extensions that programs choose their code by. */
struct fcvm_cpu {
	char text[48];
};

struct fcvm_cpu fcvm_cpu_here(void);
unsigned fcvm_cpu_model(void);

/* True if a guest that has seen `seen` can go on here. One that did not record it may try. */
bool fcvm_cpu_can_run(const struct fcvm_cpu *seen);
