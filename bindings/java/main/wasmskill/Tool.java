package wasmskill;

import java.util.Map;

/** A tool of your own. It runs natively on a model's arguments, so check them. */
public final class Tool {
    final Map<String, Object> definition;
    final Body body;

    /** What a tool does. */
    @FunctionalInterface
    public interface Body {
        /** The model gets what this returns, as JSON unless it is text, or what it throws. */
        Object run(Map<String, Object> arguments) throws Exception;
    }

    public Tool(String name, String description, Map<String, ?> inputSchema, Body body) {
        this.definition = Json.object("name", name, "description", description, "inputSchema", inputSchema);
        this.body = body;
    }

    /** Declares that it changes nothing. */
    public Tool readOnly() {
        definition.put("readOnly", true);
        return this;
    }
}
