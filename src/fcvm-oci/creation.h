/*
 * The life of a container's stand-in. A first process enters the container's network namespace and
 * cgroup, finds or starts the VM, and starts the servers of its files. The stand-in is its child,
 * in further namespaces that those must stay out of.
 */
#pragma once

#include "config/config.h"
#include "container.h"

struct creation_order {
	struct container container;
	struct config config;
	int bundle;
	const char *console_socket;
};

/*
 * Runs in a process of its own, which tells the stand-in's id on the socket `command` and exits.
 * The stand-in hears there when the hooks have run, and tells when the container is made.
 */
_Noreturn void creation_run(struct creation_order *order, int command);
