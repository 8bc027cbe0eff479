//! A machine in words, for a person.

use super::facts::{Device, MemoryModel};
use super::machine::{Machine, Origin};
use crate::text;

const SIMULATED: &str = " (SIMULATED)";

impl Machine {
    /// `NVIDIA GB10`, `2 x NVIDIA H100`.
    pub fn title(&self) -> String {
        if self.devices.is_empty() {
            return "no device".into();
        }
        let groups: Vec<String> = self
            .devices
            .chunk_by(|a, b| a.name == b.name)
            .map(|cards| times(cards.len(), &cards[0].name))
            .collect();
        let wsl = if self.is_wsl() { " under WSL" } else { "" };
        groups.join(" + ") + wsl
    }

    /// The lines that open a run's output.
    pub fn header(&self) -> Vec<String> {
        if self.devices.is_empty() {
            return vec!["device: none".into()];
        }
        let wsl = if self.is_wsl() { ", under WSL" } else { "" };
        let origin = match self.origin {
            Origin::Probe => "",
            Origin::Profile => " (a profile, not probed)",
            Origin::Simulator => SIMULATED,
        };
        let cards: Vec<String> = self.devices.iter().map(Device::to_string).collect();
        cards
            .chunk_by(|a, b| a == b)
            .map(|alike| format!("device: {}{wsl}{origin}", times(alike.len(), &alike[0])))
            .collect()
    }

    /// Every fact, as `gpu-expect probe` shows them.
    pub fn describe(&self) -> String {
        let host = [
            self.host.os.map(|os| os.to_string()),
            self.host.arch.clone(),
            self.host.memory_bytes.map(text::size),
            self.host
                .page_bytes
                .map(|bytes| format!("pages of {} KiB", bytes >> 10)),
        ];
        let host: Vec<String> = host.into_iter().flatten().collect();
        let mut text = format!("host: {}\n", host.join(", "));
        if let Some(cuda) = self.cuda {
            let version: String = self
                .host
                .driver
                .iter()
                .map(|version| format!("{version}, "))
                .collect();
            text += &format!("driver: {version}CUDA {cuda}\n");
        }
        let origin = if self.is_simulated() { SIMULATED } else { "" };
        for (index, device) in self.devices.iter().enumerate() {
            text += &format!("\ndevice {index}: {device}{origin}\n");
            text += &facts_of(device);
        }
        text
    }

    /// Why this machine does not meet `--require`, where `None` stands for `any`.
    pub fn unlike(&self, required: Option<MemoryModel>) -> Option<String> {
        let found = match self.origin {
            _ if self.devices.is_empty() => "there is no device".into(),
            Origin::Simulator => format!("{} is simulated", self.title()),
            Origin::Profile => format!(
                "{} is a profile; give a file from `gpu-expect probe --json`",
                self.title()
            ),
            Origin::Probe => {
                let model = required?;
                let other = self
                    .devices
                    .iter()
                    .find(|card| card.memory_model != model)?;
                format!("{} has {} memory", other.name, other.memory_model)
            }
        };
        let wanted = match required {
            Some(model) => format!("a real device with {model} memory"),
            None => "a real device".into(),
        };
        Some(format!("--require demands {wanted}, but {found}"))
    }
}

fn times(count: usize, what: &str) -> String {
    match count {
        1 => what.to_owned(),
        _ => format!("{count} x {what}"),
    }
}

/// An indented line for the rule that gave the memory model, and one for each fact.
fn facts_of(device: &Device) -> String {
    let mut facts: Vec<(&str, String)> = Vec::new();
    if let Some(uuid) = &device.uuid {
        facts.push(("uuid", uuid.clone()));
    }
    facts.push(("memory_bytes", device.memory_bytes.to_string()));
    facts.push(("mig", if device.is_mig() { "yes" } else { "no" }.into()));
    if device.exclusive_process {
        facts.push(("exclusive_process", "yes".into()));
    }
    for (attribute, &supported) in &device.attributes {
        facts.push((attribute, if supported { "yes" } else { "no" }.into()));
    }

    let model = device.memory_model;
    let mut text = format!("  {model} because {}\n", model.rule());
    for (fact, value) in facts {
        let is_assumed = device.assumed.iter().any(|assumed| assumed == fact);
        let mark = if is_assumed { " (assumed)" } else { "" };
        text += &format!("  {fact:26} {value}{mark}\n");
    }
    text
}
