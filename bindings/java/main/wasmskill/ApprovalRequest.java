package wasmskill;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What a skill wants and has not been granted. */
public final class ApprovalRequest extends View {
    ApprovalRequest(Object fields) {
        super(fields);
    }

    public Optional<String> skill() {
        return Optional.ofNullable(text("skill"));
    }

    /** Anyone can give a skill any name, so decide by this. */
    public Optional<Path> folder() {
        return Optional.ofNullable(field("folder")).map(View::path);
    }

    public List<Need> needs() {
        return list(field("needs"), Need::new);
    }
}
