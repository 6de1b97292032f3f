package wasmskill;

import java.util.Map;

/** A typed function of a skill. */
public final class SkillFunction extends View {
    SkillFunction(Object fields) {
        super(fields);
    }

    public String name() {
        return text("name");
    }

    public String description() {
        return text("description");
    }

    public Map<String, Object> inputSchema() {
        return Json.asMap(field("inputSchema"));
    }
}
