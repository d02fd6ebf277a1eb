//! A connection wakes itself whenever it reads a request's body. Tokio takes that for a yield, and wakes another thread
//! to steal the work, which costs a small request more than it saves.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};

/// A future that keeps waking itself must still give others their turn.
const POLLS_IN_A_TURN: usize = 3;

struct Relay(Mutex<State>);

enum State {
    Polling,
    Woken,
    /// With its task's waker.
    Waiting(Waker),
}

/// Polls `future` again at once if it is woken while it is being polled.
pub(crate) fn absorbing<F: Future>(mut future: Pin<&mut F>) -> impl Future<Output = F::Output> {
    let relay = Arc::new(Relay(Mutex::new(State::Woken)));
    let waker = Waker::from(Arc::clone(&relay));
    poll_fn(move |task| {
        for _ in 0..POLLS_IN_A_TURN {
            relay.replace(State::Polling);
            let polled = future.as_mut().poll(&mut Context::from_waker(&waker));
            let was_woken = matches!(relay.replace(State::Waiting(task.waker().clone())), State::Woken);
            if polled.is_ready() || !was_woken {
                return polled;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
}

impl Relay {
    fn replace(&self, state: State) -> State {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), state)
    }
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        if let State::Waiting(task) = self.replace(State::Woken) {
            task.wake();
        }
    }
}
