//! What the runner tells the simulator, through one environment variable.

pub const VARIABLE: &str = "GPU_EXPECT_SIMULATOR";
/// A symbol that only the simulator exports. The probe knows it by this, however it was loaded.
pub const MARKER: &std::ffi::CStr = c"gpu_expect_simulate_fault";

/// The guard's function that takes the name of a call which is not simulated.
pub const GUARDS_GAP: &std::ffi::CStr = c"gpu_expect_guard_not_simulated";
/// With no guard, this is printed before that name.
pub const GAP_LINE: &str = "gpu-expect simulator: not simulated: ";
/// NVIDIA's own runtime and libraries ask for this undocumented table as they start.
pub const PRIVATE_TABLE: &str = "cuGetExportTable";

#[derive(Default)]
pub struct Config {
    /// As `cuDriverGetVersion` gives it.
    pub cuda: i32,
    pub host_bytes: u64,
    pub wsl: bool,
    /// The most bytes that one process may write.
    pub cap: u64,
    pub cards: Vec<Card>,
}

pub struct Card {
    pub uuid: String,
    pub bytes: u64,
    /// `cuDeviceGetAttribute`'s numbers and values.
    pub attributes: Vec<(i32, i32)>,
    pub name: String,
}

impl Config {
    pub fn encode(&self) -> String {
        let mut text = format!(
            "{} {} {} {}",
            self.cuda, self.host_bytes, self.wsl, self.cap
        );
        for card in &self.cards {
            let attributes: Vec<_> = card
                .attributes
                .iter()
                .map(|(key, value)| format!("{key}={value}"))
                .collect();
            let name = card.name.replace([';', '\0'], " ");
            text += &format!(
                ";{} {} {} {name}",
                card.uuid,
                card.bytes,
                attributes.join(",")
            );
        }
        text
    }

    pub fn decode(text: &str) -> Option<Self> {
        let mut records = text.split(';');
        let mut words = records.next()?.split(' ');
        Some(Self {
            cuda: words.next()?.parse().ok()?,
            host_bytes: words.next()?.parse().ok()?,
            wsl: words.next()?.parse().ok()?,
            cap: words.next()?.parse().ok()?,
            cards: records.map(Card::decode).collect::<Option<_>>()?,
        })
    }

    /// The cards that a `CUDA_VISIBLE_DEVICES` value shows, in its order. As in CUDA, the first
    /// word that names no card ends the list.
    pub fn visible(&self, variable: &str) -> Vec<usize> {
        let find = |word: &str| match word.parse::<usize>() {
            Ok(index) => (index < self.cards.len()).then_some(index),
            Err(_) => self
                .cards
                .iter()
                .position(|card| word.len() > 4 && card.uuid.starts_with(word)),
        };
        let mut found = Vec::new();
        for index in variable.split(',').map_while(|word| find(word.trim())) {
            if !found.contains(&index) {
                found.push(index);
            }
        }
        found
    }
}

impl Card {
    fn decode(text: &str) -> Option<Self> {
        let pair = |text: &str| {
            let (key, value) = text.split_once('=')?;
            Some((key.parse().ok()?, value.parse().ok()?))
        };
        let mut words = text.splitn(4, ' ');
        Some(Self {
            uuid: words.next()?.to_owned(),
            bytes: words.next()?.parse().ok()?,
            attributes: words.next()?.split(',').map(pair).collect::<Option<_>>()?,
            name: words.next()?.to_owned(),
        })
    }
}
