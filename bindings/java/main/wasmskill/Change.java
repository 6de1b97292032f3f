package wasmskill;

import java.nio.file.Path;

/** A file or folder that a call changed. */
public final class Change extends View {
    Change(Object fields) {
        super(fields);
    }

    public Path path() {
        return path(field("path"));
    }

    /** {@code created}, {@code modified} or {@code deleted}. */
    public String kind() {
        return text("kind");
    }
}
