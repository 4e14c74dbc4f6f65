//! The bytes of all open requests on this replica. Half of them are the most that one user gets.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use crate::lock;

/// How long a request waits for others to end.
const PATIENCE: Duration = Duration::from_secs(2);

/// What has no room for a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Lack {
    UsersShare,
    Replica,
}

#[derive(Default)]
struct Taken {
    in_all: usize,
    by_user: HashMap<String, usize>,
}

impl Taken {
    fn take(&mut self, user: &str, bytes: usize, most: usize) -> Result<(), Lack> {
        let own = self.by_user.get(user).copied().unwrap_or_default() + bytes;
        if own > most / 2 {
            return Err(Lack::UsersShare);
        }
        if self.in_all + bytes > most {
            return Err(Lack::Replica);
        }
        self.in_all += bytes;
        self.by_user.insert(user.to_owned(), own);
        Ok(())
    }

    fn give_back(&mut self, user: &str, bytes: usize) {
        self.in_all -= bytes;
        if let Some((user, own)) = self.by_user.remove_entry(user).filter(|it| it.1 > bytes) {
            self.by_user.insert(user, own - bytes);
        }
    }
}

#[derive(Default)]
pub(super) struct Budget {
    taken: Mutex<Taken>,
    freed: Notify,
}

impl Budget {
    /// `most` is the whole budget, which the settings can change at any time.
    pub(super) async fn claim(
        self: &Arc<Self>,
        user: &str,
        bytes: usize,
        most: usize,
    ) -> Result<Claim, Lack> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            // First, so that it hears of whatever is freed after the look.
            let freed = self.freed.notified();
            let taken = lock(&self.taken).take(user, bytes, most);
            let Err(lack) = taken else {
                return Ok(Claim { budget: Arc::clone(self), user: user.to_owned(), bytes });
            };
            timeout_at(deadline, freed).await.map_err(|_| lack)?;
        }
    }
}

/// One request's part of the budget, until it is dropped.
pub(super) struct Claim {
    budget: Arc<Budget>,
    user: String,
    bytes: usize,
}

impl Claim {
    pub(super) fn shrink_to(&mut self, bytes: usize) {
        let spare = self.bytes.saturating_sub(bytes);
        if spare > 0 {
            self.bytes = bytes;
            lock(&self.budget.taken).give_back(&self.user, spare);
            self.budget.freed.notify_waiters();
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_user_gets_half_and_all_together_the_whole() {
        let mut taken = Taken::default();
        assert_eq!(taken.take("ann", 50, 100), Ok(()));
        assert_eq!(taken.take("ann", 1, 100), Err(Lack::UsersShare));
        assert_eq!([taken.take("bo", 30, 100), taken.take("cy", 20, 100)], [Ok(()); 2]);
        assert_eq!(taken.take("cy", 1, 100), Err(Lack::Replica));
        taken.give_back("ann", 1);
        assert_eq!(taken.take("ann", 2, 100), Err(Lack::UsersShare));
        assert_eq!(taken.take("cy", 1, 100), Ok(()));
        for (user, bytes) in [("ann", 49), ("bo", 30), ("cy", 21)] {
            taken.give_back(user, bytes);
        }
        assert_eq!((taken.in_all, taken.by_user.len()), (0, 0));
    }

    #[tokio::test]
    async fn a_request_that_waits_gets_the_room_that_another_gives_up() {
        let budget = Arc::new(Budget::default());
        let mut first = budget.claim("ann", 50, 100).await.unwrap();
        let shrinking = async { first.shrink_to(10) };
        let (second, ()) = tokio::join!(biased; budget.claim("ann", 40, 100), shrinking);
        assert_eq!(lock(&budget.taken).in_all, 50);
        drop((first, second.unwrap()));
        assert_eq!(lock(&budget.taken).in_all, 0);
    }
}
