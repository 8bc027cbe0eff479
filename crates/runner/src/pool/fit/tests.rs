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
fn a_card_that_is_never_shared_serves_one_lease_of_any_size() {
    let pool = pool(&[(4, 1), (4, 1)]).never_sharing(CardSet::only(0));
    assert_eq!(pool.capacity(&request(1, 0, &[])).0, 1 + 4);
    assert_eq!(pool.capacity(&request(4, 0, &[])).0, 2);
}

fn set_of(bits: u64) -> CardSet {
    (0..64).filter(|card| bits & (1 << card) != 0).collect()
}

fn random_request(rng: &mut fastrand::Rng) -> Request {
    let card_sizes = match rng.u8(..4) {
        0 => (1..9).filter(|_| rng.bool()).collect(),
        _ => Vec::new(),
    };
    Request {
        allowed: set_of(rng.u64(..) | rng.u64(..) | rng.u64(..)),
        gpus: rng.u32(1..3),
        exclusive: rng.u8(..5) == 0,
        slots: rng.u32(1..10),
        memory: rng.u64(..3),
        card_sizes,
    }
}

/// What is free on a card, from the leases alone and not from the pool's own counts.
fn free_on(card: usize, whole: &Card, leases: &[Lease]) -> (u32, u64) {
    let (mut slots, mut memory) = (whole.slots, whole.memory);
    let shares = leases.iter().flat_map(|lease| &lease.shares);
    for share in shares.filter(|share| share.card == card) {
        slots = slots.strict_sub(share.slots);
        memory = memory.strict_sub(share.memory);
    }
    (slots, memory)
}

/// The free slots and the number of cards in `set`, if it meets the request.
fn cost(set: CardSet, wanted: &Request, all: &[Card], leases: &[Lease]) -> Option<(u32, usize)> {
    let mut sum = 0;
    for card in set.iter() {
        let (slots, memory) = free_on(card, &all[card], leases);
        let serves = wanted.allowed.has(card)
            && slots > 0
            && memory >= wanted.memory
            && (!wanted.exclusive || slots == all[card].slots)
            && (wanted.card_sizes.is_empty() || wanted.card_sizes.contains(&all[card].slots));
        if !serves {
            return None;
        }
        sum += slots;
    }
    (set.len() >= wanted.gpus as usize && sum >= wanted.slots).then_some((sum, set.len()))
}

#[test]
fn it_agrees_with_a_brute_force_search() {
    let (mut granted, mut refused) = (0, 0);
    for seed in 0..300 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let have: Vec<_> = (0..rng.usize(1..7))
            .map(|_| (rng.u32(1..9), rng.u64(1..9)))
            .collect();
        let mut pool = pool(&have);
        let all = pool.cards().to_vec();
        let mut leases = Vec::new();
        for _ in 0..12 {
            let wanted = random_request(&mut rng);
            let cost = |set| cost(set, &wanted, &all, &leases);
            let best = (0..1 << all.len()).map(set_of).filter_map(cost).min();
            match (pool.lease(&wanted), best) {
                (None, None) => refused += 1,
                (Some(lease), Some((free_slots, _))) => {
                    assert_eq!(cost(lease.cards()), best, "seed {seed}");
                    let taken: u32 = lease.shares.iter().map(|share| share.slots).sum();
                    let due = if wanted.exclusive {
                        free_slots
                    } else {
                        wanted.slots.max(wanted.gpus)
                    };
                    assert_eq!(taken, due, "seed {seed}");
                    for share in &lease.shares {
                        let (free, _) = free_on(share.card, &all[share.card], &leases);
                        assert!(share.slots <= free, "seed {seed}");
                    }
                    granted += 1;
                    leases.push(lease);
                }
                (lease, _) => panic!("seed {seed}: {lease:?}, but the best is {best:?}"),
            }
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
