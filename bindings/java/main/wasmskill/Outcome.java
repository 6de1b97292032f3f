package wasmskill;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** How a guest ended, and what it did. */
public final class Outcome extends View {
    Outcome(Object fields) {
        super(fields);
    }

    /** Names the call, for {@link Session#changes} and {@link Session#undo}. */
    public String id() {
        return text("id");
    }

    public int exitCode() {
        return ((Number) field("exitCode")).intValue();
    }

    /** For a person: why it is not ok. */
    public Optional<String> failure() {
        return Optional.ofNullable(text("failure"));
    }

    /** {@code trap}, or the limit at which it was stopped, such as {@code time}. It was then rolled back. */
    public Optional<String> stop() {
        return Optional.ofNullable(text("stop"));
    }

    public List<Change> changes() {
        return list(field("changes"), Change::new);
    }

    public List<Refusal> refusals() {
        return list(field("refusals"), Refusal::new);
    }

    public List<String> warnings() {
        return list(field("warnings"), String.class::cast);
    }

    public long memory() {
        return ((Number) field("memory")).longValue();
    }

    public Duration time() {
        return Duration.ofNanos(Math.round(((Number) field("seconds")).doubleValue() * 1e9));
    }

    public boolean ok() {
        return exitCode() == 0;
    }

    /** What the function returned, as {@link Json#parse} gives it. Throws as {@link #check} does. */
    public Object value() {
        return check().field("value");
    }

    /** The error that the function returned. */
    public Optional<Object> error() {
        return Optional.ofNullable(field("error"));
    }

    public String stdout() {
        return new String(stdoutBytes(), StandardCharsets.UTF_8);
    }

    public String stderr() {
        return new String(stderrBytes(), StandardCharsets.UTF_8);
    }

    public byte[] stdoutBytes() {
        return Base64.getDecoder().decode(text("stdout"));
    }

    public byte[] stderrBytes() {
        return Base64.getDecoder().decode(text("stderr"));
    }

    /** Throws {@link WasmSkillException.CallFailed} unless it is ok. */
    public Outcome check() {
        if (ok()) {
            return this;
        }
        StringBuilder message = new StringBuilder(text("failure"));
        for (Refusal refusal : refusals()) {
            message.append("\nrefused to ").append(refusal.action()).append(": ").append(refusal.reason());
        }
        String stderr = stderr();
        message.append('\n').append(stderr.substring(Math.max(0, stderr.length() - 2000)));
        throw new WasmSkillException.CallFailed(message.toString().trim(), this);
    }
}
