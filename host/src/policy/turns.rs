//! Sharing the cores between clients. Work that sleeps or waits holds none.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rayon::ThreadPool;
use tokio::runtime::{Handle, RuntimeFlavor};
use tokio::sync::Semaphore;

/// A client is busy while its work of about the last second has taken longer than this.
const BUSY: Duration = Duration::from_millis(50);
const FADING: Duration = Duration::from_secs(1);
#[cfg(target_os = "linux")]
const BACKGROUND_NICENESS: i32 = 10;

/// What all busy clients compete for.
pub(super) struct Cores {
    count: usize,
    free: Semaphore,
    background: OnceLock<Option<ThreadPool>>,
}

impl Default for Cores {
    fn default() -> Self {
        let count = std::thread::available_parallelism().map_or(1, usize::from);
        Self { count, free: Semaphore::new(count), background: OnceLock::new() }
    }
}

impl Cores {
    /// Runs `step` on a thread that the kernel puts behind all others, while another thread serves the runtime.
    fn in_background<T: Send>(&self, step: impl FnOnce() -> T + Send) -> T {
        let pool = self.background.get_or_init(|| {
            let builder = rayon::ThreadPoolBuilder::new().num_threads(self.count);
            builder.thread_name(|_| "wasm-skill-busy".into()).start_handler(|_| lower_priority()).build().ok()
        });
        let runtime = Handle::current();
        let Some(pool) = pool.as_ref().filter(|_| runtime.runtime_flavor() == RuntimeFlavor::MultiThread) else {
            return step();
        };
        tokio::task::block_in_place(|| {
            pool.install(|| {
                let _in_runtime = runtime.enter();
                step()
            })
        })
    }
}

/// Only on Linux has a thread a priority of its own.
fn lower_priority() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(BACKGROUND_NICENESS);
}

/// Those of one client.
pub(crate) struct Turns {
    cores: Arc<Cores>,
    own: Semaphore,
    /// Its time of work, which fades, and when that was last worked out.
    recent: Mutex<(Duration, Instant)>,
}

impl Turns {
    pub(super) fn new(cores: Arc<Cores>) -> Self {
        Self {
            own: Semaphore::new(cores.count.div_ceil(2)),
            cores,
            recent: Mutex::new((Duration::ZERO, Instant::now())),
        }
    }

    /// Drives `work`. While the client is busy, each step needs a core, of which it gets half.
    pub async fn take<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = pin!(work);
        self.drive(|context, _| timed(|| work.as_mut().poll(context))).await
    }

    /// The same, with those steps in the background. It must not run in a `LocalSet`, and `work` must bring its own
    /// task-local values and its own span.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub async fn take_in_background<T: Send>(&self, work: impl Future<Output = T> + Send) -> T {
        let mut work = pin!(work);
        let step = |context: &mut Context, is_busy| {
            let waker = context.waker();
            let mut step = || timed(|| work.as_mut().poll(&mut Context::from_waker(waker)));
            if is_busy { self.cores.in_background(step) } else { step() }
        };
        self.drive(step).await
    }

    async fn drive<T>(&self, mut step: impl FnMut(&mut Context, bool) -> (Poll<T>, Duration)) -> T {
        loop {
            let turn = match self.add_work(Duration::ZERO) > BUSY {
                true => Some((self.own.acquire().await, self.cores.free.acquire().await)),
                false => None,
            };
            let (stepped, time) = poll_fn(|context| Poll::Ready(step(context, turn.is_some()))).await;
            drop(turn);
            self.add_work(time);
            match stepped {
                Poll::Ready(ended) => return ended,
                Poll::Pending => futures::pending!(),
            }
        }
    }

    fn add_work(&self, time: Duration) -> Duration {
        let ((recent, at), now) = (&mut *self.recent.lock(), Instant::now());
        *recent = recent.mul_f64((-(now - *at).div_duration_f64(FADING)).exp()) + time;
        *at = now;
        *recent
    }
}

fn timed<T>(step: impl FnOnce() -> T) -> (T, Duration) {
    let began = Instant::now();
    (step(), began.elapsed())
}
