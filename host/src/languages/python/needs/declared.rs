//! The packages that a script or a skill declares.

use std::path::Path;
use std::rc::Rc;

use super::Requirement;
use crate::languages::survey::Sources;
use crate::packages::Spec;
use crate::policy::Ecosystem;

/// More than this in one declaration is not a list that a person could consent to.
const MAX_REQUIREMENTS: usize = 200;

const MAX_INCLUDE_DEPTH: usize = 4;

/// What one or more declarations ask for.
#[derive(Debug, Default)]
pub(crate) struct Declared {
    /// Those that apply to the sandbox's Python.
    pub requirements: Vec<Requirement>,
    /// A sentence for each entry or file that was left out.
    pub rejected: Vec<String>,
}

impl Declared {
    /// Reads text in the format of `requirements.txt`.
    pub fn in_requirements(text: &str) -> Self {
        let mut declared = Self::default();
        entries(text).iter().for_each(|entry| declared.add(entry));
        declared
    }

    /// Reads a script's PEP 723 header.
    pub fn in_header(source: &str) -> Self {
        let mut declared = Self::default();
        let lines = source.trim_start_matches('\u{feff}').lines().map(str::trim_end);
        let comments: Vec<_> =
            lines.skip_while(|line| *line != "# /// script").skip(1).map_while(|line| line.strip_prefix('#')).collect();
        if let Some(end) = comments.iter().rposition(|line| *line == " ///") {
            declared.add_toml("the script's header", &comments[..end].join("\n"), &["dependencies"]);
        }
        declared
    }

    /// Reads the skill's [project files](Self::in_project_files), and then its `skill.toml`.
    pub fn in_skill(skill: &Sources, script: Option<&Path>) -> Self {
        let mut declared = Self::in_project_files(skill, script);
        for entry in skill.requested_packages(Ecosystem::Pypi) {
            declared.add(entry.requirement());
        }
        declared
    }

    /// Reads each `requirements.txt` and `pyproject.toml` in the skill's folder, in `scripts`, and in the folders above
    /// `script`, which is relative to the skill.
    pub fn in_project_files(skill: &Sources, script: Option<&Path>) -> Self {
        let mut declared = Self::default();
        let mut folders: Vec<_> = script.into_iter().flat_map(|script| script.ancestors().skip(1)).collect();
        for usual in [Path::new("scripts"), Path::new("")] {
            if !folders.contains(&usual) {
                folders.push(usual);
            }
        }
        for folder in folders {
            if skill.budget.is_exhausted() {
                break;
            }
            declared.add_file(skill, &folder.join("requirements.txt"), MAX_INCLUDE_DEPTH);
            if let Some(text) = declared.read(skill, &folder.join("pyproject.toml")) {
                declared.add_toml("pyproject.toml", &text, &["project", "dependencies"]);
            }
        }
        declared
    }

    pub fn append(&mut self, later: Self) {
        self.requirements.extend(later.requirements);
        self.rejected.extend(later.rejected);
    }

    /// Like [`Declared::append`], without the versions that these leave no room for.
    pub fn append_unless_overruled(&mut self, mut later: Self) {
        for requirement in &mut later.requirements {
            if !requirement.agrees_with(&self.requirements) {
                *requirement = requirement.in_any_version();
            }
        }
        self.append(later);
    }

    /// Whether one of the requirements has the name and versions of `constraint`.
    pub fn lists(&self, constraint: &Requirement) -> bool {
        self.requirements.iter().any(|it| it.constraint().as_ref() == Some(constraint))
    }

    /// Follows `-r` within the skill. Returns whether the file was read.
    fn add_file(&mut self, skill: &Sources, file: &Path, depth_left: usize) -> bool {
        let Some(text) = self.read(skill, file) else { return false };
        for entry in entries(&text) {
            let Some(included) = entry.strip_prefix("--requirement").or_else(|| entry.strip_prefix("-r")) else {
                self.add(&entry);
                continue;
            };
            let included = included.trim_start_matches([' ', '=']);
            if depth_left == 0 || !self.add_file(skill, &file.with_file_name(included), depth_left - 1) {
                self.reject(format!("{entry:.100} names no file of the skill, or is nested too deeply"));
            }
        }
        true
    }

    fn read(&mut self, skill: &Sources, file: &Path) -> Option<Rc<str>> {
        let text = skill.read(file);
        if text.is_none() && skill.is_on_disk(file) {
            self.reject(format!("{} cannot be read", file.display()));
        }
        text
    }

    fn add_toml(&mut self, name: &str, text: &str, keys: &[&str]) {
        let document = match text.parse::<toml::Table>() {
            Ok(table) => toml::Value::Table(table),
            Err(error) => return self.reject(format!("{name} is not valid TOML: {}", error.message())),
        };
        let Some(list) = keys.iter().try_fold(&document, |value, key| value.get(key)) else { return };
        match list.clone().try_into::<Vec<String>>() {
            Ok(entries) => entries.iter().for_each(|entry| self.add(entry)),
            Err(_) => self.reject(format!("`{}` in {name} is not a list of strings", keys.join("."))),
        }
    }

    fn add(&mut self, text: &str) {
        match Requirement::parse(text) {
            Some(requirement) if !requirement.applies() || self.requirements.contains(&requirement) => {}
            Some(requirement) if self.requirements.len() < MAX_REQUIREMENTS => self.requirements.push(requirement),
            Some(_) => self.reject(format!("more than {MAX_REQUIREMENTS} packages are declared")),
            None => {
                let shown: String = text.chars().take(100).collect();
                self.reject(format!("{shown:?} is not a package name: URLs, paths and installer options are refused"));
            }
        }
    }

    fn reject(&mut self, reason: String) {
        if self.rejected.len() < 5 && !self.rejected.contains(&reason) {
            self.rejected.push(reason);
        }
    }
}

/// The logical lines of a `requirements.txt`.
fn entries(text: &str) -> Vec<String> {
    let (mut entries, mut entry) = (Vec::new(), String::new());
    for line in text.trim_start_matches('\u{feff}').replace("\r\n", "\n").split(['\n', '\r']).chain([""]) {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        entry.extend([line.trim_end_matches('\\'), " "]);
        if !line.ends_with('\\') {
            // A lock file's hashes are those of other platforms' wheels as well. The version that it pins is kept.
            let words = entry.split_whitespace().take_while(|word| !word.starts_with("--hash"));
            entries.extend(Some(Vec::from_iter(words).join(" ")).filter(|entry| !entry.is_empty()));
            entry.clear();
        }
    }
    entries
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    fn names(declared: &Declared) -> Vec<String> {
        declared.requirements.iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_requirements_file_keeps_names_and_rejects_options() {
        let text =
            "\u{feff}# tools\r\nA>=1  # why\r\n\r\nb==2 \\\r\n    --hash=sha256:00\r\n--index-url http://localhost\r\n";
        let declared = Declared::in_requirements(text);
        assert_eq!(names(&declared), ["a>=1", "b==2"]);
        assert!(declared.rejected[0].contains("--index-url"));
    }

    #[test]
    fn a_pin_counts_however_it_was_saved_and_in_an_included_file() {
        let skill = tempfile::tempdir().unwrap();
        fs::write(skill.path().join("requirements.txt"), "# see C:\\\ra\u{a0}== 1\r-r pins.txt\r-r gone.txt").unwrap();
        fs::write(skill.path().join("pins.txt"), "b==2\t--hash=sha256:00\n--requirement=pins.txt").unwrap();
        let declared = Declared::in_skill(&Sources::open(skill.path()), None);
        assert_eq!(names(&declared), ["a==1", "b==2"]);
        assert!(declared.rejected.iter().any(|reason| reason.contains("gone.txt")));
    }

    #[test]
    fn a_header_is_read_only_when_it_is_closed() {
        let open = "#!/usr/bin/env python3\r\n# /// script\r\n# dependencies = [\r\n#\r\n#   'a<2',\r\n# ]\r\n";
        assert!(Declared::in_header(open).requirements.is_empty());
        assert_eq!(names(&Declared::in_header(&format!("{open}# ///\r\n# more\r\nimport a"))), ["a<2"]);
        let broken = Declared::in_header("# /// script\n# dependencies = 'a'\n# ///\n");
        assert_eq!(broken.rejected, ["`dependencies` in the script's header is not a list of strings"]);
    }

    #[test]
    fn a_skill_declares_in_several_files_and_the_nearest_comes_first() {
        let skill = tempfile::tempdir().unwrap();
        fs::create_dir_all(skill.path().join("tools/x")).unwrap();
        fs::write(skill.path().join("tools/requirements.txt"), "near").unwrap();
        fs::write(skill.path().join("pyproject.toml"), "[project]\ndependencies = ['far']").unwrap();
        fs::write(skill.path().join("skill.toml"), "packages = ['asked']").unwrap();
        let declared = Declared::in_skill(&Sources::open(skill.path()), Some(Path::new("tools/x/run.py")));
        assert_eq!(names(&declared), ["near", "far", "asked"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_link_out_of_the_skill_is_not_read() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("skill")).unwrap();
        fs::write(root.path().join("secret"), "hunter2").unwrap();
        std::os::unix::fs::symlink("../secret", root.path().join("skill/requirements.txt")).unwrap();
        let declared = Declared::in_skill(&Sources::open(&root.path().join("skill")), None);
        assert!(declared.requirements.is_empty() && declared.rejected.is_empty());
    }
}
