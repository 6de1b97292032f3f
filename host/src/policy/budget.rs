//! Counting what a call uses against its limits.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Account, Limits, Stop};

/// What one call and all its children have left.
pub(crate) struct Budget {
    pub limits: Limits,
    pub clock: Clock,
    pub memory: Arc<Meter>,
    pub output: Arc<Meter>,
    pub written: Meter,
    pub open_files: Arc<Meter>,
    has_ended: AtomicBool,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self::of_client(limits, None)
    }

    /// Memory and output also count against the client's `account`.
    pub fn of_client(limits: Limits, account: Option<Arc<Account>>) -> Self {
        let held = |limit, stop| {
            let mut meter = Meter::new(limit, stop);
            meter.account = account.clone().map(|account| (account, limits.memory.saturating_add(limits.output)));
            Arc::new(meter)
        };
        Self {
            limits,
            clock: Clock { limit: limits.time, state: Mutex::default() },
            memory: held(limits.memory, Stop::Memory),
            output: held(limits.output, Stop::Output),
            written: Meter::new(limits.written, Stop::Written),
            open_files: Arc::new(Meter::new(limits.open_files, Stop::OpenFiles)),
            has_ended: AtomicBool::new(false),
        }
    }

    /// For the host's own work at the user's word, such as an undo. Its clock never starts.
    pub fn unlimited() -> Self {
        Self::new(Limits { memory: u64::MAX, written: u64::MAX, open_files: u64::MAX, ..Limits::default() })
    }

    /// Fails once long work for the call should stop: its time is up, or it has ended.
    pub fn check(&self) -> Result<(), Stop> {
        if self.has_ended.load(Relaxed) {
            return Err(Stop::Cancelled);
        }
        self.clock.left().map(drop)
    }

    pub fn end(&self) {
        self.has_ended.store(true, Relaxed);
    }
}

/// One bounded quantity.
pub(crate) struct Meter {
    limit: u64,
    stop: fn(u64) -> Stop,
    used: AtomicU64,
    peak: AtomicU64,
    /// With all that its call may hold.
    account: Option<(Arc<Account>, u64)>,
}

impl Meter {
    fn new(limit: u64, stop: fn(u64) -> Stop) -> Self {
        Self { limit, stop, used: AtomicU64::new(0), peak: AtomicU64::new(0), account: None }
    }

    /// Uses up `amount` for good, or nothing if that would pass the limit.
    pub fn spend(&self, amount: u64) -> Result<(), Stop> {
        let add = |used: u64| used.checked_add(amount).filter(|total| *total <= self.limit);
        let before = self.used.fetch_update(Relaxed, Relaxed, add).map_err(|_| (self.stop)(self.limit))?;
        if let Some((account, least)) = &self.account {
            account.take_memory(amount, *least).inspect_err(|_| _ = self.used.fetch_sub(amount, Relaxed))?;
        }
        self.peak.fetch_max(before + amount, Relaxed);
        Ok(())
    }

    /// Gives back what was spent on work that did not happen.
    pub fn refund(&self, amount: u64) {
        self.used.fetch_sub(amount, Relaxed);
        self.account.iter().for_each(|(account, _)| account.return_memory(amount));
    }

    /// An empty share, which gives back what it took when it is dropped.
    pub fn share(self: &Arc<Self>) -> Share {
        Share { meter: self.clone(), amount: 0 }
    }

    pub fn used(&self) -> u64 {
        self.used.load(Relaxed)
    }

    pub fn peak(&self) -> u64 {
        self.peak.load(Relaxed)
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.refund(self.used());
    }
}

/// Part of a [`Meter`] that is in use for a while.
pub(crate) struct Share {
    meter: Arc<Meter>,
    amount: u64,
}

impl Share {
    pub fn amount(&self) -> u64 {
        self.amount
    }

    pub fn grow(&mut self, amount: u64) -> Result<(), Stop> {
        self.meter.spend(amount)?;
        self.amount += amount;
        Ok(())
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.meter.refund(self.amount);
    }
}

/// The call's time. It starts with the first guest, and stands still while the host installs or asks.
pub(crate) struct Clock {
    limit: Duration,
    state: Mutex<ClockState>,
}

#[derive(Default)]
struct ClockState {
    started: bool,
    pauses: u32,
    earlier: Duration,
    running_since: Option<Instant>,
}

impl Clock {
    pub fn start(&self) {
        self.change(|state| state.started = true);
    }

    /// Stops the clock until the guard is dropped.
    pub fn pause(&self) -> Pause<'_> {
        self.change(|state| state.pauses += 1);
        Pause(self)
    }

    /// Waits while the clock stands still.
    pub async fn running(&self) {
        while self.state.lock().pauses > 0 {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
    }

    pub fn spent(&self) -> Duration {
        let state = self.state.lock();
        state.earlier + state.running_since.map_or(Duration::ZERO, |since| since.elapsed())
    }

    /// The time that is left.
    pub fn left(&self) -> Result<Duration, Stop> {
        self.limit.checked_sub(self.spent()).ok_or(Stop::Time(self.limit))
    }

    /// Waits until the time is up.
    pub async fn expired(&self) -> Stop {
        loop {
            match self.left() {
                Ok(left) => tokio::time::sleep(left.max(Duration::from_millis(1))).await,
                Err(stop) => return stop,
            }
        }
    }

    fn change(&self, change: impl FnOnce(&mut ClockState)) {
        let state = &mut *self.state.lock();
        state.earlier += state.running_since.map_or(Duration::ZERO, |since| since.elapsed());
        change(state);
        state.running_since = (state.started && state.pauses == 0).then(Instant::now);
    }
}

/// Holds a [`Clock`] still.
pub(crate) struct Pause<'a>(&'a Clock);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.change(|state| state.pauses -= 1);
    }
}
