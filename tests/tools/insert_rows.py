"""Usage: insert_rows.py DATABASE MODE WRITERS ROWS. Prints SQLite's count and its verdict."""

import os
import sqlite3
import sys

path, mode, writers, rows = *sys.argv[1:3], *map(int, sys.argv[3:])


def connect():
    database = sqlite3.connect(path, timeout=3600, isolation_level=None)
    database.execute("pragma synchronous = normal")
    return database


database = connect()
assert database.execute(f"pragma journal_mode = {mode}").fetchone() == (mode,)
database.execute("create table if not exists rows (writer, number)")
database.close()
for writer in range(writers):
    if os.fork() == 0:
        database = connect()
        for number in range(rows):
            database.execute("insert into rows values (?, ?)", (writer, number))
        database.close()
        os._exit(0)
assert all(os.wait()[1] == 0 for _ in range(writers))
for question in "select count(*) from rows", "pragma integrity_check":
    print(*connect().execute(question).fetchone())
