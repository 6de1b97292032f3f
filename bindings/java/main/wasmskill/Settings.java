package wasmskill;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What an application tells the host. Each method changes this object and returns it. */
public abstract class Settings {
    final Map<String, Object> fields = new LinkedHashMap<>();

    Settings() {
    }

    final void append(String key, Object value) {
        List<Object> values = new ArrayList<>((List<?>) fields.getOrDefault(key, Collections.emptyList()));
        values.add(value);
        fields.put(key, values);
    }
}
