package wasmskill;

import java.nio.file.Path;
import java.util.List;

/** What came of an undo or a redo. */
public final class Undone extends View {
    Undone(Object fields) {
        super(fields);
    }

    public String id() {
        return text("id");
    }

    public List<Path> restored() {
        return list(field("restored"), View::path);
    }

    public List<Conflict> conflicts() {
        return list(field("conflicts"), Conflict::new);
    }

    public List<String> warnings() {
        return list(field("warnings"), String.class::cast);
    }
}
