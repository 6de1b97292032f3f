package wasmskill;

import java.util.List;
import java.util.Optional;

/** A skill that has been fetched. */
public final class PlannedSkill extends View {
    PlannedSkill(Object fields) {
        super(fields);
    }

    public String name() {
        return text("name");
    }

    public String origin() {
        return text("origin");
    }

    /** If so, it has no description and no needs here. */
    public boolean upToDate() {
        return (Boolean) field("upToDate");
    }

    public String description() {
        return text("description");
    }

    public List<Need> needs() {
        return list(field("needs"), Need::new);
    }

    /** What it would overwrite, which takes {@link Source#force}. */
    public Optional<String> clash() {
        return Optional.ofNullable(text("clash"));
    }
}
