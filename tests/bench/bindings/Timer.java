import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import wasmskill.Host;
import wasmskill.Json;
import wasmskill.Session;

/** For each count on stdin, times that many typed calls. */
public final class Timer {
    public static void main(String[] args) {
        Session session = new Host(Paths.get(System.getenv("BENCH_SKILL"))).session(Paths.get("."));
        for (Scanner counts = new Scanner(System.in); counts.hasNextInt();) {
            List<Double> seconds = new ArrayList<>();
            Object value = null;
            for (int left = counts.nextInt(); left > 0; left--) {
                long start = System.nanoTime();
                value = session.call("bench", "count", Json.object("text", "one two three")).value();
                seconds.add((System.nanoTime() - start) / 1e9);
            }
            System.out.println(Json.write(Arrays.asList(seconds, String.valueOf(value))));
        }
    }
}
