/* This machine's processor, as far as a saved guest depends on it. */
#pragma once

#include "core/error.h"

#define FCVM_CPU_MAKER_LENGTH 12

/* Its maker, and in hexadecimal words every feature that a guest can be given. */
struct fcvm_cpu {
	char text[256];
};

struct fcvm_cpu fcvm_cpu_here(void);
unsigned fcvm_cpu_model(void);

/* Fails unless a guest that has seen `seen` can go on here. One that did not record it may try. */
int fcvm_cpu_check(const struct fcvm_cpu *seen, struct fcvm_error *err);

/* Each architecture's part of that: this CPU, described as `seen` was; and what each word is. */
struct fcvm_cpu fcvm_cpu_here_like(const struct fcvm_cpu *seen);
const char *fcvm_cpu_word_name(size_t index);
