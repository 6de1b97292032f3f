package wasmskill;

import java.nio.file.Path;

/** Where a host finds skills and keeps its files. */
public final class HostOptions extends Settings {
    /** No skills, and the user's own state and cache folders. */
    public HostOptions() {
    }

    /** Adds a folder to search. */
    public HostOptions skills(Path folder) {
        append("skills", folder);
        return this;
    }

    /** Adds the usual folders of this project and of the user. */
    public HostOptions project(Path folder) {
        fields.put("project", folder);
        return this;
    }

    public HostOptions stateDir(Path folder) {
        fields.put("stateDir", folder);
        return this;
    }

    public HostOptions cacheDir(Path folder) {
        fields.put("cacheDir", folder);
        return this;
    }

    public HostOptions concurrentCalls(int calls) {
        fields.put("concurrentCalls", calls);
        return this;
    }
}
