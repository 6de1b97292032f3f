//! The thread that makes running guests look at the clock and give way to others.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(5);

pub(crate) struct Ticker {
    /// Each running guest holds a clone.
    running: Option<Arc<()>>,
    thread: Thread,
}

impl Ticker {
    pub(super) fn start(engine: &wasmtime::Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let (engine, guests) = (engine.clone(), Arc::downgrade(&running));
        let tick = move || {
            loop {
                match guests.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {}
                }
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        };
        let thread = thread::Builder::new().name("wasm-skill-ticker".into()).spawn(tick)?.thread().clone();
        Ok(Self { running: Some(running), thread })
    }

    /// Keeps the thread ticking until the result is dropped. An idle host does not wake up.
    pub fn keep_ticking(&self) -> impl Send + Sync + use<> {
        let running = self.running.clone();
        self.thread.unpark();
        running
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        self.running = None;
        self.thread.unpark();
    }
}
