package wasmskill;

import java.util.Map;

/** Why the host could not do what was asked. */
public abstract class WasmSkillException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private WasmSkillException(String message) {
        super(message);
    }

    static WasmSkillException of(Map<String, Object> view) {
        String message = (String) view.get("message");
        switch ((String) view.get("kind")) {
            case "invalid":
                return new Invalid(message);
            case "notFound":
                return new NotFound(message);
            case "unsupported":
                return new Unsupported(message);
            case "stopped":
                return new Stopped(message);
            case "cancelled":
                return new Cancelled(message);
            case "refused":
                return new Refused(message, new Refusal(view.get("refusal")));
            default:
                return new HostFailed(message);
        }
    }

    /** An argument, a setting or a skill is malformed. */
    public static final class Invalid extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        Invalid(String message) {
            super(message);
        }
    }

    /** There is no such skill, function, script or checkpoint. */
    public static final class NotFound extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        NotFound(String message) {
            super(message);
        }
    }

    /** The policy does not allow it. */
    public static final class Refused extends WasmSkillException {
        private static final long serialVersionUID = 1L;
        private final transient Refusal refusal;

        Refused(String message, Refusal refusal) {
            super(message);
            this.refusal = refusal;
        }

        public Refusal refusal() {
            return refusal;
        }
    }

    /** It cannot run in the sandbox. */
    public static final class Unsupported extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        Unsupported(String message) {
            super(message);
        }
    }

    /** A limit was passed before any guest ran. */
    public static final class Stopped extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        Stopped(String message) {
            super(message);
        }
    }

    /** The thread was interrupted, and still is. The call's changes have been rolled back. */
    public static final class Cancelled extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        Cancelled(String message) {
            super(message);
        }
    }

    /** The disk, the network, an installer or the host itself failed. */
    public static final class HostFailed extends WasmSkillException {
        private static final long serialVersionUID = 1L;

        HostFailed(String message) {
            super(message);
        }
    }

    /** A guest ran and did not succeed, and its value was asked for. */
    public static final class CallFailed extends WasmSkillException {
        private static final long serialVersionUID = 1L;
        private final transient Outcome outcome;

        CallFailed(String message, Outcome outcome) {
            super(message);
            this.outcome = outcome;
        }

        public Outcome outcome() {
            return outcome;
        }
    }
}
