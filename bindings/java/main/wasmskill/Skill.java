package wasmskill;

import java.nio.file.Path;
import java.util.List;

/** A skill in the catalog. */
public final class Skill extends View {
    Skill(Object fields) {
        super(fields);
    }

    public String name() {
        return text("name");
    }

    public String description() {
        return text("description");
    }

    public Path folder() {
        return path(field("folder"));
    }

    public List<String> warnings() {
        return list(field("warnings"), String.class::cast);
    }
}
