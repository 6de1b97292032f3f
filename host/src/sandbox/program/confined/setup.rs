//! What one confined program finds around it: its files and its environment.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use rustix::process::{getegid, geteuid};

use super::system::Layout;
use super::tree::LAST_MOUNT_POINT;
use super::{git, listener};
use crate::Error;
use crate::files::{Files, HOME};
use crate::net::Authority;
use crate::policy::{Grants, Refusal};
use crate::programs::Finder;
use crate::sandbox::program::locate;
use crate::sandbox::{Call, Process};
use crate::storage::TempFolder;

const CERTIFICATE: &str = "/run/wasm-skill/certificate.pem";
const GIT_SETTINGS: &str = "/run/wasm-skill/gitconfig";
const SYSTEM_PATH: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
const PROXY_VARIABLES: [&str; 4] = ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"];
const CERTIFICATE_VARIABLES: [&str; 8] = [
    "AWS_CA_BUNDLE",
    "CARGO_HTTP_CAINFO",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
    "PIP_CERT",
    "REQUESTS_CA_BUNDLE",
    "SSL_CERT_FILE",
];

pub(super) struct Setup {
    pub files: Files,
    /// The folders that the kernel shows directly, and the paths in them at which `files` shows again.
    pub bound: Vec<String>,
    pub exceptions: Vec<String>,
    pub installations: Vec<String>,
    pub variables: BTreeMap<String, String>,
    pub authority: Authority,
    /// Holds the files that were made for it.
    pub folder: TempFolder,
}

impl Setup {
    /// Every program that the call may run confined is shown, so that one can start another.
    pub fn new(call: &Call, finder: &Finder, process: &Process) -> Result<Self, Error> {
        let (mut layout, authority, grants) = (Layout::of_system(), Authority::new()?, call.present_grants());
        let mut variables = BTreeMap::from_iter(process.env.iter().cloned());
        let mut folders = Vec::new();
        for found in grants.confined_programs().filter_map(|grant| locate(call, finder, grant)) {
            folders.extend(crate::files::path::parent(&found.guest).map(str::to_owned));
            let Some(file) = &found.host else { continue };
            layout.show_program(file, finder, &call.files);
            for (name, value) in layout.show_rust(file, grants.hosts().next().is_none()) {
                variables.entry(name).or_insert(value);
            }
        }
        variables.insert("PATH".into(), search_path(variables.get("PATH"), &folders));
        // Another skill of the conversation could have put modules in the private home folder.
        variables.entry("PYTHONNOUSERSITE".into()).or_insert("1".into());
        // A skill's folder is read-only, and each attempt would be told as a refusal.
        variables.entry("PYTHONDONTWRITEBYTECODE".into()).or_insert("1".into());
        // LibreOffice locks its profile there, so a second conversation's would end without doing its work.
        if grants.confined_programs().any(|grant| grant.ends_with("soffice") || grant.ends_with("libreoffice")) {
            variables.remove("XDG_CONFIG_HOME");
        }
        variables.extend(network_variables(&grants));

        let (user, group) = (geteuid().as_raw(), getegid().as_raw());
        let mut made = vec![
            ("/etc/passwd", format!("wasm-skill:x:{user}:{group}::{HOME}:/bin/sh\n")),
            ("/etc/group", format!("wasm-skill:x:{group}:\n")),
            ("/etc/hosts", "127.0.0.1 localhost\n::1 localhost\n".into()),
            (CERTIFICATE, authority.certificate.clone()),
        ];
        if grants.confined_programs().any(|grant| Path::new(grant).ends_with("git")) {
            let settings = git::settings(finder, &call.files.ledger.label.workspace);
            settings.lists.iter().for_each(|list| layout.show(list));
            if settings.wants_signing && process.args.iter().any(|argument| argument == "commit") {
                let reason = "a confined git has none of your keys; sign it with `git commit --amend --no-edit`";
                call.files.ledger.note(&Refusal::new("sign a commit", reason, None), false);
            }
            layout.surroundings.opens_history = true;
            made.push((GIT_SETTINGS, settings.text));
            variables.entry("GIT_CONFIG_GLOBAL".into()).or_insert(GIT_SETTINGS.into());
            // Otherwise `git status` would be a change to undo.
            variables.entry("GIT_OPTIONAL_LOCKS".into()).or_insert("0".into());
        }
        let failed = || Error::io("write a confined program's settings");
        let folder = TempFolder::hidden().map_err(failed())?;
        let real = folder.path().canonicalize().map_err(failed())?;
        for (index, (guest, content)) in made.into_iter().enumerate() {
            let file = real.join(index.to_string());
            fs::write(&file, content).map_err(failed())?;
            layout.surroundings.made.push((guest.into(), file));
        }

        let exceptions = layout.exceptions(&call.files);
        let Layout { mut surroundings, bound, installations } = layout;
        surroundings.mount_points.extend(exceptions.iter().filter(|path| !call.files.is_in_grant(path)).cloned());
        surroundings.mount_points.push(LAST_MOUNT_POINT.into());
        let files = call.files.surrounded(surroundings);
        Ok(Self { files, bound, exceptions, installations, variables, authority, folder })
    }
}

/// What the script added comes first, and then the granted programs' `folders`.
fn search_path(given: Option<&String>, folders: &[String]) -> String {
    let added = given.into_iter().flat_map(|path| path.split(':')).chain(folders.iter().map(String::as_str));
    let added = added.filter(|folder| !SYSTEM_PATH.contains(folder));
    Vec::from_iter(added.chain(SYSTEM_PATH)).join(":")
}

fn network_variables(grants: &Grants) -> Vec<(String, String)> {
    let proxy = format!("http://127.0.0.1:{}", listener::PORT);
    let mut variables = vec![("NODE_USE_ENV_PROXY", "1")];
    variables.extend(PROXY_VARIABLES.map(|name| (name, proxy.as_str())));
    variables.extend(CERTIFICATE_VARIABLES.map(|name| (name, CERTIFICATE)));
    // Unless the machine's loopback is granted, that name means the program's own, where its tests may start a server.
    let is_loopback_granted =
        grants.hosts().any(|host| host.is_localhost() || host.address().is_some_and(|address| address.is_loopback()));
    let direct = if is_loopback_granted { "" } else { "localhost,127.0.0.1,::1" };
    variables.extend([("NO_PROXY", direct), ("no_proxy", direct)]);
    variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
}
