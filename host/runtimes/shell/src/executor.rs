//! Runs the shell's one future, and waits in the host for all that its jobs wait for.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use crate::wasm_skill::skill0_2_0::children::{self, Event};

/// No call lasts as long.
const FOREVER: Duration = Duration::from_secs(100 * 24 * 60 * 60);

thread_local! {
    static EVENTS: RefCell<Vec<(Event, Waker)>> = const { RefCell::new(Vec::new()) };
    static TIMERS: RefCell<BTreeMap<(Instant, u64), Waker>> = const { RefCell::new(BTreeMap::new()) };
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    let (mut future, woken) = (pin!(future), Arc::new(Woken(false.into())));
    let waker = Waker::from(woken.clone());
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        wait(woken.0.load(Relaxed));
        woken.0.store(false, Relaxed);
    }
}

fn wait(is_busy: bool) {
    let mut waiting = EVENTS.take();
    if !(is_busy && waiting.is_empty()) {
        let first_timer = TIMERS.with_borrow(|timers| timers.keys().next().map(|(due, _)| *due));
        let patience = first_timer.map(|due| due.saturating_duration_since(Instant::now()).as_micros().div_ceil(1000));
        let patience = if is_busy { Some(0) } else { patience.map(|time| time.try_into().unwrap_or(u32::MAX)) };
        let events = Vec::from_iter(waiting.iter().map(|(event, _)| *event));
        for index in children::wait(&events, patience).into_iter().rev() {
            waiting.swap_remove(index as usize).1.wake();
        }
    }
    EVENTS.set(waiting);
    TIMERS.with_borrow_mut(|timers| {
        while let Some(due) = timers.first_entry().filter(|first| first.key().0 <= Instant::now()) {
            due.remove().wake();
        }
    });
}

fn key(event: Event) -> (u8, u32) {
    match event {
        Event::Readable(number) => (0, number),
        Event::Writable(number) => (1, number),
        Event::Ended(pid) => (2, pid),
    }
}

/// Has the task polled again once `event` has happened.
pub fn pending<T>(event: Event, context: &Context) -> Poll<T> {
    EVENTS.with_borrow_mut(|waiting| {
        if !waiting.iter().any(|(other, waker)| key(*other) == key(event) && waker.will_wake(context.waker())) {
            waiting.push((event, context.waker().clone()));
        }
    });
    Poll::Pending
}

/// For a descriptor that is closed, since its number is used again.
pub fn forget(number: u32) {
    EVENTS.with_borrow_mut(|waiting| waiting.retain(|(event, _)| !matches!(key(*event), (0 | 1, it) if it == number)));
}

pub fn sleep(duration: Duration) -> Pin<Box<dyn Future<Output = ()> + Send>> {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    struct Timer((Instant, u64));
    impl Drop for Timer {
        fn drop(&mut self) {
            TIMERS.with_borrow_mut(|timers| timers.remove(&self.0));
        }
    }
    if duration > FOREVER {
        return Box::pin(std::future::pending());
    }
    let timer = Timer((Instant::now() + duration, COUNT.fetch_add(1, Relaxed)));
    Box::pin(poll_fn(move |context| {
        let timer = &timer;
        if timer.0.0 <= Instant::now() {
            return Poll::Ready(());
        }
        TIMERS.with_borrow_mut(|timers| timers.insert(timer.0, context.waker().clone()));
        Poll::Pending
    }))
}

/// `None` if the time runs out first.
pub async fn within<T>(time: Duration, future: impl Future<Output = T>) -> Option<T> {
    let (mut future, mut timer) = (pin!(future), sleep(time));
    poll_fn(|context| match future.as_mut().poll(context) {
        Poll::Ready(output) => Poll::Ready(Some(output)),
        Poll::Pending => timer.as_mut().poll(context).map(|()| None),
    })
    .await
}
