"""Usage: take_turns.py FILE flock|lockf PARITY COUNT

Two of these share a file that they hold open. Under its lock, each in turn raises the number at
its start and appends that number as a line.
"""

import fcntl
import os
import sys

path, lock, parity, count = sys.argv[1], getattr(fcntl, sys.argv[2]), *map(int, sys.argv[3:])
fd, appender = os.open(path, os.O_RDWR), os.open(path, os.O_WRONLY | os.O_APPEND)
while count > 0:
    lock(fd, fcntl.LOCK_EX)
    number = int(os.pread(fd, 8, 0))
    if number % 2 == parity:
        line = b"%d\n" % number
        if number % 4 < 2:
            os.write(appender, line)
        else:
            os.pwrite(fd, line, os.lseek(fd, 0, os.SEEK_END))
        os.pwrite(fd, b"%07d\n" % (number + 1), 0)
        count -= 1
    lock(fd, fcntl.LOCK_UN)
    os.sched_yield()
