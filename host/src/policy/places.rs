//! Which calls run now, and which wait.
//!
//! A call keeps its instances while it sleeps, so it keeps its place too. A client's first call may take any place, and
//! its further ones only the first half. So no few clients can fill the host, however long their calls take.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio::sync::oneshot;

use super::{Account, Shares};
use crate::Error;

const OVERLOAD: Duration = Duration::from_secs(1);

/// None for a session that names no client. Its calls may take every place.
type Holder = Option<Arc<Account>>;

pub(crate) struct Places {
    total: u32,
    shares: Shares,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    running: u32,
    /// Oldest first. None of them may run now.
    queue: VecDeque<Waiter>,
}

struct Waiter {
    holder: Holder,
    since: Instant,
    wake: oneshot::Sender<Place>,
}

/// Given back on drop.
pub(crate) struct Place(Option<(Arc<Places>, Holder)>);

impl Places {
    pub fn new(total: u32, shares: Shares) -> Self {
        Self { total, shares, state: Mutex::default() }
    }

    pub async fn take(self: &Arc<Self>, holder: Holder) -> Result<Place, Error> {
        let woken = {
            let state = &mut *self.state.lock();
            if self.has_room(state, &holder) {
                return Ok(self.seat(state, holder));
            }
            if let Some(account) = &holder {
                state.queue.retain(|waiter| !waiter.wake.is_closed());
                let others = state.queue.iter().filter_map(|waiter| waiter.holder.as_ref());
                let (waiting, most) = (others.filter(|other| Arc::ptr_eq(other, account)).count(), self.shares.waiting);
                if waiting >= most as usize {
                    return Err(Error::Busy(format!(
                        "{most} calls of this client are waiting; try again when one ends"
                    )));
                }
            }
            let (wake, woken) = oneshot::channel();
            state.queue.push_back(Waiter { holder, since: Instant::now(), wake });
            woken
        };
        woken.await.map_err(|_| Error::Host("a call was dropped from the queue".into()))
    }

    /// How many run, how many wait, and whether that is overload.
    pub fn load(&self) -> (u32, u32, bool) {
        let state = &mut *self.state.lock();
        state.queue.retain(|waiter| !waiter.wake.is_closed());
        let first_call = state.queue.iter().find(|waiter| waiter.holder.is_some() && held(&waiter.holder) == 0);
        let is_overloaded = first_call.is_some_and(|waiter| waiter.since.elapsed() > OVERLOAD);
        (state.running, state.queue.len() as u32, is_overloaded)
    }

    fn has_room(&self, state: &State, holder: &Holder) -> bool {
        match held(holder) {
            0 => state.running < self.total,
            own => own < self.shares.calls && state.running < self.total.div_ceil(2),
        }
    }

    fn seat(self: &Arc<Self>, state: &mut State, holder: Holder) -> Place {
        count(state, &holder, 1);
        Place(Some((self.clone(), holder)))
    }

    /// Those who have the fewest go first, and among them the oldest.
    fn seat_waiters(self: &Arc<Self>, state: &mut State) {
        while state.running < self.total {
            let able = || state.queue.iter().enumerate().filter(|(_, waiter)| self.has_room(state, &waiter.holder));
            let own = |(_, waiter): &(usize, &Waiter)| held(&waiter.holder);
            let next = able().find(|it| own(it) == 0).or_else(|| able().min_by_key(own)).map(|(index, _)| index);
            let Some(Waiter { holder, wake, .. }) = next.and_then(|index| state.queue.remove(index)) else { return };
            // Dropping the place of a waiter that has left would take the lock again.
            if let Err(mut place) = wake.send(self.seat(state, holder))
                && let Some((_, holder)) = place.0.take()
            {
                count(state, &holder, -1);
            }
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some((places, holder)) = self.0.take() {
            let state = &mut *places.state.lock();
            count(state, &holder, -1);
            places.seat_waiters(state);
        }
    }
}

fn held(holder: &Holder) -> u32 {
    holder.as_ref().map_or(0, |account| account.running.load(Relaxed))
}

fn count(state: &mut State, holder: &Holder, change: i32) {
    state.running = state.running.saturating_add_signed(change);
    holder.iter().for_each(|account| account.running.store(held(holder).saturating_add_signed(change), Relaxed));
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::super::Commons;
    use super::*;

    #[test]
    fn whatever_others_do_a_client_with_nothing_running_gets_in() {
        let shares = Shares { calls: 3, waiting: 5, ..Shares::default() };
        let (places, commons) = (Arc::new(Places::new(10, shares)), Arc::new(Commons::new(shares)));
        let clients = [(); 5].map(|()| Some(Arc::new(Account::new(commons.clone()))));
        let (mut random, mut waiting, mut running, mut refused) = (fastrand::Rng::with_seed(1), vec![], vec![], 0);
        for _ in 0..20_000 {
            match random.u8(..6) {
                0 if !running.is_empty() => drop(running.swap_remove(random.usize(..running.len()))),
                1 if !waiting.is_empty() => drop(waiting.swap_remove(random.usize(..waiting.len()))),
                _ => waiting.push(Box::pin(places.take(clients[random.usize(1..5)].clone()))),
            }
            waiting.retain_mut(|call| match call.now_or_never() {
                Some(Ok(place)) => (running.push(place), false).1,
                Some(Err(_)) => (refused += 1, false).1,
                None => true,
            });
            assert_eq!(places.load().0 as usize, running.len());
            assert!(waiting.len() <= 4 * 5 && clients.iter().all(|client| held(client) <= 3));
            assert!(places.take(clients[0].clone()).now_or_never().is_some_and(|place| place.is_ok()));
        }
        drop((running, waiting));
        assert!(refused > 0 && places.load() == (0, 0, false));
    }
}
