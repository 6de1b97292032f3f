//! Owners, a user who is not root, and a disk that is really full. Setting those up takes root, or `sudo`.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use super::*;

/// Runs a bash script as root in the workspace, where `skill` is the binary and `as_nobody` runs it as user 65534.
pub fn as_root(world: &World, script: &str) -> Output {
    world.probe("", "echo compiled").ok();
    let prelude = format!(
        "set -e; root={root}; cp {binary} $root/binary; chmod 755 $root; mkdir $root/theirs; chown 65534 $root/theirs
         trap 'chown -R {user} $root' EXIT
         export WASM_SKILL_HOME=$root/theirs/state WASM_SKILL_CACHE=$root/theirs/cache
         skill() {{ $root/binary --skills $root/skills \"$@\"; }}
         as_nobody() {{ HOME=$root/theirs setpriv --reuid 65534 --regid 65534 --clear-groups $root/binary --skills $root/skills \"$@\"; }}",
        root = world.at(""),
        binary = env!("CARGO_BIN_EXE_wasm-skill"),
        user = world.path("").metadata().unwrap().uid(),
    );
    let mut command = Command::new(if rustix::process::geteuid().is_root() { "env" } else { "sudo" });
    command.args(["unshare", "--mount", "bash", "-c", &format!("{prelude}\n{script}")]);
    command.current_dir(world.path("work")).output().unwrap().into()
}

#[test]
fn undo_gives_folders_files_and_links_back_to_their_owners() {
    let script = "chown -hR 54321:54322 d l; skill exec probe sdk.wasm rm-r d ';' rm l; skill undo >&2
                  stat -c %u:%g d d/e d/e/b l | uniq";
    as_root(&furnished(), script).ok().prints("54321:54322\n");
}

#[test]
fn an_ordinary_user_gets_back_what_lies_in_another_s_folder_and_is_refused_what_could_not_come_back() {
    let script = "chmod 666 a; chown 65534 e; echo root > e/theirs
                  as_nobody exec probe sdk.wasm write a changed; as_nobody undo >&2; cat a
                  as_nobody exec probe sdk.wasm rm e/theirs || cat e/theirs
                  chown 65534:65534 e/theirs; as_nobody exec probe sdk.wasm rm e/theirs; ls e";
    as_root(&furnished(), script).ok().prints("first\nroot\n").says("could not give it back to its owner 0:0");
}

#[test]
fn undo_works_when_the_workspace_and_the_journal_share_a_full_disk() {
    let script = "mount -t tmpfs -o size=2m tmpfs e; mkdir e/work; cd e/work; export WASM_SKILL_HOME=$root/work/e/state
                  echo precious | tee log other > gone
                  skill exec probe sdk.wasm write other junk ';' rm gone ';' append log more ';' fill big 4000 || true
                  skill undo >&2; ls; cat log other gone | uniq -c | tr -s ' '";
    as_root(&furnished(), script).ok().prints("gone\nlog\nother\n 3 precious\n").says("cannot be reversed");
}
