//! The cards of a pool, and sets of them.

/// A GPU, as something to share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    pub uuid: String,
    /// How many tests may use it at once.
    pub slots: u32,
    pub memory: u64,
}

/// Cards, by their indexes in the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CardSet(u64);

impl CardSet {
    /// The set of one card.
    pub fn only(card: usize) -> Self {
        Self(1 << card)
    }

    /// The first `count` cards.
    pub fn first(count: usize) -> Self {
        (0..count).collect()
    }

    pub fn has(self, card: usize) -> bool {
        self.0 & (1 << card) != 0
    }

    pub fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..64 - self.0.leading_zeros() as usize).filter(move |card| self.has(*card))
    }
}

impl FromIterator<usize> for CardSet {
    fn from_iter<I: IntoIterator<Item = usize>>(cards: I) -> Self {
        Self(cards.into_iter().fold(0, |bits, card| bits | (1 << card)))
    }
}
