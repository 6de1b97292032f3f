package wasmskill;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** An application's callbacks, and the answers that the host gets from them. */
final class Callbacks {
    static final Callbacks NONE = new Callbacks(null, null);

    private final Function<ApprovalRequest, Decision> approver;
    private final Consumer<Event> listener;
    private final Map<Object, Tool> tools = new HashMap<>();

    Callbacks(Function<ApprovalRequest, Decision> approver, Consumer<Event> listener) {
        this.approver = approver;
        this.listener = listener;
    }

    Callbacks with(List<Tool> own) {
        Callbacks more = new Callbacks(approver, listener);
        own.forEach(tool -> more.tools.put(tool.definition.get("name"), tool));
        return more;
    }

    /** Null for an event. */
    Object answer(Map<String, Object> message) {
        if (message.get("type").equals("tool")) {
            return runTool(tools.get(message.get("name")), message.get("arguments"));
        }
        if (message.get("type").equals("approval")) {
            Decision decision = approver.apply(new ApprovalRequest(message.get("request")));
            return decision == null ? "deny" : decision.name().toLowerCase(Locale.ROOT);
        }
        if (listener != null) {
            listener.accept(new Event(message.get("event")));
        }
        return null;
    }

    private static Object runTool(Tool tool, Object arguments) {
        try {
            Object result = tool.body.run(Json.asMap(arguments));
            return Json.object("text", result instanceof String ? result : Json.write(result), "isError", false);
        } catch (Exception failure) {
            if (failure instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            return Json.object("text", failure.toString(), "isError", true);
        }
    }
}
