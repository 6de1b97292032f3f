//! What a script wants, itself and through the skill's other modules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::package::Package;
use super::tables::{self, ABSENT, PRESENT};
use super::tokens::{Literal, literals};
use crate::runtime::survey::{Sources, Want, What, http_wants};
use crate::sandbox::files::path;

/// As in `lib/modules/resolve.ts`.
const ENDINGS: &str = " .js .json .ts .tsx .mjs .cjs .mts .cts .jsx .node /index.js /index.ts /index.mjs /package.json";

const HTTP_MODULES: &str = "axios got http https node-fetch undici";
const STARTS_PROGRAM: [&str; 6] = ["exec", "execFile", "execFileSync", "execSync", "spawn", "spawnSync"];

/// A package.json that has one of these builds or loads an add-on.
const ADDON_SIGNS: [&str; 7] =
    ["bindings", "gypfile", "nan", "napi", "node-addon-api", "node-gyp-build", "prebuild-install"];

pub(crate) fn wants(sources: &Sources, script: &Path) -> Vec<Want> {
    let (mut wants, mut seen, mut urls) = (Vec::new(), BTreeSet::new(), Vec::new());
    let mut unread = vec![(script.to_owned(), false)];
    let mut http = None;
    while let Some((file, optional)) = unread.pop() {
        let Some(text) = seen.insert((file.clone(), optional)).then(|| sources.read(&file)).flatten() else { continue };
        let folder = file.parent().unwrap_or(Path::new(""));
        let (mut uses_http, mut imported) = (text.contains("fetch("), BTreeSet::new());
        let has_children = text.contains("child_process");
        for literal in literals(&text) {
            let optional = optional || literal.is_guarded;
            let mut want = |what: Option<What>| wants.extend(what.map(|what| Want { what, optional }));
            if !literal.is_import() {
                want(has_children.then(|| program(&literal)).flatten());
                urls.extend(literal.text.starts_with("http").then(|| literal.text.to_owned()));
            } else if !imported.insert((literal.text, optional)) || sources.is_exhausted() {
                continue;
            } else if literal.text.starts_with('.') {
                match own_module(sources, folder, literal.text) {
                    Ok(module) => unread.extend(module.map(|module| (module, optional))),
                    Err(cause) => want(Some(What::Missing { name: literal.text.into(), cause })),
                }
            } else {
                uses_http |= tables::lists(HTTP_MODULES, literal.text.trim_start_matches("node:"));
                want(outside_module(sources, folder, literal.text));
            }
        }
        if uses_http {
            http = Some(optional && http.unwrap_or(true));
        }
        wants.extend(credentials(&text).map(|name| Want { what: What::Variable(name.into()), optional: true }));
    }
    if let Some(optional) = http {
        wants.extend(http_wants(urls.iter().map(String::as_str)).into_iter().map(|what| Want { what, optional }));
    }
    wants
}

/// The file to read next for a relative import, if there is one, or else why the import will fail.
fn own_module(sources: &Sources, folder: &Path, specifier: &str) -> Result<Option<PathBuf>, String> {
    let whole = path::tidy(&format!("/skill/{}/{specifier}", folder.display()));
    // What lies beyond the skill depends on the grants, and `node_modules` is not among its listed files.
    let Some(base) = whole.strip_prefix("/skill/").filter(|base| !base.contains("node_modules")) else {
        return Ok(None);
    };
    let typescript = [(".js", ".ts"), (".mjs", ".mts"), (".cjs", ".cts")].map(|(from, to)| base.replace(from, to));
    let mut candidates = ENDINGS.split(' ').map(|ending| format!("{base}{ending}")).chain(typescript);
    match candidates.find(|file| sources.has_file(Path::new(file))) {
        None => Err(format!("the skill has no module {specifier}")),
        Some(file) if file.ends_with(".node") => {
            Err(format!("{file} is a native add-on, which the sandbox never runs"))
        }
        Some(file) => Ok((!file.ends_with(".json")).then(|| file.into())),
    }
}

fn outside_module(sources: &Sources, folder: &Path, specifier: &str) -> Option<What> {
    let missing = |name: &str, cause: String| Some(What::Missing { name: name.into(), cause });
    let builtin = specifier.trim_start_matches("node:");
    if tables::lists(PRESENT, builtin) || specifier.starts_with(['#', '/']) {
        return None;
    } else if tables::lists(ABSENT, builtin) || specifier.contains(':') || specifier == "bun" {
        return missing(specifier, format!("the sandbox lacks the module {specifier}"));
    }
    let name: Vec<_> = specifier.split('/').take(if specifier.starts_with('@') { 2 } else { 1 }).collect();
    let name = &name.join("/");
    let Some(asked) = Package::parse(name) else {
        return missing(specifier, format!("{specifier} is neither a path nor the name of a package"));
    };
    if let Some(cause) = tables::impossible(name) {
        return missing(name, cause);
    }
    let mut places = folder.ancestors().map(|above| above.join("node_modules").join(name));
    if let Some(place) = places
        .find(|place| ["package.json", "index.js"].iter().any(|file| sources.head(&place.join(file), 0).is_some()))
    {
        let manifest = sources.read(&place.join("package.json")).unwrap_or_default();
        let is_addon = sources.head(&place.join("binding.gyp"), 0).is_some()
            || manifest.contains(".node\"")
            || ADDON_SIGNS.iter().any(|sign| manifest.contains(&format!("\"{sign}\":")));
        return is_addon.then(|| missing(name, tables::native_cause(name)))?;
    }
    let granted = Package::granted(&sources.packages, name);
    match Package::declared(sources, folder, name) {
        Some(Err(cause)) if granted.as_ref().and_then(Package::versions).is_none() => missing(name, cause),
        _ if granted.is_some() || asked.is_well_known() => None,
        _ => Some(What::Package(asked.grant())),
    }
}

/// The command that `literal` starts, if it starts one.
fn program(literal: &Literal<'_>) -> Option<What> {
    let name = literal.text.split(' ').next()?;
    let is_name = name.starts_with(char::is_alphabetic)
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c))
        && !tables::lists("cd command exit export for if set source type", name);
    // Regular expressions and databases have an `exec` too.
    let is_call = STARTS_PROGRAM.iter().any(|start| literal.is_passed_to(start)) && !literal.before.ends_with(".exec(");
    (is_name && is_call).then(|| What::Program(name.into()))
}

fn credentials(source: &str) -> impl Iterator<Item = &str> {
    let names = source.split("process.env.").skip(1);
    let names = names.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    names.filter(|name| ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| name.ends_with(ending)))
}
