package wasmskill;

import java.util.function.Function;

/** An object of the host, which threads may share. Only {@link #close} frees it. */
public abstract class Handle implements AutoCloseable {
    final Callbacks callbacks;
    private final long number;

    Handle(Object number, Callbacks callbacks) {
        this.number = ((Number) number).longValue();
        this.callbacks = callbacks;
    }

    final <T> Request<T> request(String operation, Object fields, Function<Object, T> read) {
        return new Request<>(number, callbacks, Json.object(operation, fields), read);
    }

    /** Calls that have begun go on. Closing twice does no harm. */
    @Override
    public final void close() {
        Native.release(number);
    }
}
