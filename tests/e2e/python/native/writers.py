"""Adds rows to the database d.db, one transaction each, and checks each time that it sees a whole state."""

import sqlite3
import sys

database = sqlite3.connect("d.db", timeout=100, isolation_level=None)
database.execute("pragma synchronous = off")
database.execute("pragma wal_autocheckpoint = 20")
for _ in range(int(sys.argv[1])):
    database.execute("begin immediate")
    [(rows,)] = database.execute("select count(*) from t")
    database.execute("insert into t values (?, randomblob(900))", [rows])
    database.execute("commit")
    [(rows, last)] = database.execute("select count(*), max(n) from t")
    assert rows == last + 1
