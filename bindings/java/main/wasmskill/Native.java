package wasmskill;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/** The library that the jar holds. */
final class Native {
    /** Names a file to load in its place, for a temporary folder from which nothing may run. */
    private static final String PROPERTY = "wasmskill.library";
    private static boolean loaded;

    private Native() {
    }

    static native long start(long handle, byte[] operation);

    /** Null if no message comes in that time. */
    static native byte[] next(long request, int milliseconds);

    static native void answer(long request, int id, byte[] answer);

    static native void cancel(long request);

    static native void finish(long request);

    static native void release(long handle);

    static synchronized void load() {
        if (loaded) {
            return;
        }
        try {
            String own = System.getProperty(PROPERTY);
            if (own == null) {
                loadFromJar();
            } else {
                System.load(Paths.get(own).toAbsolutePath().toString());
            }
        } catch (IOException | UnsatisfiedLinkError failure) {
            String remedy = "use the jar for this system, or set java.io.tmpdir or " + PROPERTY;
            throw new WasmSkillException.HostFailed("cannot load the native library: " + failure + "; " + remedy);
        }
        loaded = true;
    }

    private static void loadFromJar() throws IOException {
        String name = System.mapLibraryName("wasm_skill_java");
        String processor = System.getProperty("os.arch").replace("amd64", "x86_64");
        // Only its owner can write in this folder.
        Path folder = Files.createTempDirectory("wasm-skill-java");
        Path file = folder.resolve(name);
        try (InputStream library = Native.class.getResourceAsStream(processor + "/" + name)) {
            if (library == null) {
                throw new IOException("the jar has no " + name + " for " + processor);
            }
            Files.copy(library, file);
            System.load(file.toAbsolutePath().toString());
        } finally {
            // Windows keeps a library that is loaded.
            if (file.toFile().delete() || !Files.exists(file)) {
                Files.delete(folder);
            }
        }
    }
}
