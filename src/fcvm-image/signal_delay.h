/* Putting off the end that SIGINT, SIGTERM and SIGHUP bring, while a short step finishes. */
#pragma once

#define SIGNAL_DELAY_LIMIT_S 10

/*
 * From now on one of those ends the process only at signal_delay_end(), or when the limit has
 * passed or another comes. `notice` is shown on a terminal then. An ignored signal stays ignored.
 */
void signal_delay_begin(const char *notice);

/* Does not return if one has come. */
void signal_delay_end(void);
