/* The programs that an engine wants run at points of a container's life. */
#pragma once

#include "container.h"

/* Runs those of `point`, such as "prestart", on the host. Stops at the first that fails. */
int hooks_run(const struct container *container, const char *point, enum status status,
	      struct fcvm_error *err);

/* The same for one whose programs are the container's, such as "startContainer". */
int hooks_run_inside(const struct container *container, const char *point, enum status status,
		     struct fcvm_error *err);
