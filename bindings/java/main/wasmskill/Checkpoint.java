package wasmskill;

import java.time.Instant;
import java.util.List;

/** A call or a run that can be undone. */
public final class Checkpoint extends View {
    Checkpoint(Object fields) {
        super(fields);
    }

    public String id() {
        return text("id");
    }

    public String action() {
        return text("action");
    }

    public List<Change> changes() {
        return list(field("changes"), Change::new);
    }

    public Instant time() {
        return Instant.ofEpochMilli(Math.round(((Number) field("time")).doubleValue() * 1000));
    }
}
