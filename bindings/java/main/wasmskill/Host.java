package wasmskill;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/** Holds the engine and compiled code. Make one for the process. */
public final class Host extends Handle {
    /** A host for the skills in one folder. */
    public Host(Path skills) {
        this(new HostOptions().skills(skills));
    }

    public Host(HostOptions options) {
        super(open(options), Callbacks.NONE);
    }

    private static Object open(HostOptions options) {
        Native.load();
        return new Request<>(0, Callbacks.NONE, Json.object("host", options.fields), Function.identity()).run();
    }

    /** Begins a conversation, whose guests get the workspace and nothing else. */
    public Session session(Path workspace) {
        return session(new Policy(workspace));
    }

    public Session session(Policy policy) {
        Callbacks own = new Callbacks(policy.approver, policy.listener);
        return request("session", policy.fields, view -> new Session(Json.asMap(view), own)).run();
    }

    /** Fetches skills, to be reviewed. */
    public Plan planInstall(Source source) {
        return planInstallRequest(source).run();
    }

    public CompletableFuture<Plan> planInstallAsync(Source source) {
        return planInstallRequest(source).runAsync();
    }

    /** Plans and commits in one. Later sessions find the skills, if the host searches that project. */
    public List<String> install(Source source) {
        return installRequest(source).run();
    }

    public CompletableFuture<List<String>> installAsync(Source source) {
        return installRequest(source).runAsync();
    }

    private Request<Plan> planInstallRequest(Source source) {
        return request("planInstall", source.fields, view -> new Plan(Json.asMap(view)));
    }

    private Request<List<String>> installRequest(Source source) {
        return request("install", source.fields, names -> View.list(names, String.class::cast));
    }
}
