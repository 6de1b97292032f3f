"""What scripts rely on. These tests run inside the sandbox, and pass on native CPython 3.14 too."""

import asyncio
import concurrent.futures
import datetime as dt
import hashlib
import importlib
import inspect
import json
import locale
import mmap
import multiprocessing
import os
import queue
import shutil
import sqlite3
import stat
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import unittest
import zoneinfo
from pathlib import Path


class InScratchFolder(unittest.TestCase):
    def setUp(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.enterContext(tempfile.TemporaryDirectory()))


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False, **options)


class Library(InScratchFolder):
    def test_modules_outside_the_snapshot_load_and_show_their_source(self):
        for name in ("plistlib", "wave", "xmlrpc.client", "unittest.mock", "email.mime.text", "logging.handlers"):
            self.assertIn("import", inspect.getsource(importlib.import_module(name)))
        self.assertEqual("日本".encode("shift_jis"), b"\x93\xfa\x96{")

    def test_text_is_utf8(self):
        Path("é.txt").write_text("ж")
        self.assertEqual((os.listdir(), Path("é.txt").read_bytes()), (["é.txt"], "ж".encode()))
        self.assertEqual(locale.getpreferredencoding().lower(), "utf-8")

    def test_sqlite_keeps_data_in_a_file(self):
        for statement in ("create table t(x)", "insert into t values (7)", "select x from t"):
            database = sqlite3.connect("a.db")
            database.execute("pragma journal_mode=wal")
            rows = database.execute(statement).fetchall()
            database.commit()
            database.close()
        self.assertEqual(rows, [(7,)])

    def test_runaway_recursion_is_an_exception(self):
        def forever():
            forever()

        self.assertRaises(RecursionError, forever)
        self.assertRaises(RecursionError, json.loads, "[" * 1_000_000)

    def test_gnu_date_directives(self):
        moment = dt.datetime(2020, 1, 2, 15, tzinfo=dt.UTC)
        self.assertEqual(moment.strftime("%-d|%l|%k|%P|%^b|%%l|%Q"), "2| 3|15|pm|JAN|%l|%Q")

    def test_key_derivation(self):
        # From RFC 6070.
        key = hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2)
        self.assertEqual(key.hex(), "ea6c014dc72d6f8ccd1ed92ace1d41f0d8de8957")

    def test_named_time_zones(self):
        noon = dt.datetime(2024, 7, 1, 12, tzinfo=dt.UTC)
        self.assertEqual(noon.astimezone(zoneinfo.ZoneInfo("America/New_York")).strftime("%H %Z"), "08 EDT")
        self.assertRaises(zoneinfo.ZoneInfoNotFoundError, zoneinfo.ZoneInfo, "Nowhere/Town")

    def test_tz_sets_local_time(self):
        code = """
import datetime as dt, time
moment = dt.datetime.fromtimestamp(1719874800)
print(moment, moment.timestamp(), moment.astimezone().isoformat(), dt.date.fromtimestamp(1719874800), time.tzname)
print(time.strftime("%H %Z %z", time.localtime(1719874800)), time.strftime("%H", time.gmtime(1719874800)))
print(dt.datetime.now().astimezone().tzname() in time.tzname, time.mktime(moment.timetuple()))"""
        self.assertEqual(
            python(code, env={"TZ": "Europe/Paris"}).stdout.splitlines(),
            [
                "2024-07-02 01:00:00 1719874800.0 2024-07-02T01:00:00+02:00 2024-07-02 ('CET', 'CEST')",
                "01 CEST +0200 23",
                "True 1719874800.0",
            ],
        )


class Files(InScratchFolder):
    def test_modes_are_set_read_and_copied(self):
        os.mkdir("a")
        Path("a/run").write_text("x")
        self.assertFalse(os.access("a/run", os.X_OK))
        Path("a/run").chmod(0o750)
        self.assertTrue(os.access("a/run", os.X_OK))
        shutil.copytree("a", "b")
        with tarfile.open("t.tgz", "w:gz") as archive:
            archive.add("b")
        shutil.rmtree("b")
        shutil.unpack_archive("t.tgz", "c", filter="tar")
        self.assertEqual(mode("c/b/run"), 0o750)

    def test_private_files_are_private(self):
        os.close(os.open("key", os.O_CREAT | os.O_WRONLY, 0o600))
        with tempfile.NamedTemporaryFile(dir=".") as file:
            self.assertEqual((mode("key"), mode(file.name), mode(".")), (0o600, 0o600, 0o700))
            os.fchmod(file.fileno(), 0o640)
            self.assertEqual(stat.S_IMODE(os.fstat(file.fileno()).st_mode), 0o640)

    def test_a_file_is_not_copied_onto_itself_through_a_link(self):
        Path("a").write_text("kept")
        os.symlink("a", "link")
        self.assertRaises(shutil.SameFileError, shutil.copy, "a", "link")
        self.assertEqual(Path("a").read_text(), "kept")

    def test_a_file_is_mapped_for_reading(self):
        Path("a").write_text("one\ntwo\n")
        with open("a", "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            self.assertEqual((mapped.find(b"two"), mapped[1:3], mapped.readline()), (4, b"ne", b"one\n"))

    def test_a_temporary_file_without_a_name(self):
        with tempfile.TemporaryFile() as file:
            file.write(b"abc")
            file.seek(1)
            self.assertEqual(file.read(), b"bc")


class Children(InScratchFolder):
    def test_arguments_input_environment_and_status(self):
        os.mkdir("sub")
        code = "import os, sys; print(input(), os.environ['A'], os.path.basename(os.getcwd())); sys.exit('bad')"
        done = python(code, input="in\n", env={"A": "é"}, cwd="sub")
        self.assertEqual((done.returncode, done.stdout, done.stderr), (1, "in é sub\n", "bad\n"))

    def test_the_shell(self):
        self.assertEqual(subprocess.check_output("echo b a | tr ' ' '\\n' | sort", shell=True), b"a\nb\n")
        self.assertEqual(os.waitstatus_to_exitcode(os.system("echo x > made; exit 3")), 3)
        with os.popen("cat made") as pipe:
            self.assertEqual(pipe.read(), "x\n")

    def test_pipes_and_files(self):
        with (
            open("out", "w") as file,
            subprocess.Popen(["echo", "one"], stdout=subprocess.PIPE) as first,
        ):
            subprocess.call(
                ["sh", "-c", "cat; echo two >&2"], stdin=first.stdout, stdout=file, stderr=subprocess.STDOUT
            )
        self.assertEqual(Path("out").read_text(), "one\ntwo\n")

    def test_a_child_that_is_fed_bit_by_bit_and_polled(self):
        with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:
            print("a", file=child.stdin)
            print("b", file=child.stdin)
            child.stdin.close()
            while child.poll() is None:
                time.sleep(0.01)
            self.assertEqual(list(child.stdout), ["a\n", "b\n"])

    def test_missing_programs(self):
        self.assertRaises(FileNotFoundError, subprocess.run, ["no-such-program"])
        self.assertIsNone(shutil.which("no-such-program"))
        self.assertEqual(subprocess.call([shutil.which("sh"), "-c", "exit 4"]), 4)


class Concurrency(unittest.TestCase):
    def test_asyncio(self):
        async def later(delay, value):
            await asyncio.sleep(delay)
            return await asyncio.to_thread(str.upper, value)

        async def main():
            self.assertEqual(await asyncio.gather(later(0.02, "a"), later(0, "b")), ["A", "B"])
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(asyncio.Event().wait(), 0.01)
            child = await asyncio.create_subprocess_exec(sys.executable, "-c", "print(1)", stdout=subprocess.PIPE)
            return await child.communicate(), child.returncode

        self.assertEqual(asyncio.run(main()), ((b"1\n", None), 0))

    def test_pools(self):
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            futures = [pool.submit(int, text) for text in ("1", "x")]
            self.assertEqual(len(list(concurrent.futures.as_completed(futures))), 2)
            self.assertRaises(ValueError, futures[1].result)
            self.assertEqual(list(pool.map(abs, [-1, 2])), [1, 2])
        with multiprocessing.Pool(2) as pool:
            self.assertEqual((pool.map(abs, [-3]), pool.apply_async(abs, [-4]).get()), ([3], 4))

    def test_workers_that_start_before_their_work(self):
        for daemon in (False, True):
            work, done = queue.Queue(), []

            def worker(work=work, done=done):
                while item := work.get():
                    done.append((threading.current_thread().name, item))
                    work.task_done()

            thread = threading.Thread(target=worker, name="worker", daemon=daemon)
            thread.start()
            work.put(1)
            work.put(2)
            if daemon:
                work.join()
            else:
                work.put(None)
                thread.join()
            self.assertEqual(done, [("worker", 1), ("worker", 2)])


if __name__ == "__main__":
    unittest.main()
