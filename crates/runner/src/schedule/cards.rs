//! Hands out the pool's cards, with respect for other runs on this machine.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use model::debug;
use model::error::{Error, Result};

use crate::console::Console;
use crate::environment::unusable_lock_dir;
use crate::pool::{CardSet, Held, Lease, Locks, Pool, Request};

/// How often a run looks whether another has let go.
pub(super) const LOOK_AGAIN: Duration = Duration::from_millis(10);

pub(super) struct Grant {
    lease: Lease,
    _held: Option<Held>,
}

impl Grant {
    pub(super) fn cards(&self) -> CardSet {
        self.lease.cards()
    }
}

pub(super) struct Cards {
    pub pool: Pool,
    /// `None` where there is no card, or the launcher hands them out.
    locks: Option<(Locks, PathBuf)>,
    /// Cards that we would use, but for another run.
    wanted: CardSet,
    /// Since when nothing of ours could run.
    idle_since: Option<Instant>,
    announced: Option<Instant>,
}

impl Cards {
    pub(super) fn new(pool: Pool, lock_dir: Option<PathBuf>) -> Result<Self> {
        let open = |folder: PathBuf| {
            Ok((
                Locks::open(&folder, pool.cards())
                    .map_err(|why| unusable_lock_dir(&folder, why))?,
                folder,
            ))
        };
        let locks = lock_dir.map(open).transpose()?;
        Ok(Self {
            pool,
            locks,
            wanted: CardSet::default(),
            idle_since: None,
            announced: None,
        })
    }

    pub(super) fn grant(&mut self, request: &Request) -> Result<Option<Grant>> {
        let grant = self.find_grant(request)?;
        if let Some(grant) = &grant {
            debug!("lease: {} for {request:?}", self.uuids(grant.cards()));
        }
        Ok(grant)
    }

    fn find_grant(&mut self, request: &Request) -> Result<Option<Grant>> {
        let mut request = request.clone();
        while let Some(lease) = self.pool.lease(&request) {
            let Some((locks, folder)) = &self.locks else {
                return Ok(Some(Grant { lease, _held: None }));
            };
            match locks
                .take(&lease)
                .map_err(|why| unusable_lock_dir(folder, why))?
            {
                Ok(held) => {
                    return Ok(Some(Grant {
                        lease,
                        _held: Some(held),
                    }));
                }
                Err(card) => request.allowed = request.allowed.without(CardSet::only(card)),
            }
            self.pool.give_back(lease);
        }
        Ok(None)
    }

    pub(super) fn give_back(&mut self, grant: Grant) {
        debug!("lease: {} given back", self.uuids(grant.cards()));
        self.pool.give_back(grant.lease);
    }

    /// These cards, for a person.
    pub(super) fn uuids(&self, cards: CardSet) -> String {
        let each = cards
            .iter()
            .map(|card| self.pool.cards()[card].uuid.as_str());
        Vec::from_iter(each).join(", ")
    }

    /// Joins the queue for these cards, and leaves any other.
    pub(super) fn queue_for(&mut self, wanted: CardSet) -> Result<()> {
        self.wanted = wanted;
        self.locks.as_mut().map_or(Ok(()), |(locks, folder)| {
            locks
                .queue_for(wanted)
                .map_err(|why| unusable_lock_dir(folder, why))
        })
    }

    pub(super) fn is_queued(&self) -> bool {
        !self.wanted.is_empty()
    }

    /// Announces a wait during which none of our tests runs, and gives up at `limit`.
    pub(super) fn note_wait(
        &mut self,
        idle: bool,
        limit: Duration,
        console: &mut Console,
    ) -> Result<()> {
        let Some((_, folder)) = self.locks.as_ref().filter(|_| idle && self.is_queued()) else {
            self.idle_since = None;
            return Ok(());
        };
        let waited = self.idle_since.get_or_insert_with(Instant::now).elapsed();
        let uuids = self.uuids(self.wanted);
        let limit_text = humantime::format_duration(limit);
        if self
            .announced
            .is_none_or(|at| at.elapsed() > Duration::from_secs(60))
        {
            self.announced = Some(Instant::now());
            console.line(&format!(
                "waiting for {uuids}, which another run holds (for at most {limit_text})"
            ));
        }
        if waited > limit {
            return Err(Error::Environment(format!(
                "another run has held {uuids} for more than {limit_text}.\nIts lock files are in {}. \
                 Wait for it, or raise --lock-timeout.",
                folder.display()
            )));
        }
        Ok(())
    }
}
