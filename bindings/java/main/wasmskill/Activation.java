package wasmskill;

import java.util.List;

/** What a model gets when it picks a skill. */
public final class Activation extends View {
    Activation(Object fields) {
        super(fields);
    }

    /** The instructions, files and functions, marked up for a model. */
    public String text() {
        return text("text");
    }

    public List<SkillFunction> functions() {
        return list(field("functions"), SkillFunction::new);
    }

    /** Each component or export that cannot be called, with the reason. */
    public List<String> faults() {
        return list(field("faults"), String.class::cast);
    }
}
