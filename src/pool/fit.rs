//! Best fit of a request to cards with slots and memory.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Card {
    pub uuid: String,
    pub slots: u32,
    pub memory: u64,
}

/// Cards, by their places in the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CardSet(u64);

impl CardSet {
    pub(crate) fn first(count: usize) -> Self {
        (0..count).collect()
    }

    pub(crate) fn has(self, card: usize) -> bool {
        self.0 >> card & 1 == 1
    }

    pub(crate) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(crate) fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = usize> {
        (0..64 - self.0.leading_zeros() as usize).filter(move |card| self.has(*card))
    }
}

impl FromIterator<usize> for CardSet {
    fn from_iter<I: IntoIterator<Item = usize>>(cards: I) -> Self {
        Self(cards.into_iter().fold(0, |bits, card| bits | 1 << card))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request {
    /// In all. It takes at least one on each of its cards.
    pub slots: u32,
    /// At least this many cards.
    pub gpus: u32,
    /// On each card.
    pub memory: u64,
    /// Only cards with one of these slot totals, unless it is empty.
    pub card_sizes: Vec<u32>,
    /// Idle cards, and all of their slots.
    pub exclusive: bool,
    pub allowed: CardSet,
}

/// It cannot be copied, so it cannot be returned twice.
#[derive(Debug)]
#[must_use]
pub(crate) struct Lease {
    /// Each card, with the slots taken on it.
    parts: Vec<(usize, u32)>,
    memory: u64,
}

impl Lease {
    pub(crate) fn cards(&self) -> CardSet {
        self.parts.iter().map(|(card, _)| *card).collect()
    }

    /// Each card, with the slots and the memory taken on it.
    pub(super) fn parts(&self) -> impl Iterator<Item = (usize, u32, u64)> {
        self.parts
            .iter()
            .map(|(card, slots)| (*card, *slots, self.memory))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Pool {
    cards: Vec<Card>,
    /// Each card's free slots and memory.
    free: Vec<(u32, u64)>,
    out: CardSet,
}

impl Pool {
    pub(crate) fn new(cards: Vec<Card>) -> Self {
        Self {
            free: cards.iter().map(|card| (card.slots, card.memory)).collect(),
            cards,
            out: CardSet::default(),
        }
    }

    pub(crate) fn cards(&self) -> &[Card] {
        &self.cards
    }

    /// The same cards with nothing leased.
    pub(crate) fn idle(&self) -> Self {
        Self {
            out: self.out,
            ..Self::new(self.cards.clone())
        }
    }

    /// No further lease includes these cards.
    pub(crate) fn take_out(&mut self, cards: CardSet) {
        self.out = self.out.with(cards);
    }

    /// A dry run: the cards that leave the fewest of their free slots unused, then the fewest cards.
    pub(crate) fn fit(&self, request: &Request) -> Option<CardSet> {
        let serves = |index: &usize| {
            let (card, (slots, memory)) = (&self.cards[*index], self.free[*index]);
            request.allowed.without(self.out).has(*index)
                && slots >= if request.exclusive { card.slots } else { 1 }
                && memory >= request.memory
                && (request.card_sizes.is_empty() || request.card_sizes.contains(&card.slots))
        };
        let (gpus, wanted) = (
            request.gpus.max(1) as usize,
            request.slots.max(request.gpus).max(1),
        );
        // For each sum of free slots and number of cards, the first set found. A set that is enough
        // is not extended, as that could only waste more.
        let mut sets = std::collections::BTreeMap::from([((0, 0), CardSet::default())]);
        let enough = |(sum, count): (u32, usize)| sum >= wanted && count >= gpus;
        for card in (0..self.cards.len()).filter(serves) {
            let short = sets.iter().filter(|(key, _)| !enough(**key));
            let grown: Vec<_> = short
                .map(|((sum, count), set)| ((sum + self.free[card].0, count + 1), *set))
                .collect();
            for (key, set) in grown {
                sets.entry(key).or_insert(set.with(CardSet(1 << card)));
            }
        }
        sets.into_iter()
            .find(|(key, _)| enough(*key))
            .map(|(_, set)| set)
    }

    pub(crate) fn lease(&mut self, request: &Request) -> Option<Lease> {
        let cards = self.fit(request)?;
        let mut beyond_one_each = request.slots.saturating_sub(cards.len() as u32);
        let mut take = |card: usize| {
            let (slots, memory) = &mut self.free[card];
            let more = if request.exclusive {
                *slots - 1
            } else {
                beyond_one_each.min(*slots - 1)
            };
            beyond_one_each = beyond_one_each.saturating_sub(more);
            (*slots, *memory) = (*slots - 1 - more, *memory - request.memory);
            (card, 1 + more)
        };
        Some(Lease {
            parts: cards.iter().map(&mut take).collect(),
            memory: request.memory,
        })
    }

    pub(crate) fn give_back(&mut self, lease: Lease) {
        for (card, slots, memory) in lease.parts() {
            self.free[card].0 += slots;
            self.free[card].1 += memory;
        }
    }

    /// How many such leases the idle pool can give at once, and the cards that they are on.
    pub(crate) fn capacity(&self, request: &Request) -> (usize, CardSet) {
        let mut idle = self.idle();
        let leases = std::iter::from_fn(|| idle.lease(request));
        leases.fold((0, CardSet::default()), |(count, cards), lease| {
            (count + 1, cards.with(lease.cards()))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(cards: &[(u32, u64)]) -> Pool {
        Pool::new(
            cards
                .iter()
                .map(|&(slots, memory)| Card {
                    uuid: String::new(),
                    slots,
                    memory,
                })
                .collect(),
        )
    }

    fn request(slots: u32, memory: u64, sizes: &[u32]) -> Request {
        Request {
            slots,
            gpus: 1,
            memory,
            card_sizes: sizes.to_vec(),
            exclusive: false,
            allowed: CardSet::first(64),
        }
    }

    fn cards(lease: &Lease) -> Vec<usize> {
        lease.cards().iter().collect()
    }

    #[test]
    fn single_requests() {
        for (have, wanted, result) in [
            (
                &[(4, 2), (4, 2)][..],
                request(8, 2, &[8, 4, 2, 1]),
                Some(vec![0, 1]),
            ),
            (
                &[(4, 2), (4, 2), (8, 2)],
                request(8, 2, &[8, 4, 2, 1]),
                Some(vec![2]),
            ),
            (
                &[(4, 2), (4, 2), (8, 2)],
                request(8, 2, &[4, 2, 1]),
                Some(vec![0, 1]),
            ),
            (&[(4, 2), (4, 2)], request(8, 2, &[8]), None),
            (&[(2, 1), (4, 1)], request(6, 1, &[]), Some(vec![0, 1])),
            (
                &[(2, 1), (4, 1), (8, 1)],
                request(6, 1, &[]),
                Some(vec![0, 1]),
            ),
            (&[(1, 1)], request(1, 100, &[]), None),
        ] {
            assert_eq!(
                pool(have).lease(&wanted).as_ref().map(cards),
                result,
                "{have:?} {wanted:?}"
            );
        }
    }

    #[test]
    fn a_refusal_takes_nothing() {
        let mut pool = pool(&[(1, 1)]);
        assert_eq!(cards(&pool.lease(&request(1, 1, &[1])).unwrap()), [0]);
        let before = pool.clone();
        assert!(pool.lease(&request(1, 1, &[1])).is_none());
        assert_eq!(pool, before);
    }

    #[test]
    fn returned_cards_serve_again() {
        let mut two = pool(&[(1, 1), (1, 1)]);
        let leases = [(); 2].map(|()| two.lease(&request(1, 1, &[1])).unwrap());
        assert_eq!(leases.each_ref().map(cards), [[0], [1]]);
        leases.into_iter().for_each(|lease| two.give_back(lease));
        assert_eq!(cards(&two.lease(&request(2, 1, &[1, 2])).unwrap()), [0, 1]);

        let mut large = pool(&[(16, 2)]);
        for slots in [16, 8] {
            let lease = large.lease(&request(slots, 2, &[16, 8, 4, 2, 1])).unwrap();
            assert_eq!(cards(&lease), [0]);
            large.give_back(lease);
        }
    }

    #[test]
    fn a_dry_run_changes_nothing() {
        let pool = pool(&[(1, 1)]);
        assert!((0..4).all(|_| pool.fit(&request(1, 1, &[1])).is_some()));
        assert_eq!(pool.fit(&request(2, 2, &[1])), None);
    }

    #[test]
    fn it_agrees_with_a_brute_force_search() {
        let (mut granted, mut refused) = (0, 0);
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let have: Vec<_> = (0..rng.usize(1..7))
                .map(|_| (rng.u32(1..9), rng.u64(1..9)))
                .collect();
            let (mut pool, mut leases) = (pool(&have), Vec::<Lease>::new());
            for _ in 0..12 {
                let sizes: Vec<u32> = if rng.u8(..4) == 0 {
                    (1..9).filter(|_| rng.bool()).collect()
                } else {
                    Vec::new()
                };
                let allowed = CardSet(rng.u64(..) | rng.u64(..) | rng.u64(..));
                let wanted = Request {
                    gpus: rng.u32(1..3),
                    exclusive: rng.u8(..5) == 0,
                    allowed,
                    ..request(rng.u32(1..10), rng.u64(..3), &sizes)
                };
                // Worked out from the leases alone, not from the pool's own counts.
                let free = |card: usize| {
                    let used = leases
                        .iter()
                        .flat_map(Lease::parts)
                        .filter(|part| part.0 == card);
                    used.fold(have[card], |free, (_, slots, memory)| {
                        (free.0.strict_sub(slots), free.1.strict_sub(memory))
                    })
                };
                let cost = |set: CardSet| {
                    let serves = |card| {
                        allowed.has(card)
                            && free(card).0 > 0
                            && free(card).1 >= wanted.memory
                            && (!wanted.exclusive || free(card).0 == have[card].0)
                            && (sizes.is_empty() || sizes.contains(&have[card].0))
                    };
                    let sum: u32 = set.iter().map(|card| free(card).0).sum();
                    (set.iter().all(serves)
                        && set.len() >= wanted.gpus as usize
                        && sum >= wanted.slots)
                        .then_some((sum, set.len()))
                };
                let best = (0..1 << have.len())
                    .filter_map(|bits| cost(CardSet(bits)))
                    .min();
                let lease = pool.lease(&wanted);
                assert_eq!(
                    lease.as_ref().map(|lease| cost(lease.cards())),
                    best.map(Some),
                    "seed {seed}"
                );
                if let Some(lease) = &lease {
                    let taken: u32 = lease.parts().map(|part| part.1).sum();
                    assert_eq!(
                        taken,
                        if wanted.exclusive {
                            best.unwrap().0
                        } else {
                            wanted.slots.max(wanted.gpus)
                        }
                    );
                    assert!(
                        lease.parts().all(|(card, slots, _)| slots <= free(card).0),
                        "seed {seed}"
                    );
                }
                *if lease.is_some() {
                    &mut granted
                } else {
                    &mut refused
                } += 1;
                leases.extend(lease);
                if !leases.is_empty() && rng.bool() {
                    pool.give_back(leases.swap_remove(rng.usize(..leases.len())));
                }
            }
            leases.into_iter().for_each(|lease| pool.give_back(lease));
            assert_eq!(pool, pool.idle());
        }
        assert!(
            granted > 1000 && refused > 1000,
            "{granted} granted, {refused} refused"
        );
    }
}
