//! What a script wants through all that it imports. Each file is scanned once, however many scripts import it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use url::Url;

use super::{Sources, Want, Wants, What, http_wants};

/// What it costs to tell one more script of a want, beyond the length of its text.
const FINDING: usize = 256;
const IMPORT: usize = 4;

/// What one file wants by itself.
#[derive(Default)]
pub(crate) struct Module {
    pub wants: BTreeSet<Want>,
    /// The skill's files that it imports, each with whether that is optional.
    pub imports: BTreeSet<(PathBuf, bool)>,
    /// Whether HTTP is optional, if it is used.
    pub http: Option<bool>,
    pub addresses: BTreeSet<Url>,
    /// Whether some of it could not be read.
    pub is_partial: bool,
}

impl Module {
    pub fn unread() -> Self {
        Self { is_partial: true, ..Self::default() }
    }

    pub fn want(&mut self, what: What, optional: bool) {
        self.wants.insert(Want { what, optional });
    }

    pub fn use_http(&mut self, optional: bool) {
        self.http = Some(optional && self.http.unwrap_or(true));
    }
}

/// Files go by number, so that following an import costs the same whatever its path.
#[derive(Default)]
pub(crate) struct Modules {
    numbers: HashMap<PathBuf, usize>,
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    scanned: Option<(Module, Vec<(usize, bool)>)>,
}

impl Modules {
    pub fn wants(&mut self, sources: &Sources, script: &Path, mut scan: impl FnMut(&Path) -> Module) -> Wants {
        let mut whole = Module::default();
        let mut pending = vec![(self.number(script.to_owned()), false)];
        let mut seen: HashSet<_> = pending.iter().copied().collect();
        while let Some((number, optional)) = pending.pop() {
            let (module, imports) = self.scanned(number, &mut scan);
            let texts = module.wants.iter().map(|want| want.what.size());
            let texts = texts.chain(module.addresses.iter().map(|address| address.as_str().len()));
            if !sources.budget.spend(IMPORT * imports.len() + texts.map(|size| FINDING + size).sum::<usize>()) {
                break;
            }
            for want in &module.wants {
                whole.want(want.what.clone(), optional || want.optional);
            }
            if let Some(is_optional) = module.http {
                whole.use_http(optional || is_optional);
            }
            whole.addresses.extend(module.addresses.iter().cloned());
            whole.is_partial |= module.is_partial;
            for &(import, is_optional) in imports {
                let next = (import, optional || is_optional);
                if seen.insert(next) {
                    pending.push(next);
                }
            }
        }
        let mut list = Vec::from_iter(whole.wants);
        if let Some(optional) = whole.http {
            list.extend(http_wants(whole.addresses).into_iter().map(|what| Want { what, optional }));
        }
        Wants { list, is_partial: whole.is_partial }
    }

    fn scanned(&mut self, number: usize, scan: impl FnOnce(&Path) -> Module) -> &(Module, Vec<(usize, bool)>) {
        let scanned = self.files[number].scanned.take().unwrap_or_else(|| {
            let mut module = scan(&self.files[number].path);
            let imports = std::mem::take(&mut module.imports).into_iter();
            (module, imports.map(|(path, optional)| (self.number(path), optional)).collect())
        });
        self.files[number].scanned.insert(scanned)
    }

    fn number(&mut self, path: PathBuf) -> usize {
        *self.numbers.entry(path).or_insert_with_key(|path| {
            self.files.push(File { path: path.clone(), scanned: None });
            self.files.len() - 1
        })
    }
}
