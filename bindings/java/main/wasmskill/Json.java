package wasmskill;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** JSON as maps, lists, strings, numbers, booleans and null. The JDK has none, and the jar depends on nothing. */
public final class Json {
    static final int MAX_DEPTH = 256;

    private Json() {
    }

    /** A map from keys and values in turn. */
    public static Map<String, Object> object(Object... keysAndValues) {
        if (keysAndValues.length % 2 != 0) {
            throw new WasmSkillException.Invalid("the last key has no value");
        }
        Map<String, Object> object = new LinkedHashMap<>();
        for (int at = 0; at < keysAndValues.length; at += 2) {
            object.put((String) keysAndValues[at], keysAndValues[at + 1]);
        }
        return object;
    }

    /** Whole numbers of up to 18 digits become {@code Long}, and others {@code Double}. */
    public static Object parse(String text) {
        return new JsonReader(text).readAll();
    }

    /** What lies at a path of keys and indices, or null. */
    public static Object at(Object value, Object... path) {
        Object found = value;
        for (Object step : path) {
            if (found instanceof List && step instanceof Integer && (Integer) step < ((List<?>) found).size()) {
                found = ((List<?>) found).get((Integer) step);
            } else {
                found = found instanceof Map ? ((Map<?, ?>) found).get(step) : null;
            }
        }
        return found;
    }

    /** Also takes arrays, paths, enums, and bytes. Those become numbers, which cannot pass for text. */
    public static String write(Object value) {
        StringBuilder out = new StringBuilder();
        write(value, out, 0);
        return out.toString();
    }

    @SuppressWarnings("unchecked")
    static Map<String, Object> asMap(Object value) {
        return (Map<String, Object>) value;
    }

    private static void write(Object value, StringBuilder out, int depth) {
        if (depth > MAX_DEPTH) {
            throw new WasmSkillException.Invalid("bad argument: it nests too deeply, or holds itself");
        } else if (value instanceof Number && !Double.isFinite(((Number) value).doubleValue())) {
            quote(value.toString(), out);
        } else if (value == null || value instanceof Boolean || value instanceof Number) {
            out.append(value);
        } else if (value instanceof CharSequence || value instanceof Character || value instanceof Path
                || value instanceof Enum) {
            quote(value.toString(), out);
        } else if (value instanceof byte[]) {
            byte[] bytes = (byte[]) value;
            out.append('[');
            for (int at = 0; at < bytes.length; at++) {
                out.append(at == 0 ? "" : ",").append(Byte.toUnsignedInt(bytes[at]));
            }
            out.append(']');
        } else if (value instanceof Object[]) {
            write(Arrays.asList((Object[]) value), out, depth);
        } else if (value instanceof Collection) {
            String separator = "";
            out.append('[');
            for (Object item : (Collection<?>) value) {
                write(item, out.append(separator), depth + 1);
                separator = ",";
            }
            out.append(']');
        } else if (value instanceof Map) {
            String separator = "";
            out.append('{');
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                quote(String.valueOf(entry.getKey()), out.append(separator));
                write(entry.getValue(), out.append(':'), depth + 1);
                separator = ",";
            }
            out.append('}');
        } else {
            String remedy = " cannot be passed; use maps, lists, text, numbers, booleans or bytes";
            throw new WasmSkillException.Invalid("bad argument: a " + value.getClass().getSimpleName() + remedy);
        }
    }

    /** Surrogates are escaped, as UTF-8 would silently turn a lone one into a question mark. */
    private static void quote(String text, StringBuilder out) {
        out.append('"');
        for (int at = 0; at < text.length(); at++) {
            char next = text.charAt(at);
            if (next == '"' || next == '\\') {
                out.append('\\').append(next);
            } else if (next < ' ' || Character.isSurrogate(next)) {
                out.append("\\u").append(Integer.toHexString(0x10000 | next), 1, 5);
            } else {
                out.append(next);
            }
        }
        out.append('"');
    }
}
