//! What keeps the compilations that calls start, and cannot stop, from piling up.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

pub(super) struct Compilations {
    under_way: Mutex<Vec<Compilation>>,
    most_given_up: usize,
}

struct Compilation {
    workspace: String,
    /// Gone once the call no longer waits.
    caller: Weak<()>,
    /// Gone once the compiler has finished.
    compiler: Weak<()>,
}

impl Compilations {
    pub fn new(most_given_up: usize) -> Self {
        Self { under_way: Mutex::default(), most_given_up }
    }

    /// A token to hold while compiling. `None` while one that was given up in this workspace, or too many, still run.
    pub fn begin(&self, workspace: &str, caller: Weak<()>) -> Option<Arc<()>> {
        let mut under_way = self.under_way.lock();
        under_way.retain(|compilation| compilation.compiler.strong_count() > 0);
        let given_up: Vec<_> = under_way.iter().filter(|compilation| compilation.caller.strong_count() == 0).collect();
        if given_up.len() >= self.most_given_up || given_up.iter().any(|earlier| earlier.workspace == workspace) {
            return None;
        }
        let token = Arc::new(());
        under_way.push(Compilation { workspace: workspace.into(), caller, compiler: Arc::downgrade(&token) });
        Some(token)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_given_up_holds_back_its_own_workspace_until_it_ends() {
        let (compilations, waiting) = (Compilations::new(2), Arc::new(()));
        let begin = |workspace| compilations.begin(workspace, Arc::downgrade(&waiting));
        let wanted = [begin("a"), begin("a"), begin("a")];
        assert!(wanted.iter().all(Option::is_some));

        let given_up = compilations.begin("a", Weak::new()).unwrap();
        assert!(begin("a").is_none() && begin("b").is_some());
        let _second = compilations.begin("b", Weak::new()).unwrap();
        assert!(begin("c").is_none());
        drop(given_up);
        assert!(begin("a").is_some() && begin("c").is_some());
    }
}
