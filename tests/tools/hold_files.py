"""Usage: hold_files.py DIRECTORY. Holds locks and files there, and at SIGUSR1 checks them."""

import fcntl
import mmap
import os
import signal
import sqlite3
import sys

os.chdir(sys.argv[1])
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])


def is_locked(name, lock, *where):
    if os.fork() == 0:
        try:
            lock(os.open(name, os.O_RDWR), fcntl.LOCK_EX | fcntl.LOCK_NB, *where)
        except BlockingIOError:
            os._exit(0)
        os._exit(1)
    return os.wait()[1] == 0


whole, ranged, mapped = (os.open(n, os.O_RDWR | os.O_CREAT) for n in ("whole", "ranged", "mapped"))
fcntl.flock(whole, fcntl.LOCK_EX)
fcntl.lockf(ranged, fcntl.LOCK_EX, 30, 10)
fcntl.lockf(ranged, fcntl.LOCK_UN, 10, 20)
os.ftruncate(mapped, 4096)
memory = mmap.mmap(mapped, 4096)
memory[:5] = b"dirty"

databases = [sqlite3.connect(mode, isolation_level=None) for mode in ("delete", "wal")]
for database, mode in zip(databases, ("delete", "wal")):
    database.executescript(f"pragma journal_mode = {mode}; create table t (n)")
    database.execute("begin")
    database.execute("insert into t values (1)")

# More than one read's worth, made in another order than a copy makes them.
names = [f"{number:0200}" for number in range(300, 0, -1)]
os.mkdir("listed")
for name in names:
    os.mknod(f"listed/{name}")
listing = os.scandir("listed")
seen = [next(listing).name for _ in range(20)]
print("holding", flush=True)

signal.sigwait([signal.SIGUSR1])
assert is_locked("whole", fcntl.flock)
assert [is_locked("ranged", fcntl.lockf, 1, at) for at in (9, 10, 20, 39, 40)] == [0, 1, 0, 1, 0]
assert memory[:5] == os.pread(mapped, 5, 0) == b"dirty"
assert sorted(seen + [entry.name for entry in listing]) == sorted(names)
for database in databases:
    database.executescript("insert into t values (2); insert into t values (3)")
    assert database.execute("select sum(n) from t").fetchone() == (6,)
os.close(ranged)
assert not is_locked("ranged", fcntl.lockf)
print("right")
