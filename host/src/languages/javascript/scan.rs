//! What a script wants, itself and through the skill's other modules.

use std::path::{Path, PathBuf};

use super::manifests::Manifests;
use super::outline::Outline;
use super::tables::{self, ABSENT, PRESENT};
use crate::files::path;
use crate::languages::survey::syntax::{self, Grammar};
use crate::languages::survey::{self, Module, Modules, Sources, Wants, What};
use crate::packages::Spec;
use crate::packages::npm::Package;
use crate::policy::{Ecosystem, PackageGrant};

/// As in `lib/modules/resolve.ts`.
const ENDINGS: &str = " .js .json .ts .tsx .mjs .cjs .mts .cts .jsx .node /index.js /index.ts /index.mjs /package.json";

const HTTP_MODULES: &str = "axios got http https node-fetch undici";

#[derive(Default)]
pub(crate) struct Scanner {
    modules: Modules,
    manifests: Manifests,
}

impl survey::Scanner for Scanner {
    fn wants(&mut self, sources: &Sources, script: &Path, _command: &str) -> Wants {
        let manifests = &mut self.manifests;
        self.modules.wants(sources, script, |file| scan(sources, manifests, file).unwrap_or_else(Module::unread))
    }
}

fn scan(sources: &Sources, manifests: &mut Manifests, file: &Path) -> Option<Module> {
    let text = sources.read(file)?;
    let grammar = match file.extension().and_then(|extension| extension.to_str()) {
        Some("ts" | "mts" | "cts") => Grammar::TypeScript,
        Some("tsx") => Grammar::Tsx,
        _ => Grammar::JavaScript,
    };
    let (tree, fuel) = syntax::parse(grammar, &text);
    sources.budget.note_fuel(fuel.total());
    let outline = Outline::of(&tree?, &text);

    let folder = file.parent().unwrap_or(Path::new(""));
    let is_partial = outline.is_partial || sources.is_cut(file);
    let mut module = Module { addresses: outline.addresses, is_partial, ..Module::default() };
    let mut uses_http = outline.calls_fetch;
    for (specifier, optional) in outline.imports {
        if sources.budget.is_exhausted() {
            return None;
        } else if specifier.starts_with('.') {
            match own_module(sources, folder, specifier) {
                Ok(file) => module.imports.extend(file.map(|file| (file, optional))),
                Err(cause) => module.want(What::Missing { name: specifier.into(), cause }, optional),
            }
        } else {
            uses_http |= tables::lists(HTTP_MODULES, specifier.trim_start_matches("node:"));
            if let Some(what) = outside_module(sources, manifests, folder, specifier) {
                module.want(what, optional);
            }
        }
    }
    if uses_http {
        module.use_http(false);
    }
    if uses_http && text.contains("createServer(") {
        module.want(survey::socket_want(), false);
    }
    if text.contains("child_process") {
        for (name, optional) in outline.programs {
            module.want(What::Program(name.into()), optional);
        }
    }
    for name in outline.variables {
        if ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| name.ends_with(ending)) {
            module.want(What::Variable(name.into()), true);
        }
    }
    Some(module)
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

fn outside_module(sources: &Sources, manifests: &mut Manifests, folder: &Path, specifier: &str) -> Option<What> {
    let missing = |name: &str, cause: String| Some(What::Missing { name: name.into(), cause });
    let builtin = specifier.trim_start_matches("node:");
    if tables::lists(PRESENT, builtin) || specifier == "node:test" || specifier.starts_with(['#', '/']) {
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
    for above in folder.ancestors() {
        let place = above.join("node_modules").join(name);
        if ["package.json", "index.js"].iter().any(|file| sources.is_on_disk(&place.join(file))) {
            return if manifests.is_addon(sources, place) { missing(name, tables::native_cause(name)) } else { None };
        }
    }
    let granted: Vec<_> = sources.packages.within(Ecosystem::Npm).filter_map(Package::parse).collect();
    let is_pinned = granted.iter().any(|grant| grant.name() == name && grant.versions().is_some());
    match manifests.declared(sources, folder, name) {
        Some(Err(cause)) if !is_pinned => missing(name, cause),
        _ if asked.is_allowed_by(&granted) => None,
        _ => Some(What::Package(PackageGrant::new(Ecosystem::Npm, asked.name()))),
    }
}
