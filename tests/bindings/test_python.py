"""Runs where `installed.py` has installed the wheel."""

import asyncio
import multiprocessing
import os
import re
import signal
import tempfile
import threading
import time
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import wasm_skill
from wasm_skill import Grants, Host, Limits, Tool

SKILLS = Path(os.environ["SKILLS"])
HOST = Host(skills=[SKILLS])
SLOW = "echo half > started; sleep 50"


class WithWorkspace:
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = Path(folder.name).resolve()
        self.session = HOST.session(self.work)

    def once_started(self, act):
        def wait():
            while not (self.work / "started").exists():
                time.sleep(0.01)
            act()

        threading.Thread(target=wait, daemon=True).start()


class Blocking(WithWorkspace, unittest.TestCase):
    def test_a_pdf_is_written_undone_and_redone(self):
        self.assertIn("convert-to-pdf", [skill.name for skill in self.session.catalog().skills])
        self.assertIn("convert", [function.name for function in self.session.activate("convert-to-pdf").functions])
        outcome = self.session.call("convert-to-pdf", "convert", {"content": "Hi 你好", "filename": Path("a.pdf")})
        pdf = self.work / "a.pdf"
        self.assertEqual((outcome.value["pages"], outcome.changes), (1, [wasm_skill.Change(pdf, "created")]))
        self.assertEqual(self.session.checkpoints()[0].id, outcome.id)
        self.assertEqual(self.session.undo().restored, [pdf])
        self.assertFalse(pdf.exists())
        self.session.redo()
        self.assertEqual(pdf.read_bytes()[:4], b"%PDF")

    def test_a_script_is_refused_a_file_until_it_is_granted(self):
        (self.work / ".env").write_text("private")
        refused = self.session.exec("demo", "show.py", [".env"])
        self.assertEqual((refused.ok, refused.stdout), (False, "ran\n"))
        self.assertRaisesRegex(wasm_skill.CallFailedError, "refused to read", refused.check)
        granted = HOST.session(self.work, grants=Grants(needs=refused.refusals[0].needs))
        self.assertEqual(granted.exec("demo", "show.py", [".env"]).stdout, "ran\nprivate\n")

    def test_a_preview_changes_nothing_until_it_is_applied(self):
        preview = HOST.session(self.work, dry_run=True)
        preview.shell("cat > a.txt", stdin="one\n").check()
        self.assertIn("+one", preview.changes()[0].text)
        self.assertFalse((self.work / "a.txt").exists())
        preview.apply()
        self.assertEqual((self.work / "a.txt").read_text(), "one\n")

    def test_a_run_is_undone_as_one(self):
        with self.session.run("two files") as run:
            self.session.shell("touch a")
            self.session.shell("touch b")
        self.assertEqual(len(self.session.undo(run.id).restored), 2)

    def test_the_approver_decides_and_the_listener_hears(self):
        asked, events = [], []
        for decision, region in [("deny", ""), ("yes", ""), (1, ""), (True, "north")]:
            session = HOST.session(
                self.work, approve=lambda it, d=decision: asked.append(it) or d, on_event=events.append
            )
            self.assertEqual(session.exec("needy", "region.sh").stdout, f"region: {region}\n")
        self.assertEqual([(need.kind, need.value) for need in asked[0].needs], [("env", "DEMO_REGION")])
        self.assertEqual([it.record["target"] for it in events if it.type == "finished"], ["region.sh"] * 4)
        with self.assertRaises(ZeroDivisionError):
            HOST.session(self.work, approve=lambda _: 1 / 0).exec("needy", "region.sh")

    def test_a_stored_grant_holds_until_it_is_revoked(self):
        self.session.grant("needy", Grants(needs=self.session.missing_grants("needy")))
        self.assertEqual(HOST.session(self.work).exec("needy", "region.sh").stdout, "region: north\n")
        self.assertTrue(self.session.revoke("needy"))
        self.assertEqual(HOST.session(self.work).exec("needy", "region.sh").stdout, "region: \n")

    def test_a_custom_tool_may_call_the_session_or_fail(self):
        inner = Tool("inner", "Echoes.", {"type": "object"}, lambda it: self.session.shell(it["command"]).stdout)
        tools = self.session.tools([inner])
        self.assertEqual(tools.definitions[-1].name, "inner")
        self.assertEqual(tools.call("inner", '{"command": "echo hi"}').text, "hi\n")
        failed = tools.call("inner", {})
        self.assertEqual((failed.is_error, failed.text), (True, "KeyError: 'command'"))

    def test_a_skill_is_reviewed_and_installed(self):
        host = Host(project=self.work)
        with host.plan_install(SKILLS / "needy", self.work) as plan:
            self.assertEqual(plan.skills[0].needs[0].value, "DEMO_REGION")
            self.assertEqual(plan.commit(), ["needy"])
        self.assertEqual(host.install(Path(os.path.relpath(SKILLS / "needy")), self.work), [])
        self.assertIn("Run region.sh", host.session(self.work).activate("needy").text)

    def test_errors_have_types(self):
        self.assertRaises(wasm_skill.NotFoundError, self.session.activate, str(SKILLS / "demo"))
        for arguments in [{"a": "x", "b": 1}, {"a": object()}, {"a": "\ud800"}]:
            self.assertRaises(wasm_skill.InvalidError, self.session.call, "demo", "divide", arguments)
        self.assertRaises(wasm_skill.InvalidError, HOST.session, self.work, grants=Grants(read="/etc"))
        self.assertRaises(wasm_skill.InvalidError, self.session.shell, b"echo hi")
        self.assertRaises(wasm_skill.RefusedError, HOST.session(self.work, read_only=True).apply)
        with self.assertRaisesRegex(wasm_skill.CallFailedError, "cannot divide 1 by 0"):
            _ = self.session.call("demo", "divide", {"a": 1, "b": 0}).value
        self.session.close()
        self.assertRaisesRegex(wasm_skill.InvalidError, "closed", self.session.catalog)

    def test_traps_and_limits_end_only_the_call(self):
        for module in ("wild", "unreachable", "deep"):
            self.assertEqual(self.session.exec("demo", f"{module}.wasm").stop, "trap")
        self.assertEqual(HOST.session(self.work, limits=Limits(seconds=0.2)).shell("sleep 50").stop, "time")

    def test_ctrl_c_and_an_event_roll_a_call_back(self):
        # Another thread runs meanwhile, so the GIL is free.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        self.once_started(lambda: os.kill(os.getpid(), signal.SIGINT))
        self.assertRaises(KeyboardInterrupt, self.session.shell, SLOW)
        self.assertFalse((self.work / "started").exists())
        cancel = threading.Event()
        self.once_started(cancel.set)
        self.assertRaises(wasm_skill.CancelledError, self.session.shell, SLOW, cancel=cancel)
        self.assertFalse((self.work / "started").exists())

    def test_a_forked_child_makes_its_own_host(self):
        def child():
            self.assertRaisesRegex(wasm_skill.InvalidError, "fork", self.session.catalog)
            Host().session(self.work).shell("touch forked").check()

        with warnings.catch_warnings(action="ignore"):
            process = multiprocessing.get_context("fork").Process(target=child)
            process.start()
        process.join()
        self.assertEqual((process.exitcode, (self.work / "forked").exists()), (0, True))

    def test_memory_stays_flat(self):
        session = HOST.session(self.work, on_event=lambda _: None)

        def divide(count):
            return all(session.call("demo", "divide", {"a": 2 * n, "b": 2}).value == n for n in range(count))

        def kib_after(calls):
            self.assertTrue(all(pool.map(divide, [calls // 4] * 4)))
            return int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])

        with ThreadPoolExecutor(4) as pool:
            before, after = kib_after(2000), kib_after(10_000)
        print(f"10,000 calls: {after - before:+} KiB")
        self.assertLess(after - before, 8192)


class Awaiting(WithWorkspace, unittest.IsolatedAsyncioTestCase):
    async def test_calls_overlap_and_callbacks_may_be_async(self):
        async def later(value):
            await asyncio.sleep(0)
            return value

        session = await HOST.session_async(self.work, approve=lambda _: later("allow"))
        waiting = session.shell_async("until [ -e flag ]; do sleep 0.01; done; echo seen")
        first, _ = await asyncio.gather(waiting, session.shell_async("touch flag"))
        self.assertEqual(first.stdout, "seen\n")
        self.assertEqual((await session.exec_async("needy", "region.sh")).stdout, "region: north\n")
        tools = session.tools([Tool("same", "Echoes.", {"type": "object"}, later)])
        self.assertEqual((await tools.call_async("same", {"a": 1})).text, '{"a": 1}')
        self.assertRaisesRegex(wasm_skill.InvalidError, "_async", tools.call, "same", {})

    async def test_an_event_ends_a_tool_that_never_returns(self):
        cancel = threading.Event()
        tools = self.session.tools([Tool("stuck", "Waits.", {}, lambda _: cancel.set() or asyncio.Future())])
        with self.assertRaises(wasm_skill.CancelledError):
            await tools.call_async("stuck", {}, cancel=cancel)

    async def test_cancelling_a_task_rolls_its_call_back(self):
        for call in (self.session.shell_async(SLOW), self.session.tools().call_async("bash", {"command": SLOW})):
            task = asyncio.create_task(call)
            while not (self.work / "started").exists():
                await asyncio.sleep(0.01)
            task.cancel()
            await asyncio.sleep(0)
            task.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await task
            self.assertFalse((self.work / "started").exists())


unittest.main()
