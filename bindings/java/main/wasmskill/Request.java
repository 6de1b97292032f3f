package wasmskill;

import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Function;

/** One operation of the host, seen through on the caller's thread or on one of ours. */
final class Request<T> {
    /** How soon an interrupt or a cancellation is noticed. */
    private static final int POLL_MILLISECONDS = 50;
    private static final Executor WAITERS = Executors.newCachedThreadPool(work -> {
        Thread thread = new Thread(work, "wasm-skill");
        thread.setDaemon(true);
        return thread;
    });

    private final long handle;
    private final Callbacks callbacks;
    private final Object operation;
    private final Function<Object, T> read;

    Request(long handle, Callbacks callbacks, Object operation, Function<Object, T> read) {
        this.handle = handle;
        this.callbacks = callbacks;
        this.operation = operation;
        this.read = read;
    }

    T run() {
        if (Thread.currentThread().isInterrupted()) {
            throw new WasmSkillException.Cancelled("cancelled");
        }
        return finish(Native.start(handle, bytes(operation)), () -> false);
    }

    CompletableFuture<T> runAsync() {
        CompletableFuture<T> future = new CompletableFuture<>();
        try {
            // Started here, so that the caller may change the arguments or close the object afterwards.
            long request = Native.start(handle, bytes(operation));
            WAITERS.execute(() -> complete(future, request));
        } catch (WasmSkillException failure) {
            future.completeExceptionally(failure);
        }
        return future;
    }

    private void complete(CompletableFuture<T> future, long request) {
        try {
            T result = finish(request, future::isDone);
            if (!future.complete(result) && result instanceof Handle) {
                ((Handle) result).close();
            }
        } catch (RuntimeException | Error failure) {
            future.completeExceptionally(failure);
        }
    }

    private T finish(long request, BooleanSupplier isAbandoned) {
        Map<String, Object> message = null;
        try {
            for (message = next(request, isAbandoned); !isLast(message); message = next(request, isAbandoned)) {
                Object answer = callbacks.answer(message);
                if (answer != null) {
                    Native.answer(request, ((Number) message.get("id")).intValue(), bytes(answer));
                }
            }
        } finally {
            // Whoever catches a callback's exception may count on the rollback being done.
            while (message != null && !isLast(message)) {
                message = next(request, () -> true);
            }
            Native.finish(request);
        }
        if (message.containsKey("error")) {
            throw WasmSkillException.of(Json.asMap(message.get("error")));
        }
        return read.apply(message.get("value"));
    }

    private static Map<String, Object> next(long request, BooleanSupplier isAbandoned) {
        byte[] message = null;
        while (message == null) {
            if (isAbandoned.getAsBoolean() || Thread.currentThread().isInterrupted()) {
                Native.cancel(request);
            }
            message = Native.next(request, POLL_MILLISECONDS);
        }
        return Json.asMap(Json.parse(new String(message, StandardCharsets.UTF_8)));
    }

    private static boolean isLast(Map<String, Object> message) {
        return message.get("type").equals("result") || message.get("type").equals("error");
    }

    private static byte[] bytes(Object value) {
        return Json.write(value).getBytes(StandardCharsets.UTF_8);
    }
}
