import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.stream.IntStream;
import wasmskill.*;

/** Runs where installed.py has put the jar. Each method whose name starts with "test" gets a new workspace. */
public final class JavaTest {
    private static final Path SKILLS = Paths.get(System.getenv("SKILLS"));
    private static final Host HOST = new Host(SKILLS);
    private static final String SLOW = "echo half > started; sleep 50";

    private final Session session;
    private final Path work;

    private JavaTest() throws Exception {
        session = HOST.session(Files.createTempDirectory(Paths.get("."), "work"));
        work = session.workspace();
    }

    public static void main(String[] args) throws Exception {
        thrown(AssertionError.class, () -> {
            assert false;
        });
        for (Method method : JavaTest.class.getDeclaredMethods()) {
            if (method.getName().startsWith("test")) {
                JavaTest test = new JavaTest();
                method.invoke(test);
                test.session.close();
                System.out.println("ok " + method.getName());
            }
        }
    }

    void testAPdfIsWrittenUndoneAndRedone() throws Exception {
        assert session.catalog().skills().get(0).name().equals("convert-to-pdf");
        assert session.activate("convert-to-pdf").functions().get(0).name().equals("convert");
        Outcome outcome = session.call("convert-to-pdf", "convert", Json.object("content", "Hi", "filename", "a.pdf"));
        assert Json.at(outcome.value(), "pages").equals(1L) && outcome.changes().get(0).kind().equals("created");
        assert session.checkpoints().get(0).id().equals(outcome.id());
        assert session.undo().restored().equals(Arrays.asList(work.resolve("a.pdf"))) && !has("a.pdf");
        session.redo(null, false);
        assert new String(Files.readAllBytes(work.resolve("a.pdf")), UTF_8).startsWith("%PDF");
    }

    void testAScriptIsRefusedAFileUntilItIsGranted() throws Exception {
        Files.write(work.resolve(".env"), "private 你好 😀".getBytes(UTF_8));
        Outcome refused = session.exec("demo", "show.py", ".env");
        assert !refused.ok() && refused.stdout().equals("ran\n");
        Grants grants = new Grants().needs(refused.refusals().get(0).needs());
        try (Session granted = HOST.session(new Policy(work).grants(grants))) {
            assert granted.exec("demo", "show.py", ".env").stdout().equals("ran\nprivate 你好 😀\n");
        }
    }

    void testAPreviewIsAppliedAndARunIsUndoneAsOne() throws Exception {
        try (Session preview = HOST.session(new Policy(work).dryRun(true))) {
            preview.shellAsync(null, "cat > a.txt; echo 😀 >> a.txt", "one\n".getBytes(UTF_8)).get().check();
            assert preview.changes(null).get(0).text().contains("+one\n+😀") && !has("a.txt");
            assert preview.apply(null).changes().size() == 1 && has("a.txt");
        }
        try (Run run = session.beginRun("two files")) {
            session.shell("touch b");
            session.shell("touch c");
            assert session.changes(run.id()).size() == 2;
        }
        assert session.undo().restored().size() == 2;
    }

    void testTheApproverDecidesAndAStoredGrantHolds() {
        List<Event> events = new ArrayList<>();
        assert region(new Policy(work).approve(request -> null)).equals("region: \n");
        assert region(new Policy(work).approve(request -> Decision.ALLOW).onEvent(events::add)).contains("north");
        assert events.get(events.size() - 1).record().get().get("target").equals("region.sh");
        thrown(IndexOutOfBoundsException.class, () -> region(new Policy(work).approve(request -> {
            return Decision.valueOf(request.needs().get(1).kind());
        })));
        session.grant("needy", new Grants().needs(session.missingGrants("needy")));
        assert region(new Policy(work)).contains("north");
        assert session.revoke("needy") && !region(new Policy(work)).contains("north");
    }

    void testACustomToolMayCallTheSessionOrFail() {
        Tool.Body body = arguments -> session.shell((String) arguments.get("command")).stdout();
        try (Tools tools = session.tools(new Tool("inner", "Echoes.", Json.object("type", "object"), body))) {
            assert tools.call("inner", "{\"command\": \"echo hi\"}").text().equals("hi\n");
            assert tools.callAsync("inner", Json.object()).join().isError();
        }
    }

    void testASkillIsReviewedAndInstalled() {
        try (Host host = new Host(new HostOptions().project(work));
                Plan plan = host.planInstall(new Source(SKILLS.resolve("needy"), work))) {
            assert plan.skills().get(0).needs().get(0).value().equals("DEMO_REGION");
            assert plan.commit().equals(Arrays.asList("needy"));
            try (Session later = host.session(work)) {
                assert later.activate("needy").text().contains("Run region.sh");
            }
        }
    }

    void testErrorsHaveTypes() {
        thrown(WasmSkillException.NotFound.class, () -> session.activate("none"));
        thrown(WasmSkillException.Invalid.class, () -> session.shell("echo \ud800"));
        thrown(WasmSkillException.Invalid.class, () -> session.call("demo", "divide", Json.object("a", this)));
        thrown(WasmSkillException.CallFailed.class, () -> divide(1, 0));
        session.close();
        thrown(WasmSkillException.Invalid.class, session::catalog);
    }

    void testAnInterruptAndACancelledFutureRollACallBack() throws Exception {
        CompletableFuture<Outcome> future = session.shellAsync(null, SLOW, null);
        waitUntilStartedIs(true);
        future.cancel(true);
        waitUntilStartedIs(false);

        Thread caller = Thread.currentThread();
        CompletableFuture.runAsync(() -> waitUntilStartedIs(true)).thenRun(caller::interrupt);
        thrown(WasmSkillException.Cancelled.class, () -> session.shell(SLOW));
        assert Thread.interrupted() && !has("started");
    }

    /** The JVM finds a null and the end of a stack by SIGSEGV. */
    void testOurTrapsAndTheJvmsLiveTogether() {
        for (String name : Arrays.asList("wild", "unreachable", "deep")) {
            assert session.exec("demo", name + ".wasm").stop().get().equals("trap");
            thrown(NullPointerException.class, () -> depth(null));
            thrown(StackOverflowError.class, () -> depth(new int[0]));
        }
        try (Session brief = HOST.session(new Policy(work).limits(new Limits().time(Duration.ofMillis(200))))) {
            assert brief.shell("sleep 50").stop().get().equals("time");
        }
    }

    void testMemoryStaysFlat() throws Exception {
        ForkJoinPool pool = new ForkJoinPool(4);
        long before = kibAfter(pool, 4000);
        long growth = kibAfter(pool, 10_000) - before;
        System.out.println("10,000 calls: " + growth + " KiB");
        assert growth < 8192;
    }

    void testJsonComesBackAsItWentAndDamageIsAnError() {
        Random random = new Random(1);
        for (int round = 0; round < 2000; round++) {
            String text = new String(random.ints(8, 0, round % 2 == 0 ? 128 : 0x10ffff).toArray(), 0, 8);
            long whole = random.nextInt();
            Object value = Json.object(text, Arrays.asList(text, whole, random.nextDouble(), null, true));
            String json = Json.write(value);
            assert Json.parse(json).equals(value) : json;
            String cut = json.substring(0, random.nextInt(json.length()));
            thrown(WasmSkillException.Invalid.class, () -> Json.parse(cut));
        }
    }

    private long kibAfter(ForkJoinPool pool, int calls) throws Exception {
        assert pool.submit(() -> IntStream.range(0, calls).parallel().allMatch(n -> divide(2 * n, 2) == n)).get();
        String status = new String(Files.readAllBytes(Paths.get("/proc/self/status")), UTF_8);
        return Long.parseLong(status.replaceAll("(?s).*RssAnon:\\s*(\\d+).*", "$1"));
    }

    private long divide(int a, int b) {
        return (Long) session.call("demo", "divide", Json.object("a", a, "b", b)).value();
    }

    private static int depth(int[] array) {
        return array.length + depth(array) + 1;
    }

    private static String region(Policy policy) {
        try (Session own = HOST.session(policy)) {
            return own.exec("needy", "region.sh").stdout();
        }
    }

    private boolean has(String name) {
        return Files.exists(work.resolve(name));
    }

    private void waitUntilStartedIs(boolean there) {
        while (has("started") != there) {
            Thread.yield();
        }
    }

    private static void thrown(Class<? extends Throwable> expected, Runnable work) {
        try {
            work.run();
        } catch (RuntimeException | Error failure) {
            if (expected.isInstance(failure)) {
                return;
            }
            throw failure;
        }
        throw new IllegalStateException("no " + expected.getSimpleName());
    }
}
