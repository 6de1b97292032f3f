package wasmskill;

/** A picture for a model. */
public final class Picture extends View {
    Picture(Object fields) {
        super(fields);
    }

    public String mediaType() {
        return text("mediaType");
    }

    public String base64() {
        return text("base64");
    }
}
