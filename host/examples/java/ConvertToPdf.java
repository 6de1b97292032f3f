import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Base64;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has a wasm-skill server make a PDF, and downloads it. It needs Java 8 and no library.
 *
 * <pre>
 * export WASM_SKILL_MCP_TOKEN=$(openssl rand -hex 32)
 * wasm-skill mcp --listen 8765 &amp;
 * javac --release 8 -d classes ConvertToPdf.java
 * java -cp classes ConvertToPdf http://127.0.0.1:8765/mcp "Hello world" download.pdf
 * </pre>
 *
 * The JDK has no JSON parser, so this picks single fields out of the server's compact JSON. Use yours instead.
 */
public final class ConvertToPdf {
    /** This version has no handshake: each request stands alone. */
    private static final String VERSION = "2026-07-28";

    private final URI endpoint;
    private final String token;
    private int lastId;

    private ConvertToPdf(URI endpoint, String token) {
        this.endpoint = endpoint;
        this.token = token;
    }

    public static void main(String[] args) throws IOException {
        String token = System.getenv("WASM_SKILL_MCP_TOKEN");
        if (args.length != 3 || token == null) {
            System.err.println("usage: WASM_SKILL_MCP_TOKEN=TOKEN java ConvertToPdf URL TEXT FILE");
            System.exit(2);
        }
        ConvertToPdf client = new ConvertToPdf(URI.create(args[0]), token);

        // The answer holds the instructions that you would give your model.
        client.callTool("activate_skill", "{\"name\":\"convert-to-pdf\"}");
        String converted = client.callTool("call", "{\"skill\":\"convert-to-pdf\",\"function\":\"convert\","
                + "\"arguments\":{\"content\":" + quote(args[1]) + ",\"filename\":\"from-java.pdf\"}}");

        String uri = field(converted, "uri");
        String file = client.request("resources/read", uri, "\"uri\":" + quote(uri));
        Files.write(Paths.get(args[2]), Base64.getDecoder().decode(field(file, "blob")));
        System.out.println("wrote " + args[2]);
    }

    private String callTool(String name, String arguments) throws IOException {
        return request("tools/call", name, "\"name\":" + quote(name) + ",\"arguments\":" + arguments);
    }

    /** Sends one request about the tool or resource {@code name}, and returns the response's JSON. */
    private String request(String method, String name, String params) throws IOException {
        String meta = "{\"io.modelcontextprotocol/protocolVersion\":" + quote(VERSION)
                + ",\"io.modelcontextprotocol/clientInfo\":{\"name\":\"java-example\",\"version\":\"1\"}"
                + ",\"io.modelcontextprotocol/clientCapabilities\":{}}";
        String body = "{\"jsonrpc\":\"2.0\",\"id\":" + ++lastId + ",\"method\":" + quote(method)
                + ",\"params\":{" + params + ",\"_meta\":" + meta + "}}";

        HttpURLConnection http = (HttpURLConnection) endpoint.toURL().openConnection();
        http.setRequestProperty("Authorization", "Bearer " + token);
        http.setRequestProperty("Content-Type", "application/json");
        http.setRequestProperty("Accept", "application/json, text/event-stream");
        http.setRequestProperty("MCP-Protocol-Version", VERSION);
        http.setRequestProperty("Mcp-Method", method);
        http.setRequestProperty("Mcp-Name", name);
        http.setDoOutput(true);
        try (OutputStream out = http.getOutputStream()) {
            out.write(body.getBytes(StandardCharsets.UTF_8));
        }

        int status = http.getResponseCode();
        String response = lastMessage(status < 400 ? http.getInputStream() : http.getErrorStream());
        if (status != 200 || !response.contains("\"result\":{") || response.contains("\"isError\":true")) {
            throw new IOException(method + " failed (HTTP " + status + "): " + response);
        }
        return response;
    }

    /** The body is one line, or a stream of events whose last is the response. */
    private static String lastMessage(InputStream body) throws IOException {
        if (body == null) {
            return "";
        }
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(body, StandardCharsets.UTF_8))) {
            String message = "";
            for (String line = reader.readLine(); line != null; line = reader.readLine()) {
                if (line.startsWith("data:")) {
                    message = line.substring("data:".length()).trim();
                } else if (message.isEmpty()) {
                    message = line;
                }
            }
            return message;
        }
    }

    /** The first string under this key. It must have no escapes, as a URI and Base64 have none. */
    private static String field(String json, String key) throws IOException {
        Matcher found = Pattern.compile("\"" + key + "\":\"([^\"\\\\]*)\"").matcher(json);
        if (!found.find()) {
            throw new IOException("the response has no " + key);
        }
        return found.group(1);
    }

    private static String quote(String text) {
        StringBuilder json = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            json.append(c < ' ' || c == '"' || c == '\\' ? String.format("\\u%04x", (int) c) : String.valueOf(c));
        }
        return json.append('"').toString();
    }
}
