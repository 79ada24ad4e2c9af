/* Messages on standard error. Each is one line, with nothing in it that a terminal would act on. */
#pragma once

#include "core/error.h"

enum cli_log_level {
	CLI_LOG_QUIET,
	CLI_LOG_INFO,
	CLI_LOG_DEBUG,
};

void cli_report_init(const char *program);
void cli_report(const char *format, ...) FCVM_PRINTF(1, 2);

/* For what makes the command fail. If libfcvm has started it, that learns `code` too. */
void cli_report_failure(int code, const struct fcvm_error *err);

/* Whether FCVM_LOG asks for `level`. */
bool cli_logs(enum cli_log_level level);

/* Reports, with the time since the program started, if FCVM_LOG asks for it. */
void cli_log(const char *format, ...) FCVM_PRINTF(1, 2);
