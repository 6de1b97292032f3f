package wasmskill;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * One conversation: a workspace, a policy, and a private {@code /tmp} that is deleted on closing.
 *
 * <p>Interrupting a call's thread or cancelling its future stops it, and rolls its changes back.
 */
public final class Session extends Handle {
    private final Path workspace;

    Session(Map<String, Object> view, Callbacks callbacks) {
        super(view.get("handle"), callbacks);
        workspace = View.path(view.get("workspace"));
    }

    public Path workspace() {
        return workspace;
    }

    /** The skills that were there when the session began. */
    public Catalog catalog() {
        return request("catalog", Json.object(), Catalog::new).run();
    }

    /** Reads a skill's instructions and compiles its components. */
    public Activation activate(String skill) {
        return activateRequest(skill).run();
    }

    public CompletableFuture<Activation> activateAsync(String skill) {
        return activateRequest(skill).runAsync();
    }

    /** Calls a typed function. */
    public Outcome call(String skill, String function, Map<String, ?> arguments) {
        return callRequest(skill, function, arguments).run();
    }

    public CompletableFuture<Outcome> callAsync(String skill, String function, Map<String, ?> arguments) {
        return callRequest(skill, function, arguments).runAsync();
    }

    public Outcome exec(String skill, String script, String... args) {
        return exec(skill, script, Arrays.asList(args), null);
    }

    /** Runs a script, by its path in the skill's folder. Stdin may be null. */
    public Outcome exec(String skill, String script, List<String> args, byte[] stdin) {
        return execRequest(skill, script, args, stdin).run();
    }

    public CompletableFuture<Outcome> execAsync(String skill, String script, List<String> args, byte[] stdin) {
        return execRequest(skill, script, args, stdin).runAsync();
    }

    public Outcome shell(String command) {
        return shell(null, command, null);
    }

    /** Runs a bash command with a skill's grants, or with null the session's alone. Stdin may be null. */
    public Outcome shell(String skill, String command, byte[] stdin) {
        return shellRequest(skill, command, stdin).run();
    }

    public CompletableFuture<Outcome> shellAsync(String skill, String command, byte[] stdin) {
        return shellRequest(skill, command, stdin).runAsync();
    }

    /** The built-in tools for a model, and yours. */
    public Tools tools(Tool... custom) {
        List<Tool> own = Arrays.asList(custom);
        Object fields = Json.object("custom", own.stream().map(tool -> tool.definition).toArray());
        return request("tools", fields, view -> new Tools(Json.asMap(view), callbacks.with(own))).run();
    }

    /** Stores grants, for every session with this state folder, until the skill changes. */
    public void grant(String skill, Grants grants) {
        request("grant", Json.object("skill", skill, "grants", grants.fields), Function.identity()).run();
    }

    /** What the skill asks for and does not have. */
    public List<Need> missingGrants(String skill) {
        return request("missingGrants", Json.object("skill", skill), needs -> View.list(needs, Need::new)).run();
    }

    /** Deletes the skill's stored grants, and says whether it had any. */
    public boolean revoke(String skill) {
        return request("revoke", Json.object("skill", skill), Boolean.class::cast).run();
    }

    /** Makes the calls that follow one step for {@link #undo}, until the result is closed. */
    public Run beginRun(String action) {
        return request("beginRun", Json.object("action", action), view -> new Run(Json.asMap(view))).run();
    }

    /** What can be undone in this workspace, newest first. */
    public List<Checkpoint> checkpoints() {
        return request("checkpoints", Json.object(), all -> View.list(all, Checkpoint::new)).run();
    }

    /** What a call or a run changed, or what applying a dry run would. Null means the last. */
    public List<Diff> changes(String id) {
        return request("changes", Json.object("id", id), diffs -> View.list(diffs, Diff::new)).run();
    }

    /** Makes all the changes of a dry run, or none. Null means the last. */
    public Applied apply(String id) {
        return applyRequest(id).run();
    }

    public CompletableFuture<Applied> applyAsync(String id) {
        return applyRequest(id).runAsync();
    }

    public Undone undo() {
        return undo(null, false);
    }

    /** Restores what a call or a run changed. A file edited since is left alone, or with force set aside. */
    public Undone undo(String id, boolean force) {
        return undoRequest(id, force).run();
    }

    public CompletableFuture<Undone> undoAsync(String id, boolean force) {
        return undoRequest(id, force).runAsync();
    }

    /** Reverses an undo. Null means the last. */
    public Undone redo(String id, boolean force) {
        return request("redo", Json.object("id", id, "force", force), Undone::new).run();
    }

    private Request<Activation> activateRequest(String skill) {
        return request("activate", Json.object("skill", skill), Activation::new);
    }

    private Request<Outcome> callRequest(String skill, String function, Map<String, ?> arguments) {
        return request("call", Json.object("skill", skill, "function", function, "arguments", arguments), Outcome::new);
    }

    private Request<Outcome> execRequest(String skill, String script, List<String> args, byte[] stdin) {
        Object fields = Json.object("skill", skill, "script", script, "args", args, "stdin", base64(stdin));
        return request("exec", fields, Outcome::new);
    }

    private Request<Outcome> shellRequest(String skill, String command, byte[] stdin) {
        Object fields = Json.object("skill", skill, "command", command, "stdin", base64(stdin));
        return request("shell", fields, Outcome::new);
    }

    private Request<Applied> applyRequest(String id) {
        return request("apply", Json.object("id", id), Applied::new);
    }

    private Request<Undone> undoRequest(String id, boolean force) {
        return request("undo", Json.object("id", id, "force", force), Undone::new);
    }

    private static String base64(byte[] bytes) {
        return bytes == null ? null : Base64.getEncoder().encodeToString(bytes);
    }
}
