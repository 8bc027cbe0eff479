//! Best fit of a request to cards with slots and memory.

use std::collections::BTreeMap;

use super::cards::{Card, CardSet};

/// What a test needs of the pool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Request {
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

/// Slots and memory on one card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Share {
    pub card: usize,
    pub slots: u32,
    pub memory: u64,
}

/// What a request was given. It cannot be copied, so it cannot be returned twice.
#[derive(Debug)]
#[must_use]
pub struct Lease {
    pub(super) shares: Vec<Share>,
}

impl Lease {
    pub fn cards(&self) -> CardSet {
        self.shares.iter().map(|share| share.card).collect()
    }
}

/// The size of a set of cards. Of two sets that suffice, the smaller fits better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct SetSize {
    free_slots: u32,
    cards: u32,
}

impl SetSize {
    fn suffices_for(self, request: &Request) -> bool {
        self.free_slots >= request.slots && self.cards >= request.gpus.max(1)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pool {
    cards: Vec<Card>,
    /// What no lease holds, for each card.
    free: Vec<Share>,
    taken_out: CardSet,
    /// Cards that serve one lease at a time, however many slots they have.
    unshared: CardSet,
}

impl Pool {
    pub fn new(cards: Vec<Card>) -> Self {
        let whole = |(index, card): (usize, &Card)| Share {
            card: index,
            slots: card.slots,
            memory: card.memory,
        };
        Self {
            free: cards.iter().enumerate().map(whole).collect(),
            cards,
            taken_out: CardSet::default(),
            unshared: CardSet::default(),
        }
    }

    /// Makes every lease on one of these cards take all of its slots. The cards
    /// keep their slots, so a request for several can still be met.
    pub(crate) fn never_sharing(self, unshared: CardSet) -> Self {
        Self { unshared, ..self }
    }

    pub fn cards(&self) -> &[Card] {
        &self.cards
    }

    /// The same cards with nothing leased.
    pub fn idle(&self) -> Self {
        Self {
            taken_out: self.taken_out,
            unshared: self.unshared,
            ..Self::new(self.cards.clone())
        }
    }

    /// Keeps these cards out of every further lease.
    pub fn take_out(&mut self, cards: CardSet) {
        self.taken_out = self.taken_out.with(cards);
    }

    /// The cards that a lease would get now: those that leave the fewest of
    /// their free slots unused, then the fewest cards.
    pub fn fit(&self, request: &Request) -> Option<CardSet> {
        // The first set found of each size. One that suffices is not extended,
        // as that could only waste more.
        let mut sets = BTreeMap::from([(SetSize::default(), CardSet::default())]);
        for free in self.free.iter().filter(|free| self.serves(free, request)) {
            let mut extended = Vec::new();
            for (size, set) in sets.iter().filter(|(size, _)| !size.suffices_for(request)) {
                let size = SetSize {
                    free_slots: size.free_slots + free.slots,
                    cards: size.cards + 1,
                };
                extended.push((size, set.with(CardSet::only(free.card))));
            }
            for (size, set) in extended {
                sets.entry(size).or_insert(set);
            }
        }
        sets.into_iter()
            .find(|(size, _)| size.suffices_for(request))
            .map(|(_, set)| set)
    }

    /// Whether a card that has this much free can be part of the request's lease.
    fn serves(&self, free: &Share, request: &Request) -> bool {
        let card = &self.cards[free.card];
        let least_slots = if request.exclusive { card.slots } else { 1 };
        request.allowed.without(self.taken_out).has(free.card)
            && free.slots >= least_slots
            && free.memory >= request.memory
            && (request.card_sizes.is_empty() || request.card_sizes.contains(&card.slots))
    }

    /// Takes a slot on each card that fits, and the other slots from the first cards on.
    pub fn lease(&mut self, request: &Request) -> Option<Lease> {
        let cards = self.fit(request)?;
        let mut extra_wanted = request.slots.saturating_sub(cards.len() as u32);
        let mut shares = Vec::new();
        for card in cards.iter() {
            let free = &mut self.free[card];
            let slots = if request.exclusive || self.unshared.has(card) {
                free.slots
            } else {
                free.slots.min(1 + extra_wanted)
            };
            let memory = request.memory;
            extra_wanted = extra_wanted.saturating_sub(slots - 1);
            free.slots -= slots;
            free.memory -= memory;
            shares.push(Share {
                card,
                slots,
                memory,
            });
        }
        Some(Lease { shares })
    }

    pub fn give_back(&mut self, lease: Lease) {
        for share in lease.shares {
            self.free[share.card].slots += share.slots;
            self.free[share.card].memory += share.memory;
        }
    }

    /// How many such leases the idle pool can give at once, and the cards that they are on.
    pub fn capacity(&self, request: &Request) -> (usize, CardSet) {
        let mut idle = self.idle();
        let mut count = 0;
        let mut cards = CardSet::default();
        while let Some(lease) = idle.lease(request) {
            count += 1;
            cards = cards.with(lease.cards());
        }
        (count, cards)
    }
}

#[cfg(test)]
mod tests;
