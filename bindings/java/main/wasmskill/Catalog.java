package wasmskill;

import java.util.List;

/** The skills that were there when a session began. */
public final class Catalog extends View {
    Catalog(Object fields) {
        super(fields);
    }

    public List<Skill> skills() {
        return list(field("skills"), Skill::new);
    }

    /** Why each folder that is not among the skills was left out. */
    public List<String> skipped() {
        return list(field("skipped"), String.class::cast);
    }

    /** The list of skills, for a system prompt. */
    public String prompt() {
        return text("prompt");
    }
}
