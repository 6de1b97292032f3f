package wasmskill;

import java.util.List;

/** Something that the policy did not allow. */
public final class Refusal extends View {
    Refusal(Object fields) {
        super(fields);
    }

    public String action() {
        return text("action");
    }

    public String reason() {
        return text("reason");
    }

    /** The grants that would allow it. */
    public List<Need> needs() {
        return list(field("needs"), Need::new);
    }
}
