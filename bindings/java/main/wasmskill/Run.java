package wasmskill;

import java.util.Map;

/** Until it is closed, its session's calls are one step for {@link Session#undo}. */
public final class Run extends Handle {
    private final String id;

    Run(Map<String, Object> view) {
        super(view.get("handle"), Callbacks.NONE);
        id = (String) view.get("id");
    }

    public String id() {
        return id;
    }
}
