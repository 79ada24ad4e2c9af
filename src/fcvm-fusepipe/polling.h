/*
 * Looking for others' changes to the files that the client has open. Its kernel asks before a
 * read(2), but not for a mapping or for sendfile(2). A watch would need no timer, but there may
 * be none, and it does not see writes through a mapping.
 */
#pragma once

/* Returns a descriptor that is readable when a round is due. */
int polling_open(void);

/* Call when a file has been opened. Rounds stop by themselves when none is. */
void polling_wake(void);

void polling_run(void);

/* The same out of turn, on any thread. */
void polling_look_now(void);

/* Only has the client learn the sizes that have changed, as after a restore. */
void polling_announce_sizes(void);
