//! A regular expression that is bounded to compile, and whose search can be stopped.

use regex_automata::meta::{self, Regex};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Input, MatchKind};

use super::stepwise::{Pace, Stepwise};
use crate::Error;
use crate::policy::Share;
use crate::tools::files::Job;

const MAX_PATTERN_BYTES: usize = 16 << 10;
const MAX_COMPILED_BYTES: u64 = 10 << 20;
/// To ignore case in one class, the parser may go through all of Unicode.
const MAX_CASELESS_CLASSES: usize = 100;
/// What the parser makes of `\w` or `\pL`.
const CLASS_BYTES: usize = 8 << 10;
/// The longest search that is left to the library, which cannot be stopped: bytes times states.
const MAX_WORK_AT_ONCE: usize = 4 << 20;

pub(super) struct Pattern<'a> {
    regex: Regex,
    cache: meta::Cache,
    stepwise: Stepwise,
    pace: Pace<'a>,
    _held: Share,
}

impl<'a> Pattern<'a> {
    /// `check` fails once the search must stop.
    pub fn new(
        job: &Job,
        pattern: &str,
        ignore_case: bool,
        check: &'a dyn Fn() -> Result<(), Error>,
    ) -> Result<Self, Error> {
        refuse_if_slow_to_parse(pattern, ignore_case)?;
        let _parsed = job.hold(pattern.matches(['\\', '[']).count() * CLASS_BYTES)?;
        let tree = syntax::parse_with(pattern, &syntax::Config::new().case_insensitive(ignore_case));
        let tree = tree.map_err(|error| Error::Invalid(error.to_string()))?;
        check()?;

        let memory = job.files.ledger.budget.limits.memory;
        let limit = Some(MAX_COMPILED_BYTES.min(memory / 4) as usize);
        // For each lazy DFA: the library's two, and ours.
        let cache_bytes = (memory / 32).min(2 << 20) as usize;
        let too_large = || {
            let remedy = if memory / 4 < MAX_COMPILED_BYTES { ", or raise --max-memory" } else { "" };
            Error::Invalid(format!("the pattern exceeds the size limit when compiled; use lower counts{remedy}"))
        };
        let config = thompson::Config::new().nfa_size_limit(limit).which_captures(WhichCaptures::None);
        let nfa = thompson::Compiler::new().configure(config).build_from_hir(&tree).map_err(|_| too_large())?;
        check()?;
        // The library has an automaton for each direction, and every search keeps lists of states.
        let held = job.hold(4 * nfa.memory_usage() + 3 * cache_bytes)?;
        let config = meta::Config::new().nfa_size_limit(limit).hybrid_cache_capacity(cache_bytes);
        let config = config.which_captures(WhichCaptures::Implicit);
        let regex = meta::Builder::new().configure(config).build_from_hir(&tree).map_err(|_| too_large())?;
        let stepwise = Stepwise::new(nfa, Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &tree), cache_bytes);
        Ok(Self { cache: regex.create_cache(), regex, stepwise, pace: Pace::new(check), _held: held })
    }

    /// Where the first match in `line` starts.
    pub fn find(&mut self, line: &str) -> Result<Option<usize>, Error> {
        let work = (line.len() + 1).saturating_mul(self.stepwise.states());
        if work > MAX_WORK_AT_ONCE {
            return self.stepwise.find(line, &mut self.pace);
        }
        self.pace.advance(work)?;
        Ok(self.regex.search_with(&mut self.cache, &Input::new(line)).map(|found| found.start()))
    }
}

fn refuse_if_slow_to_parse(pattern: &str, ignore_case: bool) -> Result<(), Error> {
    let refuse = |excess: String| Err(Error::Invalid(format!("the pattern {excess}; search for a part at a time")));
    if pattern.len() > MAX_PATTERN_BYTES {
        return refuse(format!("is longer than {MAX_PATTERN_BYTES} bytes"));
    }
    let sets_flags = pattern.split("(?").skip(1).any(|group| !group.starts_with([':', 'P', '<']));
    let classes: usize = ["[", r"\p", r"\P", "&&", "--", "~~"].iter().map(|mark| pattern.matches(mark).count()).sum();
    if (ignore_case || sets_flags) && classes > MAX_CASELESS_CLASSES {
        return refuse(format!("has more than {MAX_CASELESS_CLASSES} classes, and flags or `ignore_case`"));
    }
    Ok(())
}
