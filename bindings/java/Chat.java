// A chat loop: OPENAI_BASE_URL=http://localhost:11434/v1 MODEL=NAME java Chat SKILLS "Turn Hello World into a PDF"
import java.net.*;
import java.nio.file.Paths;
import java.util.*;
import wasmskill.*;

public final class Chat {
    public static void main(String[] args) throws Exception {
        try (Host host = new Host(Paths.get(args[0])); Session session = host.session(Paths.get("."));
                Tools tools = session.tools()) {
            Object offered = tools.definitions().stream().map(it -> Json.object("type", "function", "function",
                Json.object("name", it.name(), "description", it.description(), "parameters", it.inputSchema())))
                .toArray();
            List<Object> chat = new ArrayList<>(Arrays.asList(Json.object("role", "system", "content",
                tools.instructions()), Json.object("role", "user", "content", args[1])));
            for (List<?> calls = Collections.emptyList(); calls != null;) {
                for (Object call : calls) {
                    String name = (String) Json.at(call, "function", "name");
                    String text = tools.call(name, Json.at(call, "function", "arguments")).text();
                    chat.add(Json.object("role", "tool", "tool_call_id", Json.at(call, "id"), "content", text));
                }
                Object reply = post(Json.object("model", System.getenv("MODEL"), "messages", chat, "tools", offered));
                chat.add(reply);
                calls = Json.at(reply, "tool_calls", 0) == null ? null : (List<?>) Json.at(reply, "tool_calls");
            }
            System.out.println(Json.at(chat, chat.size() - 1, "content"));
        }
    }

    private static Object post(Object request) throws Exception {
        URL address = URI.create(System.getenv("OPENAI_BASE_URL") + "/chat/completions").toURL();
        URLConnection http = address.openConnection();
        http.setRequestProperty("Content-Type", "application/json");
        http.setRequestProperty("Authorization", "Bearer " + System.getenv("OPENAI_API_KEY"));
        http.setDoOutput(true);
        http.getOutputStream().write(Json.write(request).getBytes("UTF-8"));
        Object body = Json.parse(new Scanner(http.getInputStream(), "UTF-8").useDelimiter("\\A").next());
        return Json.at(body, "choices", 0, "message");
    }
}
