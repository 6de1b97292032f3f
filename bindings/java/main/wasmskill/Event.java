package wasmskill;

import java.util.Map;
import java.util.Optional;

/** Something that happened in a session. */
public final class Event extends View {
    Event(Object fields) {
        super(fields);
    }

    /** {@code status}, {@code activated}, {@code log}, {@code progress} or {@code finished}. More will come. */
    public String type() {
        return text("type");
    }

    public Optional<String> skill() {
        return Optional.ofNullable(text("skill"));
    }

    public String message() {
        return text("message");
    }

    public Optional<String> level() {
        return Optional.ofNullable(text("level"));
    }

    public Optional<Long> done() {
        return Optional.ofNullable((Number) field("done")).map(Number::longValue);
    }

    public Optional<Long> total() {
        return Optional.ofNullable((Number) field("total")).map(Number::longValue);
    }

    /** Of a finished call: its entry in the audit log. */
    public Optional<Map<String, Object>> record() {
        return Optional.ofNullable(field("record")).map(Json::asMap);
    }
}
