//! Which machines are one device.

use serde_json::{Value, json};

use super::made_up::*;

#[test]
fn machines_that_differ_in_what_when_can_test_are_two_devices() {
    let pageable = "devices/0/attributes/pageable_memory_access";
    let facts: [(&str, Value, Value, &str); 6] = [
        (
            "devices/0/memory_model",
            json!("discrete"),
            json!("coherent"),
            "discrete memory",
        ),
        ("host/os", json!("windows"), json!("linux"), "os = windows"),
        (
            "host/arch",
            json!("aarch64"),
            json!("x86_64"),
            "arch = aarch64",
        ),
        (
            "host/page_bytes",
            json!(65536),
            json!(4096),
            "page-size = 64KiB",
        ),
        (
            pageable,
            json!(true),
            json!(false),
            "pageable-memory-access = true",
        ),
        (
            "devices/0/memory_bytes",
            json!(12u64 << 30),
            json!(8u64 << 30),
            "12.0 GiB",
        ),
    ];
    for (fact, red, green, words) in facts {
        let runs = [
            night(1).with(fact, red).tests("a!"),
            night(2).with(fact, green).tests("a"),
        ];
        blocks(&runs).says(&format!("red on Spark ({words})"));
    }
}

#[test]
fn another_host_and_a_little_more_memory_are_the_same_device() {
    let other = night(2).with("host/name", "other");
    let other = other.with("devices/0/memory_bytes", (8u64 << 30) + (200 << 20));
    clears(&[night(1).tests("a!"), other.tests("a")]);
}

#[test]
fn a_report_that_lacks_a_fact_goes_with_its_own_host() {
    let with_pages = |run: Run, bytes: u64| run.with("host/page_bytes", bytes);
    let elsewhere = || {
        with_pages(night(3), 4096)
            .with("host/name", "other")
            .tests("a b")
    };
    let own = with_pages(night(2), 65536).filtered("b").tests("b");
    blocks(&[night(1).tests("a! b"), own, elsewhere()]).says("red on Spark (page-size = 64KiB)");
    clears(&[night(1).tests("a! b"), elsewhere()]);
}
