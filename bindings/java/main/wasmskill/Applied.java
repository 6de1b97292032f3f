package wasmskill;

import java.nio.file.Path;
import java.util.List;

/** What came of applying a dry run. */
public final class Applied extends View {
    Applied(Object fields) {
        super(fields);
    }

    public String id() {
        return text("id");
    }

    public List<Change> changes() {
        return list(field("changes"), Change::new);
    }

    /** What has changed since the dry run. With any, nothing was applied. */
    public List<Path> outdated() {
        return list(field("outdated"), View::path);
    }
}
