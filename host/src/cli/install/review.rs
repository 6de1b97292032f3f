//! Shows what staged skills ask for and what will run, and installs them if the user agrees.

use std::collections::HashSet;
use std::process::ExitCode;

use anyhow::Result;
use wasm_skill::{Host, Policy, Session, Skill};

use super::place::{Place, Staged};
use super::stage::Stage;
use crate::approve::{can_ask, confirm};
use crate::list::one_line;
use crate::{doctor, terminal, view};

#[derive(clap::Args)]
pub struct Review {
    /// Only show what would be installed
    #[arg(long)]
    dry_run: bool,
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
    /// Also replace a skill that has been edited, or that came from elsewhere
    #[arg(long)]
    pub force: bool,
}

impl Review {
    pub async fn install(&self, host: &Host, place: &Place, stage: Stage<'_>) -> Result<ExitCode> {
        // With a state folder of its own, stored grants do not hide what a skill asks for.
        let neutral = Host::builder().concurrent_calls(1).state_dir(stage.folder.path().join("state")).build()?;
        let session = neutral.session(Policy::new(".")).on_event(terminal::show_event).build()?;
        let mut changed = HashSet::new();
        for (name, staged) in stage.changes.iter().filter_map(|(name, staged)| Some((name, staged.as_ref()?))) {
            if place.digest(name).is_some_and(|digest| digest == staged.pin.digest) {
                terminal::print(format_args!("{name} is up to date"))?;
                continue;
            } else if !self.force && !self.dry_run {
                place.check_replaceable(name)?;
            }
            let shown = show(&session, name, staged, Skill::open(&place.skills.join(name)).ok()).await;
            shown.map_err(|error| staged.as_in_source(error))?;
            changed.insert(name.clone());
        }
        if self.dry_run {
            return Ok(ExitCode::SUCCESS);
        }
        let count = format!("{} {}", changed.len(), if changed.len() == 1 { "skill" } else { "skills" });
        let folder = place.skills.display();
        if !changed.is_empty() && !self.yes && can_ask() && !confirm(&format!("Install {count} in {folder}?")).await {
            terminal::note("nothing was installed");
            return Ok(ExitCode::FAILURE);
        }
        let mut changes = stage.changes;
        changes.retain(|name, staged| {
            changed.contains(name) || place.lock.skills.get(name) != staged.as_ref().map(|it| &it.pin)
        });
        // The last moment at which Ctrl-C is heard.
        tokio::task::yield_now().await;
        if !changes.is_empty() {
            place.apply(&changes, stage.folder.path())?;
        }
        if !changed.is_empty() {
            terminal::note(format_args!(
                "installed {count} in {folder}. Nothing was granted: `wasm-skill grant` does that"
            ));
        }
        let folders: HashSet<_> =
            changed.iter().filter_map(|name| place.skills.join(name).canonicalize().ok()).collect();
        for grant in host.stored_grants()? {
            if folders.contains(&grant.folder) && !grant.holds() {
                terminal::note(format_args!("{} has changed, so its stored grant no longer holds", grant.skill));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

async fn show(session: &Session, name: &str, Staged { skill, pin }: &Staged, old: Option<Skill>) -> Result<()> {
    let line = |text: String| terminal::print(format_args!("  {}", one_line(&text)));
    let commit = pin.commit.as_ref().map_or(String::new(), |commit| format!(" at {commit:.12}"));
    terminal::print(one_line(&format!("{name}, from {}{commit}", pin.origin)))?;
    line(view::one_line(skill.description()))?;
    skill.warnings().iter().try_for_each(|warning| line(format!("warning: {warning}")))?;
    let asks = session.describe_request(skill).await?;
    let asked = match &old {
        Some(old) => Some(session.describe_request(old).await.unwrap_or_default()),
        None => None,
    };
    for ask in &asks {
        let is_new = asked.as_ref().is_some_and(|asked| !asked.contains(ask));
        line(format!("{} to {ask}", if is_new { "NEW: it asks" } else { "it asks" }))?;
    }
    for ask in asked.iter().flatten().filter(|ask| !asks.contains(ask)) {
        line(format!("it no longer asks to {ask}"))?;
    }
    Ok(doctor::print_scripts(&session.diagnose(skill).await?)?)
}
