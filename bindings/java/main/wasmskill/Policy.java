package wasmskill;

import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.function.Function;

/** The rules of one session, and its callbacks. */
public final class Policy extends Settings {
    Function<ApprovalRequest, Decision> approver;
    Consumer<Event> listener;

    /** Guests get the workspace and nothing else. */
    public Policy(Path workspace) {
        fields.put("workspace", workspace);
    }

    public Policy grants(Grants grants) {
        fields.put("grants", grants.fields);
        return this;
    }

    public Policy limits(Limits limits) {
        fields.put("limits", limits.fields);
        return this;
    }

    public Policy readOnly(boolean readOnly) {
        fields.put("readOnly", readOnly);
        return this;
    }

    public Policy dryRun(boolean dryRun) {
        fields.put("dryRun", dryRun);
        return this;
    }

    public Policy offline(boolean offline) {
        fields.put("offline", offline);
        return this;
    }

    public Policy workspaceAt(String guestPath) {
        fields.put("workspaceAt", guestPath);
        return this;
    }

    public Policy timeZone(String name) {
        fields.put("timeZone", name);
        return this;
    }

    public Policy dataOwner(String owner) {
        fields.put("dataOwner", owner);
        return this;
    }

    /** Sessions that name the same user of yours have one share of the host between them. */
    public Policy client(String name) {
        fields.put("client", name);
        return this;
    }

    /** Asked when a skill wants more than it has, on the thread that made the call. */
    public Policy approve(Function<ApprovalRequest, Decision> approver) {
        this.approver = approver;
        fields.put("hasApprover", approver != null);
        return this;
    }

    /** Told of what happens, on the thread that made the call. */
    public Policy onEvent(Consumer<Event> listener) {
        this.listener = listener;
        fields.put("hasListener", listener != null);
        return this;
    }
}
