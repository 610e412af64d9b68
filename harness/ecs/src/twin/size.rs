//! A task's `cpu` and `memory`, which are text and may carry a unit.

use serde_json::Value;

/// Each member with the unit that stands for 1024.
pub(super) const UNITS: [(&str, &str); 2] = [("cpu", "vcpu"), ("memory", "gb")];

pub(super) fn cpu(task: &Value) -> Option<i64> {
    amount(task["cpu"].as_str()?, "vcpu")
}

/// The task's memory in MiB, if it states a readable amount.
pub(super) fn memory(task: &Value) -> Option<i64> {
    amount(task["memory"].as_str()?, "gb")
}

/// A plain whole number, or a decimal number of `unit`.
pub(super) fn amount(text: &str, unit: &str) -> Option<i64> {
    text.parse::<i32>().ok().map(i64::from).or_else(|| scaled(text, unit))
}

/// 1024 times the number before `unit`, if that is whole. The unit's case and spacing are free.
pub(super) fn scaled(text: &str, unit: &str) -> Option<i64> {
    let (digits, suffix) = text.split_at(text.find(|c: char| c != '.' && !c.is_ascii_digit())?);
    let amount = digits.parse::<f64>().ok()? * 1024.0;
    let is_whole = amount.fract() == 0.0 && amount <= f64::from(i32::MAX);
    (is_whole && suffix.trim().eq_ignore_ascii_case(unit)).then_some(amount as i64)
}

/// Whether Fargate offers this pair of CPU units and MiB.
pub(super) fn is_fargate_size(cpu: i64, memory: i64) -> bool {
    let (least, most, step) = match cpu {
        256 => return matches!(memory, 512 | 1024 | 2048),
        512 => (1, 4, 1),
        1024 => (2, 8, 1),
        2048 => (4, 16, 1),
        4096 => (8, 30, 1),
        8192 => (16, 60, 4),
        16384 => (32, 120, 8),
        32768 => return [60, 120, 244].map(|gigabytes| gigabytes * 1024).contains(&memory),
        _ => return false,
    };
    (least * 1024..=most * 1024).contains(&memory) && memory % (step * 1024) == 0
}
