package wasmskill;

import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Something that the host reports. Text in it may come from a skill, and is untrusted. */
public abstract class View {
    private final Map<String, Object> fields;

    View(Object fields) {
        this.fields = Json.asMap(fields);
    }

    final Object field(String name) {
        return fields.get(name);
    }

    final String text(String name) {
        return (String) fields.get(name);
    }

    static Path path(Object text) {
        return Paths.get((String) text);
    }

    static <T> List<T> list(Object items, Function<Object, T> read) {
        List<T> list = new ArrayList<>();
        for (Object item : (List<?>) items) {
            list.add(read.apply(item));
        }
        return list;
    }

    @Override
    public final boolean equals(Object other) {
        return getClass().isInstance(other) && fields.equals(((View) other).fields);
    }

    @Override
    public final int hashCode() {
        return fields.hashCode();
    }

    @Override
    public final String toString() {
        return getClass().getSimpleName() + fields;
    }
}
