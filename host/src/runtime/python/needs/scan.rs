//! What a script wants, itself and through the skill's other modules.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::lines::{self, Line};
use super::{Declared, Need, Requirement};
use crate::runtime::survey::{Sources, Want, What, http_wants};

const HTTP_MODULES: [&str; 5] = ["http.client", "httpx", "requests", "urllib.request", "urllib3"];

/// What stands before a string that starts a command line.
const STARTS_PROGRAM: [&str; 10] = [
    "subprocess.run(",
    "subprocess.call(",
    "Popen(",
    "check_call(",
    "check_output(",
    "os.system(",
    "os.popen(",
    "os.execvp(",
    "create_subprocess_exec(",
    "create_subprocess_shell(",
];

pub(crate) fn wants(sources: &Sources, script: &Path) -> Vec<Want> {
    let header = Declared::in_header(&sources.read(script).unwrap_or_default());
    let granted: Vec<_> = sources.packages.iter().filter_map(|text| Requirement::parse(text)).collect();
    let declared = Declared::in_skill(sources, Some(script)).requirements;
    let candidates = [header.requirements.as_slice(), &granted, &declared].concat();
    let mut scan = Scan { sources, script, granted, candidates, wants: Vec::new(), unread: Vec::new(), http: None };

    for cause in header.rejected {
        scan.add(What::Missing { name: "dependencies".into(), cause }, false);
    }
    for requirement in header.requirements {
        match requirement.native_cause() {
            Some(cause) => {
                scan.add(What::Missing { name: requirement.name().into(), cause }, requirement.is_conditional())
            }
            None => scan.package(&requirement, false),
        }
    }
    let (mut seen, mut urls) = (BTreeSet::new(), Vec::new());
    scan.unread.push((script.to_owned(), false));
    while let Some((file, optional)) = scan.unread.pop() {
        let Some(text) = seen.insert((file.clone(), optional)).then(|| sources.read(&file)).flatten() else { continue };
        let lines = lines::of(&text);
        lines.iter().for_each(|line| scan.imports(&file, line, optional || line.optional));
        scan.programs_and_variables(&lines, optional);
        urls.extend(
            lines.iter().flat_map(|line| &line.strings).filter(|s| s.starts_with("http")).map(|s| s.to_string()),
        );
    }
    if let Some(optional) = scan.http {
        http_wants(urls.iter().map(String::as_str)).into_iter().for_each(|what| scan.add(what, optional));
    }
    scan.wants
}

struct Scan<'a> {
    sources: &'a Sources,
    script: &'a Path,
    granted: Vec<Requirement>,
    /// The packages that are declared or granted.
    candidates: Vec<Requirement>,
    wants: Vec<Want>,
    /// Files that are imported, each with whether that is optional.
    unread: Vec<(PathBuf, bool)>,
    /// Whether HTTP is optional, if it is used.
    http: Option<bool>,
}

impl Scan<'_> {
    fn add(&mut self, what: What, optional: bool) {
        self.wants.push(Want { what, optional });
    }

    fn package(&mut self, requirement: &Requirement, optional: bool) {
        if !requirement.is_allowed_by(&self.granted) {
            self.add(What::Package(requirement.name().into()), optional);
        }
    }

    fn imports(&mut self, file: &Path, line: &Line, optional: bool) {
        for (module, members) in line.imports() {
            let name = module.trim_start_matches('.');
            let top = name.split('.').next().unwrap_or_default();
            // A template is not yet Python.
            if !top.chars().all(|c| c.is_alphanumeric() || c == '_') {
                continue;
            }
            let need = Need::of(top, &self.candidates);
            let own_root = match module.len() - name.len() {
                0 => self.root_of(top, &need),
                dots => Some(file.ancestors().nth(dots).unwrap_or(Path::new("")).to_owned()),
            };
            if let Some(root) = own_root {
                let files = files_of(&root, name, &members).filter(|file| self.sources.has_file(file));
                self.unread.extend(files.map(|file| (file, optional)));
                continue;
            }
            let is_http = |name: &str| HTTP_MODULES.contains(&name);
            if is_http(name) || is_http(top) || members.iter().any(|member| is_http(&format!("{name}.{member}"))) {
                self.http = Some(optional && self.http.unwrap_or(true));
            }
            self.outside_module(top, need, optional);
        }
    }

    fn outside_module(&mut self, module: &str, need: Need, optional: bool) {
        match need {
            Need::Standard => {}
            Need::Package(requirement) => self.package(&requirement, optional),
            Need::Impossible(cause) => self.add(What::Missing { name: module.into(), cause }, optional),
            Need::Unknown => {
                let holders: Vec<_> = self.candidates.iter().filter(|it| it.could_hold_anything()).cloned().collect();
                if holders.is_empty() {
                    self.add(What::UnknownModule(module.into()), optional);
                }
                holders.iter().for_each(|holder| self.package(holder, optional));
            }
        }
    }

    /// The folder of the skill that holds the top-level module `name`.
    fn root_of(&self, name: &str, need: &Need) -> Option<PathBuf> {
        let holds = |root: &PathBuf| {
            let module = root.join(name);
            self.sources.has_file(&module.with_extension("py"))
                || self.sources.has_file(&module.join("__init__.py"))
                || (*need == Need::Unknown && self.sources.has_folder(&module))
        };
        let beside = self.script.parent().map(Path::to_owned).filter(holds);
        if beside.is_some() || *need != Need::Unknown {
            return beside;
        }
        // Scripts add other folders of their skill to `sys.path`.
        let above = self.script.ancestors().skip(1);
        let below = ["", "lib", "src", "scripts", "core", "utils", "common", "shared"];
        above.flat_map(|above| below.map(|folder| above.join(folder))).find(holds)
    }

    fn programs_and_variables(&mut self, lines: &[Line], optional: bool) {
        let strings = || lines.iter().flat_map(Line::strings_in_context);
        let looked_for: BTreeSet<_> = strings().filter(|(before, _)| before.ends_with("which(")).map(|s| s.1).collect();
        let has_children = lines.iter().any(|line| line.code.contains("subprocess"));
        for (before, text) in strings() {
            let call = before.strip_suffix('[').unwrap_or(before);
            let is_command_list =
                has_children && ["cmd = [", "command = ["].iter().any(|start| before.ends_with(start));
            if is_command_list || STARTS_PROGRAM.iter().any(|start| call.ends_with(start)) {
                let name = text.split(' ').next().unwrap_or_default();
                let is_name = name.starts_with(char::is_alphabetic)
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c))
                    && !matches!(name, "cd" | "source" | "export" | "command" | "for" | "if" | "set");
                if is_name {
                    self.add(What::Program(name.into()), optional || looked_for.contains(name));
                }
            } else if ["environ[", "environ.get(", "getenv("].iter().any(|start| before.ends_with(start))
                && ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| text.ends_with(ending))
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            {
                self.add(What::Variable(text.into()), true);
            }
        }
    }
}

/// The files that importing `members` from the dotted `name` may run. Most of them do not exist.
fn files_of(root: &Path, name: &str, members: &[&str]) -> impl Iterator<Item = PathBuf> + use<> {
    let mut module = root.to_owned();
    let mut modules = Vec::new();
    for part in name.split('.').filter(|part| !part.is_empty()).take(32) {
        module.push(part);
        modules.push(module.clone());
    }
    modules.extend(members.iter().map(|member| module.join(member)));
    modules.into_iter().flat_map(|module| [module.with_extension("py"), module.join("__init__.py")])
}
