#include "log.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "core/lock.h"
#include "store/network_log.h"
#include "text/printable.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int file = -1;
static struct fcvm_network_event last;

void log_open(int fd)
{
	struct fcvm_network_events earlier = { 0 };
	FCVM_LOCK(&lock);

	fcvm_close(&file);
	file = fd;
	if (fcvm_network_log_read(fd, 0, &earlier) == 0 && earlier.count > 0)
		last.number = earlier.items[earlier.count - 1].number;
	free(earlier.items);
}

void log_event(const char *format, ...)
{
	struct fcvm_network_event event;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(event.text, sizeof(event.text), format, arguments);
	va_end(arguments);
	fcvm_make_printable(event.text);

	FCVM_LOCK(&lock);

	event.number = last.number + 1;
	event.time_ns = fcvm_clock_ns(CLOCK_REALTIME);
	if (strcmp(event.text, last.text) == 0 && event.time_ns - last.time_ns < FCVM_NS_PER_S)
		return;
	if (fcvm_network_log_write(file, &event) == 0)
		last = event;
}
