/* A row of options.def. The build reads the table too, so this needs nothing of the library. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct fcvm_error;
struct fcvm_option;

enum fcvm_verb {
	FCVM_VERB_RUN = 1 << 0,
	FCVM_VERB_BOOT = 1 << 1,
	FCVM_VERB_CLONE = 1 << 2, /* snapshot run */
	FCVM_VERB_FORK = 1 << 3,
	FCVM_VERB_EXEC = 1 << 4,
	FCVM_VERB_CREATE = 1 << 5,
	FCVM_VERB_START = 1 << 6,
};

enum fcvm_option_trait {
	FCVM_OPTION_NETWORK = 1 << 0,  /* fcvm-net takes it, and fcvm-run does not */
	FCVM_OPTION_PLUMBING = 1 << 1, /* the programs take it, and the verbs do not */
	FCVM_OPTION_CALLERS = 1 << 2,  /* the library gives it itself, or has a function for it */
	FCVM_OPTION_NEVER_REFUSED = 1 << 3, /* a start that it does not apply to ignores it */
	FCVM_OPTION_INVISIBLE = 1 << 4,	    /* it has a key, but the workload cannot notice it */
	FCVM_OPTION_OWN = 1 << 5,	    /* it has a key, but clones do not inherit it */
	FCVM_OPTION_LATE = 1 << 6,	    /* a member of a pool takes it when it is claimed */
};

enum fcvm_member_type {
	FCVM_MEMBER_FLAG,
	FCVM_MEMBER_INT,
	FCVM_MEMBER_NUMBER,
	FCVM_MEMBER_TEXT,
	FCVM_MEMBER_LIST,
	FCVM_MEMBER_MOUNTS,
};

struct fcvm_spec_option {
	const char *name;
	const char *value_name; /* NULL for a switch */
	const char *help;
	unsigned verbs;

	/* The member of struct fcvm_spec that it sets, and how. Several rows may share one. */
	struct {
		size_t offset;
		enum fcvm_member_type type;
		int (*parse)(const struct fcvm_option *option, const char *value,
			     struct fcvm_error *err);
		int64_t min, max;
	} member;

	char letter;
	unsigned traits;
	const char *alias;

	/*
	 * If set, the member's name in a record's "config". It then holds for later starts and
	 * for clones, and a startup snapshot serves only runs that agree on it.
	 */
	const char *key;
};
