//! What a script wants, itself and through the skill's other modules.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::lines::{self, Line};
use super::{Declared, Need, Requirement};
use crate::languages::survey::budget::LOOKUP;
use crate::languages::survey::{self, Module, Modules, Sources, Wants, What, address};
use crate::packages::Spec;
use crate::policy::{Ecosystem, PackageGrant};

const HTTP_MODULES: [&str; 5] = ["http.client", "httpx", "requests", "urllib.request", "urllib3"];

const OPENS_SOCKET: [&str; 12] = [
    "socket.socket(",
    "socket.create_connection(",
    "socket.create_server(",
    "asyncio.start_server(",
    "asyncio.open_connection(",
    "HTTPServer((",
    "TCPServer((",
    "smtplib.SMTP",
    "imaplib.IMAP4",
    "poplib.POP3",
    "ftplib.FTP(",
    "ftplib.FTP_TLS(",
];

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

#[derive(Default)]
pub(crate) struct Scanner {
    /// What an import means depends on the script's folder and its header. Scripts that agree in both share the work.
    settings: HashMap<(PathBuf, Vec<Requirement>), (Setting, Modules)>,
}

#[derive(Default)]
struct Setting {
    /// Where the script lies.
    folder: PathBuf,
    granted: Vec<Requirement>,
    /// The packages that are declared or granted.
    candidates: Vec<Requirement>,
    /// Those of them that may hold a module of any name.
    holders: Vec<Requirement>,
    /// Whether each module from outside the skill and the standard library is reported by its name.
    lists_modules: bool,
}

impl Scanner {
    /// The modules of packages that `script` imports, itself or through the skill's other files.
    pub fn imported_modules(sources: &Sources, script: &Path) -> Vec<String> {
        let folder = script.parent().unwrap_or(Path::new("")).into();
        let setting = Setting { folder, lists_modules: true, ..Setting::default() };
        let wants = Modules::default().wants(sources, script, |file| Scan::new(sources, &setting).file(file));
        let mut modules = Vec::new();
        for want in wants.list {
            if let What::UnknownModule(name) = want.what {
                modules.push(name);
            }
        }
        modules
    }
}

impl survey::Scanner for Scanner {
    fn wants(&mut self, sources: &Sources, script: &Path, _command: &str) -> Wants {
        let header = Declared::in_header(&sources.read(script).unwrap_or_default());
        let folder = script.parent().unwrap_or(Path::new(""));
        let (setting, modules) =
            self.settings.entry((folder.into(), header.requirements.clone())).or_insert_with(|| {
                let granted: Vec<_> = sources.packages.within(Ecosystem::Pypi).filter_map(Requirement::parse).collect();
                let declared = Declared::in_skill(sources, Some(script)).requirements;
                let candidates = [header.requirements.as_slice(), &granted, &declared].concat();
                let holders = candidates.iter().filter(|it| it.could_hold_anything()).cloned().collect();
                (
                    Setting { folder: folder.into(), granted, candidates, holders, lists_modules: false },
                    Modules::default(),
                )
            });
        let mut wants = modules.wants(sources, script, |file| Scan::new(sources, setting).file(file));

        let mut scan = Scan::new(sources, setting);
        for cause in header.rejected {
            scan.module.want(What::Missing { name: "dependencies".into(), cause }, false);
        }
        for requirement in header.requirements {
            match requirement.native_cause() {
                Some(cause) => {
                    let name = requirement.name().into();
                    scan.module.want(What::Missing { name, cause }, false);
                }
                None => scan.package(&requirement, false),
            }
        }
        wants.list.extend(scan.module.wants);
        wants
    }
}

/// Of one file.
struct Scan<'a> {
    sources: &'a Sources,
    setting: &'a Setting,
    module: Module,
}

impl<'a> Scan<'a> {
    fn new(sources: &'a Sources, setting: &'a Setting) -> Self {
        Self { sources, setting, module: Module::default() }
    }

    fn file(mut self, file: &Path) -> Module {
        let Some(text) = self.sources.read(file) else { return Module::unread() };
        self.module.is_partial = self.sources.is_cut(file);
        let lines = lines::of(&text);
        let mut imports = BTreeSet::new();
        for line in &lines {
            imports.extend(line.imports().into_iter().map(|import| (import, line.optional)));
            self.module.addresses.extend(line.strings.iter().filter_map(|text| address(text)));
        }
        for ((module, members), optional) in imports {
            // Its name is compared with each candidate's.
            if !self.sources.budget.spend((LOOKUP + module.len()) * (1 + self.setting.candidates.len())) {
                break;
            }
            self.import(file, module, &members, optional);
        }
        for line in lines.iter().filter(|line| OPENS_SOCKET.iter().any(|call| line.code.contains(call))) {
            self.module.want(survey::socket_want(), line.optional);
        }
        self.programs_and_variables(&lines);
        self.module
    }

    fn package(&mut self, requirement: &Requirement, optional: bool) {
        if requirement.misfit().is_some()
            && requirement.agrees_with(&self.setting.granted)
            && let Some(fixed) = requirement.rules_out_fixed()
        {
            self.module.want(What::Package(PackageGrant::new(Ecosystem::Pypi, fixed.to_string())), optional);
        } else if !requirement.is_allowed_by(&self.setting.granted) {
            self.module.want(What::Package(PackageGrant::new(Ecosystem::Pypi, requirement.name())), optional);
        }
    }

    fn import(&mut self, file: &Path, module: &str, members: &[&str], optional: bool) {
        let name = module.trim_start_matches('.');
        let top = name.split('.').next().unwrap_or_default();
        // A template is not yet Python.
        if !top.chars().all(|c| c.is_alphanumeric() || c == '_') {
            return;
        }
        let need = Need::of(top, &self.setting.candidates);
        let own_root = match module.len() - name.len() {
            0 => self.root_of(top, &need),
            dots => Some(file.ancestors().nth(dots).unwrap_or(Path::new("")).to_owned()),
        };
        if let Some(root) = own_root {
            return self.own_module(root, name, members, optional);
        }
        let is_http = |known: &&str| {
            let member = known.strip_prefix(name).and_then(|rest| rest.strip_prefix('.'));
            *known == name || *known == top || member.is_some_and(|member| members.contains(&member))
        };
        if HTTP_MODULES.iter().any(is_http) {
            self.module.use_http(optional);
        }
        match need {
            Need::Standard => {}
            _ if self.setting.lists_modules => self.module.want(What::UnknownModule(top.into()), optional),
            Need::Package(requirement) => self.package(&requirement, optional),
            Need::Impossible(cause) => self.module.want(What::Missing { name: top.into(), cause }, optional),
            Need::Unknown if self.setting.holders.is_empty() => {
                self.module.want(What::UnknownModule(top.into()), optional);
            }
            Need::Unknown => self.setting.holders.iter().for_each(|holder| self.package(holder, optional)),
        }
    }

    /// Notes the files that importing `members` from the dotted `name` runs. `path` is the folder that holds it.
    fn own_module(&mut self, mut path: PathBuf, name: &str, members: &[&str], optional: bool) {
        for part in name.split('.').filter(|part| !part.is_empty()).take(32) {
            path.push(part);
            self.module.imports.extend(files_of(self.sources, &path).map(|file| (file, optional)));
        }
        for member in members.iter().take_while(|_| !self.sources.budget.is_exhausted()) {
            self.module.imports.extend(files_of(self.sources, &path.join(member)).map(|file| (file, optional)));
        }
    }

    /// The folder of the skill that holds the top-level module `name`.
    fn root_of(&self, name: &str, need: &Need) -> Option<PathBuf> {
        let holds = |root: &PathBuf| {
            let module = root.join(name);
            files_of(self.sources, &module).next().is_some()
                || (*need == Need::Unknown && self.sources.has_folder(&module))
        };
        let beside = Some(self.setting.folder.clone()).filter(holds);
        if beside.is_some() || *need != Need::Unknown {
            return beside;
        }
        // Scripts add other folders of their skill to `sys.path`.
        let above = self.setting.folder.ancestors().take_while(|_| !self.sources.budget.is_exhausted());
        let below = ["", "lib", "src", "scripts", "core", "utils", "common", "shared"];
        above.flat_map(|above| below.map(|folder| above.join(folder))).find(holds)
    }

    fn programs_and_variables(&mut self, lines: &[Line]) {
        let strings = || lines.iter().flat_map(Line::strings_in_context);
        let looked_for: BTreeSet<_> = strings().filter(|(before, _)| before.ends_with("which(")).map(|s| s.1).collect();
        let has_children = lines.iter().any(|line| line.code.contains("subprocess"));
        // A script that expects a program to be missing, and goes on, can do without it.
        let expects_absence =
            lines.iter().any(|line| line.code.starts_with("except") && line.code.contains("FileNotFound"));
        let with_guards = lines.iter().flat_map(|line| line.strings_in_context().map(|it| (it, line.is_guarded)));
        for ((before, text), is_guarded) in with_guards {
            let call = before.strip_suffix('[').unwrap_or(before);
            let is_command_list =
                has_children && ["cmd = [", "command = ["].iter().any(|start| before.ends_with(start));
            if is_command_list || STARTS_PROGRAM.iter().any(|start| call.ends_with(start)) {
                let name = text.split(' ').next().unwrap_or_default();
                let is_name = name.starts_with(char::is_alphabetic)
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_+".contains(c))
                    && !matches!(name, "cd" | "source" | "export" | "command" | "for" | "if" | "set");
                if let Some(lacking) = survey::lacking_subcommand(&Vec::from_iter(text.split(' '))) {
                    self.module.want(lacking, is_guarded);
                }
                if is_name {
                    self.module
                        .want(What::Program(name.into()), looked_for.contains(name) || (is_guarded && expects_absence));
                }
            } else if ["environ[", "environ.get(", "getenv("].iter().any(|start| before.ends_with(start))
                && ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|ending| text.ends_with(ending))
                && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
            {
                self.module.want(What::Variable(text.into()), true);
            }
        }
    }
}

/// The files of the skill that the path of a module stands for.
fn files_of<'a>(sources: &'a Sources, module: &Path) -> impl Iterator<Item = PathBuf> + use<'a> {
    [module.with_extension("py"), module.join("__init__.py")].into_iter().filter(|file| sources.has_file(file))
}
