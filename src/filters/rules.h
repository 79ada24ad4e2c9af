/* The lists that seccomp filters are compiled from. Each ends with END. */
#pragma once

#include <errno.h>
#include <seccomp.h>
#include <stdbool.h>

struct rule {
	int call;
	int error;		  /* that it fails with, or 0 */
	bool is_nameless;	  /* so new that it has one number on every architecture */
	bool is_intercepted;	  /* the holder of the filter's listener answers it */
	struct scmp_arg_cmp only; /* if it has an operator */
};

/* Only the low half counts, since the kernel ignores the rest of an int. */
#define IS(argument, value)                                                                        \
	{                                                                                          \
		argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, (uint32_t)(value)                        \
	}
#define HAS(argument, flag)                                                                        \
	{                                                                                          \
		argument, SCMP_CMP_MASKED_EQ, flag, flag                                           \
	}
#define LACKS(argument, flag)                                                                      \
	{                                                                                          \
		argument, SCMP_CMP_MASKED_EQ, flag, 0                                              \
	}
#define HAS_AMONG(argument, mask, flags)                                                           \
	{                                                                                          \
		argument, SCMP_CMP_MASKED_EQ, mask, flags                                          \
	}
#define IS_NOT(argument, value)                                                                    \
	{                                                                                          \
		argument, SCMP_CMP_NE, value                                                       \
	}

#define ALLOW(name, ...)                                                                           \
	{                                                                                          \
		SCMP_SYS(name), 0, false, false, __VA_ARGS__                                       \
	}
#define REFUSE(name, ...)                                                                          \
	{                                                                                          \
		SCMP_SYS(name), ENOSYS, false, false, __VA_ARGS__                                  \
	}
#define FORBID(name, ...)                                                                          \
	{                                                                                          \
		SCMP_SYS(name), EPERM, false, false, __VA_ARGS__                                   \
	}
#define INTERCEPT(name, ...)                                                                       \
	{                                                                                          \
		SCMP_SYS(name), 0, false, true, __VA_ARGS__                                        \
	}
#define REFUSE_NUMBER(number)                                                                      \
	{                                                                                          \
		number, ENOSYS, true                                                               \
	}
#define END                                                                                        \
	{                                                                                          \
		__NR_SCMP_ERROR                                                                    \
	}

/* common.c */
extern const struct rule any_program[], threads[], stored_files[], passing_descriptors[],
	loading_libraries[], sanitizers[];

/* Each program's own. */
extern const struct rule runner[], stand_in[], keeper[], resolver[], gateway[], volume_server[],
	memory_server[], family_server[], disk_server[], loader[], puller[],
	without_local_services[], with_local_services[], unpacker[], shim[], slirp[], vmm[],
	served_memory[], exclusive_open[], container[];
