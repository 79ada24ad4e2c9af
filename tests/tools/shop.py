"""An app that is always at work, on connections that it never opens again.

Each worker counts an order in PostgreSQL and then in Redis. Any error, or a number that is not
the one that it expects, ends the whole app. So a copy that is still at work has lost nothing.
"""

import os
import sys
import threading
import traceback

import psycopg2.pool
import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

WORKERS = 4

pool = psycopg2.pool.ThreadedConnectionPool(WORKERS, WORKERS, host="db", user="postgres")


def work(number):
    database = pool.getconn()
    cache = redis.Redis("cache", single_connection_client=True, retry=Retry(NoBackoff(), 0))
    client = cache.client_id()
    with database, database.cursor() as cursor:
        cursor.execute("insert into counts values (%s, 0)", [number])
    for expected in range(1, sys.maxsize):
        with database, database.cursor() as cursor:
            cursor.execute("update counts set n = n + 1 where worker = %s returning n", [number])
            [stored] = cursor.fetchone()
        found = stored, cache.incr(f"worker{number}"), cache.client_id()
        if found != (expected, expected, client):
            raise SystemError(f"worker {number} is at {expected}, and found {found}")
        cache.incr("orders")


def end(failure):
    traceback.print_exception(failure.exc_value)
    os._exit(1)


threading.excepthook = end
for worker in range(WORKERS):
    threading.Thread(target=work, args=[worker]).start()
