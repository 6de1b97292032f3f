package wasmskill;

/** The answer to an {@link ApprovalRequest}. */
public enum Decision {
    /** Grant nothing. */
    DENY,
    /** Grant it for this session. */
    ALLOW,
    /** Store the grant, so that it holds until the skill changes. */
    REMEMBER
}
