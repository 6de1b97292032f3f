package wasmskill;

import java.nio.file.Path;

/** A path that an undo left alone. */
public final class Conflict extends View {
    Conflict(Object fields) {
        super(fields);
    }

    public Path path() {
        return path(field("path"));
    }

    public String reason() {
        return text("reason");
    }
}
