package wasmskill;

import java.nio.file.Path;

/** How one file differs. */
public final class Diff extends View {
    Diff(Object fields) {
        super(fields);
    }

    public Path path() {
        return path(field("path"));
    }

    /** {@code created}, {@code modified} or {@code deleted}. */
    public String kind() {
        return text("kind");
    }

    public boolean editedSince() {
        return (Boolean) field("editedSince");
    }

    public String text() {
        return text("text");
    }
}
