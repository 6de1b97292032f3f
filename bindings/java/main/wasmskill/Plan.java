package wasmskill;

import java.util.List;
import java.util.Map;

/** Skills that have been fetched and not yet installed. Closing it deletes them. */
public final class Plan extends Handle {
    private final Object skills;

    Plan(Map<String, Object> view) {
        super(view.get("handle"), Callbacks.NONE);
        skills = view.get("skills");
    }

    public List<PlannedSkill> skills() {
        return View.list(skills, PlannedSkill::new);
    }

    /** Installs them all or none, and gives the names of those that changed. It grants nothing. */
    public List<String> commit() {
        return request("commit", Json.object(), names -> View.list(names, String.class::cast)).run();
    }
}
