package wasmskill;

import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** What guests get beyond the workspace. Relative paths start there. */
public final class Grants extends Settings {
    private final Map<String, String> variables = new LinkedHashMap<>();

    /** Grants nothing. */
    public Grants() {
        fields.put("variables", variables);
    }

    public Grants read(Path path) {
        append("read", path);
        return this;
    }

    public Grants write(Path path) {
        append("write", path);
        return this;
    }

    public Grants host(String host) {
        append("hosts", host);
        return this;
    }

    /** Lets guests see one of this process's variables. */
    public Grants env(String name) {
        append("env", name);
        return this;
    }

    public Grants variable(String name, String value) {
        variables.put(name, value);
        return this;
    }

    /** Guests get a placeholder, which becomes the value in requests to the host. That needs its own grant. */
    public Grants secret(String name, String host, String value) {
        append("secrets", Json.object("name", name, "host", host, "value", value));
        return this;
    }

    /** Such as {@code pypi:tabulate}, {@code npm:marked}, or {@code host:git} for a confined program. */
    public Grants usePackage(String requirement) {
        append("packages", requirement);
        return this;
    }

    /** It runs outside the sandbox, with all of this process's rights. */
    public Grants unconfinedProgram(String name) {
        append("programs", name);
        return this;
    }

    /** As a refusal or {@link Session#missingGrants} gave them. */
    public Grants needs(Collection<Need> needs) {
        needs.forEach(need -> append("needs", Json.object("kind", need.kind(), "value", need.value())));
        return this;
    }
}
