package wasmskill;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A session as tools for a model. They never change, so a provider's prompt cache stays valid. */
public final class Tools extends Handle {
    private final Map<String, Object> view;

    Tools(Map<String, Object> view, Callbacks callbacks) {
        super(view.get("handle"), callbacks);
        this.view = view;
    }

    /** The part of a system prompt that explains the sandbox and lists the skills. */
    public String instructions() {
        return (String) view.get("instructions");
    }

    public List<ToolDefinition> definitions() {
        return View.list(view.get("definitions"), ToolDefinition::new);
    }

    /** Runs a tool on a model's arguments: a map, or JSON text. A failure is an output too. */
    public ToolOutput call(String name, Object arguments) {
        return callRequest(name, arguments).run();
    }

    public CompletableFuture<ToolOutput> callAsync(String name, Object arguments) {
        return callRequest(name, arguments).runAsync();
    }

    private Request<ToolOutput> callRequest(String name, Object arguments) {
        return request("callTool", Json.object("name", name, "arguments", arguments), ToolOutput::new);
    }
}
