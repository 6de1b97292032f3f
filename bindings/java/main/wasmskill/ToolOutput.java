package wasmskill;

import java.nio.file.Path;
import java.util.List;

/** What a tool tells the model. */
public final class ToolOutput extends View {
    ToolOutput(Object fields) {
        super(fields);
    }

    public String text() {
        return text("text");
    }

    public boolean isError() {
        return (Boolean) field("isError");
    }

    public List<Path> changed() {
        return list(field("changed"), View::path);
    }

    public List<Picture> pictures() {
        return list(field("pictures"), Picture::new);
    }
}
