/* A store, and what the programs that work on it are started with. It never changes. */
#pragma once

#include "core/list.h"
#include "store/store.h"

struct fcvm_host {
	struct fcvm_store store;
	char *programs; /* their directory */
	struct fcvm_list environment;
};

/* Appends the path of one of fcvm's programs. */
void fcvm_host_add_program(const struct fcvm_host *host, const char *name, struct fcvm_list *argv);
