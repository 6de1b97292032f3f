package wasmskill;

import java.nio.file.Path;

/** What to install, and where. */
public final class Source extends Settings {
    /** A repository, a folder or an archive, for the {@code .agents/skills} of a project. */
    public Source(String source, Path project) {
        fields.put("source", source);
        fields.put("project", project);
    }

    /** A folder or an archive. Unlike text, a relative path is never taken for {@code owner/repo}. */
    public Source(Path source, Path project) {
        this(source.toAbsolutePath().toString(), project);
    }

    /** Picks a skill. Default: all that the source has. */
    public Source skill(String name) {
        append("skills", name);
        return this;
    }

    public Source reference(String reference) {
        fields.put("reference", reference);
        return this;
    }

    /** Replaces a skill that was edited, or came from elsewhere. */
    public Source force(boolean force) {
        fields.put("force", force);
        return this;
    }
}
