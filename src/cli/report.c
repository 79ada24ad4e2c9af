#include "cli/report.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "ops/subprocess.h"
#include "text/printable.h"

static const char *program_name = "fcvm";
static enum cli_log_level log_level;
static int64_t start_ns;

static enum cli_log_level parse_level(const char *text)
{
	static const char *const quiet[] = { "", "0", "quiet", "off", "error", "warn" };

	for (size_t i = 0; i < FCVM_COUNT(quiet); i++)
		if (strcmp(text, quiet[i]) == 0)
			return CLI_LOG_QUIET;
	return strcmp(text, "debug") == 0 ? CLI_LOG_DEBUG : CLI_LOG_INFO;
}

void cli_report_init(const char *program)
{
	program_name = program;
	fcvm_printable_init();
	log_level = parse_level(getenv("FCVM_LOG") ?: "");
	start_ns = fcvm_clock_ns(CLOCK_MONOTONIC);
}

static FCVM_PRINTF(2, 0) void report(const char *prefix, const char *format, va_list args)
{
	char text[2048];

	vsnprintf(text, sizeof(text), format, args);
	fcvm_make_printable(text);
	dprintf(STDERR_FILENO, "%s: %s%s\n", program_name, prefix, text);
}

void cli_report(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	report("", format, args);
	va_end(args);
}

void cli_report_failure(int code, const struct fcvm_error *err)
{
	cli_report("%s", err->message);
	fcvm_subprocess_tell_cause(code);
}

bool cli_logs(enum cli_log_level level)
{
	return log_level >= level;
}

void cli_log(const char *format, ...)
{
	char stamp[32];
	va_list args;

	if (!cli_logs(CLI_LOG_INFO))
		return;
	snprintf(stamp, sizeof(stamp), "[%8.1f ms] ",
		 (double)(fcvm_clock_ns(CLOCK_MONOTONIC) - start_ns) / FCVM_NS_PER_MS);
	va_start(args, format);
	report(stamp, format, args);
	va_end(args);
}
