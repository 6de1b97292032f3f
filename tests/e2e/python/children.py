"""Children and descriptors. These tests run inside the sandbox, and pass on native CPython 3.14 too."""

import asyncio
import multiprocessing
import os
import select
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from subprocess import PIPE, Popen

ECHO = [sys.executable, "-uc", "import sys\nfor line in sys.stdin: print(line.upper(), end='')"]
SPIN = [sys.executable, "-c", "print('started', flush=True)\nwhile True: pass"]
FLOOD = [sys.executable, "-c", "import sys; sys.stderr.write('e' * 300000); sys.stdout.write('o' * 300000)"]


def double(inbox, outbox, lock):
    for item in iter(inbox.get, None):
        with lock:
            outbox.put(item * 2)


class Children(unittest.TestCase):
    def test_a_child_answers_line_by_line(self):
        with Popen(ECHO, stdin=PIPE, stdout=PIPE, text=True, bufsize=1) as child:
            for word in ("a", "b"):
                print(word, file=child.stdin)
                self.assertEqual(child.stdout.readline(), word.upper() + "\n")
            self.assertIsNone(child.poll())
        self.assertEqual(child.returncode, 0)

    def test_a_time_out_stops_a_child(self):
        with self.assertRaises(subprocess.TimeoutExpired):
            subprocess.run(SPIN, capture_output=True, timeout=0.3, check=False)
        with Popen(SPIN, stdout=PIPE) as child:
            self.assertEqual(child.stdout.readline(), b"started\n")
            self.assertRaises(subprocess.TimeoutExpired, child.wait, 0.05)
            child.terminate()
            self.assertEqual(child.wait(), -signal.SIGTERM)

    def test_a_timer_stops_a_child(self):
        with Popen(SPIN, stdout=PIPE) as child:
            threading.Timer(0.1, child.kill).start()
            self.assertEqual(child.wait(), -signal.SIGKILL)

    def test_more_than_a_pipe_holds_goes_both_ways(self):
        text = "line\n" * 100000
        self.assertEqual(subprocess.check_output(ECHO, input=text, text=True), text.upper())
        flood = subprocess.run(FLOOD, capture_output=True, check=True)
        self.assertEqual((len(flood.stdout), len(flood.stderr)), (300000, 300000))

    def test_threads_read_both_outputs(self):
        sizes = []
        with Popen(FLOOD, stdout=PIPE, stderr=PIPE) as child:
            pipes = child.stdout, child.stderr
            readers = [threading.Thread(target=lambda pipe=pipe: sizes.append(len(pipe.read()))) for pipe in pipes]
            for reader in readers:
                reader.start()
            child.wait()
            for reader in readers:
                reader.join()
        self.assertEqual(sizes, [300000, 300000])

    def test_one_child_feeds_another(self):
        with Popen(["yes"], stdout=PIPE) as first, Popen(["head", "-2"], stdin=first.stdout, stdout=PIPE) as second:
            first.stdout.close()
            self.assertEqual(second.communicate()[0], b"y\ny\n")
        self.assertNotEqual(first.returncode, 0)

    def test_parent_and_children_share_a_file(self):
        for mode in ("w+b", "a+b"):
            with tempfile.TemporaryFile(mode, buffering=0) as log:
                log.write(b"1\n")
                subprocess.run(["echo", "2"], stdout=log, check=True)
                subprocess.run(["echo", "3"], stdout=log, check=True)
                log.write(b"4\n")
                for _ in range(2):
                    log.seek(0)
                    self.assertEqual(subprocess.check_output(["cat"], stdin=log), b"1\n2\n3\n4\n")

    def test_a_pipe_is_passed_on(self):
        reader, writer = os.pipe()
        self.assertEqual(select.select([reader], [writer], [], 0), ([], [writer], []))
        subprocess.run([sys.executable, "-c", f"import os; os.write({writer}, b'hi')"], pass_fds=[writer], check=True)
        os.close(writer)
        with open(reader, "rb") as pipe:
            self.assertEqual(pipe.read(), b"hi")

    def test_stdout_is_redirected_and_put_back(self):
        with tempfile.TemporaryFile(buffering=0) as capture:
            saved = os.dup(1)
            os.dup2(capture.fileno(), 1)
            for _ in range(2):
                os.write(1, b"a")
                os.system("printf b")
                capture.write(b"c")
                capture.seek(0)
                seen = capture.read()
                capture.seek(0)
                capture.truncate()
            os.dup2(saved, 1)
            os.close(saved)
        self.assertEqual(seen, b"abc")

    def test_asyncio_runs_children_side_by_side(self):
        async def main():
            echo = await asyncio.create_subprocess_exec(*ECHO, stdin=PIPE, stdout=PIPE)
            spin = await asyncio.create_subprocess_exec(*SPIN, stdout=PIPE)
            with self.assertRaises(TimeoutError):
                await asyncio.wait_for(spin.wait(), 0.1)
            answer = await echo.communicate(b"x\n" * 100000)
            spin.kill()
            return len(answer[0]), await spin.wait(), echo.returncode

        self.assertEqual(asyncio.run(main()), (200000, -signal.SIGKILL, 0))

    def test_multiprocessing_has_processes_queues_and_locks(self):
        inbox, outbox = multiprocessing.Queue(), multiprocessing.Queue()
        worker = multiprocessing.Process(target=double, args=(inbox, outbox, lock := multiprocessing.Lock()))
        worker.start()
        for item in (1, 2, None):
            inbox.put(item)
        self.assertEqual([outbox.get(), outbox.get()], [2, 4])
        worker.join()
        self.assertEqual((worker.exitcode, lock.acquire(timeout=1), lock.acquire(timeout=0.01)), (0, True, False))


if __name__ == "__main__":
    unittest.main()
