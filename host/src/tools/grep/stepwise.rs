//! Searching a long line a byte at a time, so that the search can stop anywhere.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{NFA, State};
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::primitives::StateID;
use regex_automata::{Input, Span};

use crate::Error;

/// How many states may be visited between two looks at the clock.
const WORK_BETWEEN_CHECKS: usize = 1 << 18;

/// Calls `check` often enough, and no more.
pub(super) struct Pace<'a> {
    check: &'a dyn Fn() -> Result<(), Error>,
    work: usize,
}

impl<'a> Pace<'a> {
    pub fn new(check: &'a dyn Fn() -> Result<(), Error>) -> Self {
        Self { check, work: 0 }
    }

    pub fn advance(&mut self, work: usize) -> Result<(), Error> {
        self.work += work;
        if self.work >= WORK_BETWEEN_CHECKS {
            self.work = 0;
            (self.check)()?;
        }
        Ok(())
    }
}

pub(super) struct Stepwise {
    nfa: NFA,
    /// Finds where a match could start.
    prefilter: Option<Prefilter>,
    /// Rules out most lines quickly. `None` if the pattern is too large for its cache.
    dfa: Option<(Cache, DFA)>,
}

impl Stepwise {
    pub fn new(nfa: NFA, prefilter: Option<Prefilter>, cache_bytes: usize) -> Self {
        let config = DFA::config().unicode_word_boundary(true).cache_capacity(cache_bytes);
        let dfa = DFA::builder().configure(config).build_from_nfa(nfa.clone()).ok();
        Self { nfa, prefilter, dfa: dfa.map(|dfa| (dfa.create_cache(), dfa)) }
    }

    pub fn states(&self) -> usize {
        self.nfa.states().len()
    }

    /// Where the first match starts.
    pub fn find(&mut self, line: &str, pace: &mut Pace) -> Result<Option<usize>, Error> {
        match self.next_start(line, 0) {
            Some(from) if self.may_match(line, from, pace)? => self.simulate(line, from, pace),
            _ => Ok(None),
        }
    }

    fn next_start(&self, line: &str, from: usize) -> Option<usize> {
        match &self.prefilter {
            Some(prefilter) => Some(prefilter.find(line.as_bytes(), Span::from(from..line.len()))?.start),
            None => Some(from),
        }
    }

    /// Also true when the DFA cannot tell, as for a word boundary beside a letter that is not ASCII.
    fn may_match(&mut self, line: &str, from: usize, pace: &mut Pace) -> Result<bool, Error> {
        let states = self.states();
        let Some((cache, dfa)) = &mut self.dfa else { return Ok(true) };
        let Ok(mut state) = dfa.start_state_forward(cache, &Input::new(line).range(from..)) else { return Ok(true) };
        for bytes in line.as_bytes()[from..].chunks(WORK_BETWEEN_CHECKS / states + 1) {
            pace.advance(bytes.len() * states)?;
            for &byte in bytes {
                let Ok(next) = dfa.next_state(cache, state, byte) else { return Ok(true) };
                state = next;
                if state.is_tagged() && (state.is_match() || state.is_quit() || state.is_dead()) {
                    return Ok(!state.is_dead());
                }
            }
        }
        Ok(dfa.next_eoi_state(cache, state).map_or(true, |last| last.is_match()))
    }

    /// Follows every attempt at once. An attempt is a state and where it started, and the earliest come first.
    fn simulate(&self, line: &str, mut at: usize, pace: &mut Pace) -> Result<Option<usize>, Error> {
        let bytes = line.as_bytes();
        let (mut attempts, mut next, mut ahead) = (Vec::<(StateID, usize)>::new(), Vec::new(), Vec::new());
        let mut visited_at = vec![usize::MAX; self.states()];
        let mut found = None;
        pace.advance(self.states())?;
        while at <= bytes.len() {
            if attempts.is_empty() {
                match self.next_start(line, at) {
                    Some(start) if found.is_none() => at = start,
                    _ => break,
                }
            }
            if found.is_none() && line.is_char_boundary(at) {
                attempts.push((self.nfa.start_anchored(), at));
            }
            let mut work = 1;
            for (state, start) in attempts.drain(..) {
                ahead.push(state);
                while let Some(state) = ahead.pop() {
                    work += 1;
                    let is_too_late = found.is_some_and(|found| found <= start);
                    if is_too_late || std::mem::replace(&mut visited_at[state.as_usize()], at) == at {
                        continue;
                    }
                    let mut step = |to: Option<StateID>| next.extend(to.map(|to| (to, start)));
                    match self.nfa.state(state) {
                        State::ByteRange { trans } => step(trans.matches(bytes, at).then_some(trans.next)),
                        State::Sparse(transitions) => step(transitions.matches(bytes, at)),
                        State::Dense(transitions) => step(transitions.matches(bytes, at)),
                        State::Look { look, next } if self.nfa.look_matcher().matches(*look, bytes, at) => {
                            ahead.push(*next);
                        }
                        State::Union { alternates } => ahead.extend(alternates),
                        State::BinaryUnion { alt1, alt2 } => ahead.extend([alt1, alt2]),
                        State::Capture { next, .. } => ahead.push(*next),
                        State::Match { .. } => found = Some(start),
                        State::Look { .. } | State::Fail => {}
                    }
                }
            }
            pace.advance(work)?;
            std::mem::swap(&mut attempts, &mut next);
            at += 1;
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use regex_automata::MatchKind;
    use regex_automata::util::syntax;

    use super::*;

    fn stepwise(pattern: &str, cache_bytes: usize) -> Stepwise {
        let prefilter = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &syntax::parse(pattern).unwrap());
        Stepwise::new(NFA::new(pattern).unwrap(), prefilter, cache_bytes)
    }

    #[test]
    fn it_finds_what_the_library_finds() {
        let parts =
            ["a", "b", "é", " ", ".", "a*", "b+", ".*?", "(ab|b)", "|", "^", "$", r"\b", r"\B", "[^a]", "(?i:É)"];
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..600 {
            let pattern: String = (0..random.usize(..5)).map(|_| random.choice(parts).unwrap()).collect();
            let (theirs, mut ours) = (regex::Regex::new(&pattern).unwrap(), stepwise(&pattern, (round % 2) << 20));
            for _ in 0..20 {
                let line: String =
                    (0..random.usize(..9)).map(|_| random.choice(['a', 'b', 'é', ' ']).unwrap()).collect();
                let found = ours.find(&line, &mut Pace::new(&|| Ok(()))).unwrap();
                assert_eq!(found, theirs.find(&line).map(|it| it.start()), "{pattern:?} in {line:?}");
            }
        }
    }

    #[test]
    fn every_kind_of_search_stops_inside_a_line() {
        let stop = || Err(Error::Host("stop".into()));
        for (pattern, letter, cache_bytes) in [(".+[^a]", "a", 1 << 20), (".+[^a]", "a", 0), (r".\b.", "é", 1 << 20)] {
            assert!(stepwise(pattern, cache_bytes).find(&letter.repeat(1 << 20), &mut Pace::new(&stop)).is_err());
        }
    }
}
