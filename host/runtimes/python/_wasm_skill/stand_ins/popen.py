"""How `multiprocessing` starts a process: as a thread, which runs once something waits for it."""

import sys
import threading
import traceback
from multiprocessing import process
from typing import Any

from _wasm_skill import threads


class Popen:
    sentinel = -1

    def __init__(self, child: Any) -> None:
        self.returncode: int | None = None
        run = child.run
        # `start` deletes these as soon as it returns.
        work = child._target, child._args, child._kwargs
        self._thread = threading.Thread(target=self._run, args=(child, run, work), daemon=child.daemon)
        self._thread.start()
        self.pid = self._thread.ident

    def _run(self, child: Any, run: Any, work: tuple[Any, ...]) -> None:
        if self.returncode is not None:
            return
        parent, status = process.current_process(), 1
        child._target, child._args, child._kwargs = work
        vars(process)["_current_process"] = child
        try:
            run()
            status = 0
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except Exception:  # noqa: BLE001
            print(f"Process {child.name}:", traceback.format_exc(), sep="\n", end="", file=sys.stderr)
        finally:
            vars(process)["_current_process"], self.returncode = parent, status

    def poll(self, flag: int = 0) -> int | None:
        # Starting one process asks after all the others, which must not make them run.
        if sys._getframe(1).f_code.co_name != "_cleanup":
            self._thread.is_alive()
        return self.returncode

    def wait(self, timeout: float | None = None) -> int | None:
        if timeout is not None and self.returncode is None:
            threads.warn_of_time_out("a process of multiprocessing")
        self._thread.join()
        return self.returncode

    def terminate(self) -> None:
        self.returncode = -15 if self.returncode is None else self.returncode

    def kill(self) -> None:
        self.returncode = -9 if self.returncode is None else self.returncode

    def close(self) -> None:
        pass
