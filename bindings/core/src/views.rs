//! The host's values as the bindings get them.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use wasm_skill::project::PlannedSkill;
use wasm_skill::{
    Activation, Applied, ApprovalRequest, Catalog, Change, Checkpoint, Conflict, Diff, Ending, Event, Function,
    Outcome, Picture, Refusal, Skill, Skipped, Stop, ToolDefinition, ToolOutput, Tools, Undone,
};

use crate::grants;

pub fn each<T>(items: &[T], view: impl Fn(&T) -> Value) -> Value {
    items.iter().map(view).collect()
}

pub fn path(path: &Path) -> Value {
    path.to_string_lossy().into()
}

fn paths(paths: &[PathBuf]) -> Value {
    each(paths, |it| path(it))
}

pub fn catalog(catalog: &Catalog) -> Value {
    let skipped = |skipped: &Skipped| skipped.cause.to_string().into();
    json!({"skills": each(catalog.skills(), skill), "skipped": each(catalog.skipped(), skipped), "prompt": catalog.prompt()})
}

fn skill(skill: &Skill) -> Value {
    json!({
        "name": skill.name(),
        "description": skill.description(),
        "folder": path(skill.dir()),
        "warnings": skill.warnings(),
    })
}

pub fn activation(activation: &Activation) -> Value {
    let function =
        |it: &Function| json!({"name": it.name(), "description": it.description(), "inputSchema": it.input_schema()});
    json!({"text": activation.text(), "functions": each(activation.functions(), function), "faults": activation.faults()})
}

pub fn outcome(outcome: Outcome) -> Value {
    let effects = &outcome.effects;
    let mut view = json!({
        "id": effects.id,
        "exitCode": outcome.exit_code(),
        "stdout": BASE64_STANDARD.encode(&outcome.stdout),
        "stderr": BASE64_STANDARD.encode(&outcome.stderr),
        "changes": each(&effects.changes, change),
        "refusals": each(&effects.refusals, refusal),
        "warnings": Value::from_iter(effects.conflicts.iter().map(Conflict::to_string)
            .chain(effects.set_aside.iter().map(set_aside))
            .chain(effects.leftovers.iter().map(|it| format!("{} is in the session's private space, and ends with it", it.path)))),
        "seconds": outcome.time.as_secs_f64(),
        "memory": outcome.memory,
    });
    match outcome.ending {
        Ending::Returned(value) => view["value"] = value,
        Ending::Failed(error) => {
            view["failure"] = error.as_str().map_or_else(|| error.to_string(), Into::into).into();
            view["error"] = error;
        }
        Ending::Stopped(stop) => {
            view["failure"] = stop.to_string().into();
            view["stop"] = stop_kind(&stop).into();
        }
        Ending::Exited(0) => {}
        _ => view["failure"] = format!("it exited with {}", view["exitCode"]).into(),
    }
    view
}

fn stop_kind(stop: &Stop) -> &'static str {
    match stop {
        Stop::Time(_) => "time",
        Stop::Memory(_) => "memory",
        Stop::Output(_) => "output",
        Stop::Written(_) => "written",
        Stop::OpenFiles(_) => "files",
        Stop::Depth(_) => "depth",
        Stop::Processes(_) | Stop::Children(_) => "processes",
        Stop::Crowded(_) => "crowded",
        Stop::Trap(_) => "trap",
        _ => "other",
    }
}

fn change(change: &Change) -> Value {
    json!({"path": path(&change.path), "kind": change.kind})
}

fn set_aside((file, copy): &(PathBuf, PathBuf)) -> String {
    format!("what was in {} is now in {}", file.display(), copy.display())
}

pub fn refusal(refusal: &Refusal) -> Value {
    json!({"action": refusal.action, "reason": refusal.reason, "needs": each(&refusal.needs, grants::view)})
}

pub fn approval_request(request: &ApprovalRequest) -> Value {
    let needs = each(&request.grants.needs(), grants::view);
    json!({"skill": request.skill, "folder": request.folder.as_deref().map(path), "needs": needs})
}

pub fn event(event: &Event) -> Value {
    match event {
        Event::Status { message, .. } => json!({"type": "status", "message": message}),
        Event::Activated { skill, .. } => json!({"type": "activated", "skill": skill, "message": ""}),
        Event::Log { skill, level, message, .. } => {
            json!({"type": "log", "skill": skill, "message": message, "level": level})
        }
        Event::Progress { skill, done, total, message, .. } => {
            json!({"type": "progress", "skill": skill, "message": message, "done": done, "total": total})
        }
        Event::Finished { record, .. } => {
            let (message, whole) = (record.message.as_deref().unwrap_or_default(), serde_json::to_value(record).ok());
            json!({"type": "finished", "skill": record.skill, "message": message, "record": whole})
        }
        _ => json!({"type": "other", "message": ""}),
    }
}

pub fn checkpoint(checkpoint: &Checkpoint) -> Value {
    json!({
        "id": checkpoint.id,
        "time": checkpoint.time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64(),
        "action": checkpoint.action,
        "changes": each(&checkpoint.changes, change),
    })
}

pub fn diff(diff: &Diff) -> Value {
    json!({"path": path(&diff.path), "kind": diff.kind, "editedSince": diff.edited_since, "text": diff.text})
}

pub fn undone(undone: &Undone) -> Value {
    let conflict = |conflict: &Conflict| json!({"path": path(&conflict.path), "reason": conflict.reason});
    let warnings = Value::from_iter(undone.set_aside.iter().map(set_aside).chain(undone.warnings.iter().cloned()));
    json!({
        "id": undone.id,
        "restored": paths(&undone.restored),
        "conflicts": each(&undone.conflicts, conflict),
        "warnings": warnings,
    })
}

pub fn applied(applied: &Applied) -> Value {
    json!({"id": applied.id, "changes": each(&applied.changes, change), "outdated": paths(&applied.outdated)})
}

pub fn tools(tools: &Tools) -> Value {
    let definition = |it: &ToolDefinition| json!({"name": it.name, "description": it.description, "inputSchema": it.input_schema, "readOnly": it.read_only});
    json!({"instructions": tools.instructions(), "definitions": each(&tools.definitions(), definition)})
}

pub fn tool_output(output: &ToolOutput) -> Value {
    let picture = |picture: &Picture| json!({"mediaType": picture.media_type(), "base64": picture.base64()});
    json!({
        "text": output.text,
        "isError": output.is_error,
        "changed": paths(&output.changed),
        "pictures": each(&output.pictures, picture),
    })
}

pub fn planned_skill(skill: &PlannedSkill) -> Value {
    let review = skill.review.as_ref();
    json!({
        "name": skill.name,
        "origin": skill.origin,
        "upToDate": review.is_none(),
        "description": review.map_or("", |review| &review.description),
        "needs": each(&review.map(|review| review.grants.needs()).unwrap_or_default(), grants::view),
        "clash": skill.clash.as_ref().map(ToString::to_string),
    })
}
