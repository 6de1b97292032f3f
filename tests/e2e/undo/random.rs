//! Seeded sequences of file operations.

use super::*;

pub struct Random(pub fastrand::Rng);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0.usize(..bound)
    }

    /// Few names, so that operations keep meeting each other.
    fn path(&mut self) -> String {
        let depth = [1, 1, 1, 2, 2, 3][self.below(6)];
        (0..depth).map(|_| ["a", "b", "d", "e", "l"][self.below(5)]).collect::<Vec<_>>().join("/")
    }

    pub fn steps(&mut self, count: usize) -> String {
        let step = |_| {
            let (path, other, number) = (self.path(), self.path(), self.below(50));
            match self.below(16) {
                0 => format!("write {path} text{number}"),
                1 => format!("append {path} more{number}"),
                2 => format!("write-at {path} {number} inside"),
                3 => format!("write-moved {path} {other} moved{number}"),
                4 => format!("truncate {path} {number}"),
                5 => format!("fill {path} {number}"),
                6 | 7 => format!("mkdir {path}"),
                8 => format!("rm {path}"),
                9 => format!("rm-r {path}"),
                10 | 11 => format!("mv {path} {other}"),
                12 => format!("link {path} {other}"),
                13 => format!("symlink {path} {other}"),
                14 => format!("chmod {} {path}", ["444", "600", "755", "777"][number % 4]),
                _ => format!("touch {path}"),
            }
        };
        (0..count).map(step).map(|step| format!("try {step}")).collect::<Vec<_>>().join(" ; ")
    }
}

#[tokio::test]
async fn any_sequence_is_undone_or_rolled_back() {
    let world = furnished();
    let (session, start) = (world.session(), tree(&world));
    let mut changed = 0;
    for seed in 0..150 {
        let mut random = Random(fastrand::Rng::with_seed(seed));
        let run = (seed % 2 == 0).then(|| session.begin_run("several calls"));
        for _ in 0..=random.below(3) {
            let (before, traps) = (tree(&world), random.below(4) == 0);
            let steps = random.steps(40) + if traps { " ; trap" } else { "" };
            let outcome = probe(&session, &steps).await;
            assert_eq!(outcome.effects.conflicts, [], "seed {seed}: {steps}");
            assert!(if traps { tree(&world) == before } else { outcome.success() }, "seed {seed}: {steps}");
        }
        drop(run);
        changed += usize::from(tree(&world) != start);
        while let Ok(undone) = session.undo(None, false).await {
            assert_eq!(undone.conflicts, [], "seed {seed}");
        }
        assert!(tree(&world) == start, "seed {seed}");
    }
    assert!(changed > 100, "only {changed} sequences changed anything");
}
