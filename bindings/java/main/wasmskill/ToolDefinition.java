package wasmskill;

import java.util.Map;

/** How a tool is offered to a model. */
public final class ToolDefinition extends View {
    ToolDefinition(Object fields) {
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

    public boolean readOnly() {
        return (Boolean) field("readOnly");
    }
}
