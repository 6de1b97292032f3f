package wasmskill;

import java.time.Duration;

/** Bounds on each call. */
public final class Limits extends Settings {
    /** The defaults. */
    public Limits() {
    }

    public Limits time(Duration time) {
        fields.put("seconds", time.getSeconds() + time.getNano() / 1e9);
        return this;
    }

    public Limits memory(long bytes) {
        fields.put("memory", bytes);
        return this;
    }

    public Limits output(long bytes) {
        fields.put("output", bytes);
        return this;
    }

    public Limits written(long bytes) {
        fields.put("written", bytes);
        return this;
    }

    public Limits openFiles(int count) {
        fields.put("openFiles", count);
        return this;
    }

    public Limits depth(int levels) {
        fields.put("depth", levels);
        return this;
    }

    public Limits data(long bytes) {
        fields.put("data", bytes);
        return this;
    }
}
