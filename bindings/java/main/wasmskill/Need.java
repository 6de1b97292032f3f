package wasmskill;

/** One thing that can be granted. More kinds will come, so deny those that you do not know. */
public final class Need extends View {
    Need(Object fields) {
        super(fields);
    }

    public String kind() {
        return text("kind");
    }

    public String value() {
        return text("value");
    }

    /** Completes "it may ...". */
    public String description() {
        return text("description");
    }
}
