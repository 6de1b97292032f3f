package wasmskill;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads one JSON text. */
final class JsonReader {
    private static final Pattern WORD = Pattern.compile("true|false|null|-?\\d+(\\.\\d+)?([eE][+-]?\\d+)?");
    private static final int MAX_LONG_DIGITS = 18;

    private final String text;
    private final Matcher words;
    private int at;

    JsonReader(String text) {
        this.text = text;
        this.words = WORD.matcher(text);
    }

    Object readAll() {
        Object value = value(0);
        skipSpace();
        if (at < text.length()) {
            throw expected("the end");
        }
        return value;
    }

    private Object value(int depth) {
        if (depth > Json.MAX_DEPTH) {
            throw expected("less nesting");
        } else if (take('{')) {
            Map<String, Object> object = new LinkedHashMap<>();
            for (boolean more = !take('}'); more; more = goesOn('}')) {
                require('"');
                String key = restOfString();
                require(':');
                object.put(key, value(depth + 1));
            }
            return object;
        } else if (take('[')) {
            List<Object> list = new ArrayList<>();
            for (boolean more = !take(']'); more; more = goesOn(']')) {
                list.add(value(depth + 1));
            }
            return list;
        }
        return take('"') ? restOfString() : word();
    }

    private Object word() {
        if (!words.region(at, text.length()).lookingAt()) {
            throw expected("a value");
        }
        at = words.end();
        String word = words.group();
        if (Character.isLetter(word.charAt(0))) {
            return word.equals("null") ? null : Boolean.valueOf(word);
        } else if (words.group(1) == null && words.group(2) == null && word.length() <= MAX_LONG_DIGITS) {
            return Long.valueOf(word);
        }
        return Double.valueOf(word);
    }

    private String restOfString() {
        StringBuilder out = new StringBuilder();
        for (char next = read(); next != '"'; next = read()) {
            out.append(next == '\\' ? escaped() : next);
        }
        return out.toString();
    }

    private char escaped() {
        char letter = read();
        int known = "\"\\/bfnrt".indexOf(letter);
        if (known >= 0) {
            return "\"\\/\b\f\n\r\t".charAt(known);
        }
        int code = 0;
        for (int count = 0; count < 4; count++) {
            int digit = Character.digit(read(), 16);
            if (letter != 'u' || digit < 0) {
                throw expected("an escape");
            }
            code = code * 16 + digit;
        }
        return (char) code;
    }

    private boolean goesOn(char closing) {
        if (take(',')) {
            return true;
        }
        require(closing);
        return false;
    }

    private void require(char wanted) {
        if (!take(wanted)) {
            throw expected(String.valueOf(wanted));
        }
    }

    private boolean take(char wanted) {
        skipSpace();
        boolean found = at < text.length() && text.charAt(at) == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private void skipSpace() {
        while (at < text.length() && text.charAt(at) <= ' ') {
            at++;
        }
    }

    private char read() {
        if (at == text.length()) {
            throw expected("more");
        }
        return text.charAt(at++);
    }

    private WasmSkillException expected(String what) {
        return new WasmSkillException.Invalid("this is not JSON: expected " + what + " at character " + at);
    }
}
