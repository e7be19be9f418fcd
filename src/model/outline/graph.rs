//! Which of a plan's tasks waits for which.

use std::sync::LazyLock;

use regex::Regex;

use super::Part;
use crate::model::{Problem, pattern};

static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)[,;&]|\band\b"));
static NOUN: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:(?:task|step|part|phase)s?)?[ #]*"));
/// A remark in brackets, which may hold separators of its own.
static REMARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"\([^)]*\)"));

/// Fills in each part's `after` from the lines that it `needs`.
pub fn link(parts: &mut [Part], needs: &[Vec<String>]) -> Result<(), Problem> {
    for (index, part) in parts.iter().enumerate() {
        if parts[..index].iter().any(|other| other.label.eq_ignore_ascii_case(&part.label)) {
            return Err(Problem::usage(format!("the plan has two tasks numbered {}", part.label)));
        }
    }
    for (index, lines) in needs.iter().enumerate() {
        let mut after = Vec::new();
        for line in lines {
            after.extend(named(parts, line).map_err(|name| {
                let label = &parts[index].label;
                Problem::usage(format!(
                    "task {label} depends on `{name}`, which is not in the plan"
                ))
                .hint("name tasks by their numbers or titles, with commas between")
            })?);
        }
        // One subtask may wait for another of the same task.
        let own = format!("{}.", parts[index].label);
        after.retain(|need| *need != index || !lines.iter().any(|line| line.contains(&own)));
        after.sort_unstable();
        after.dedup();
        parts[index].after = after;
    }
    cycle(parts).map_or(Ok(()), |cycle| {
        let labels = Vec::from_iter(cycle.iter().map(|index| parts[*index].label.as_str()));
        Err(Problem::usage(format!(
            "the plan's tasks depend on each other in a cycle: {}",
            labels.join(" → ")
        )))
    })
}

/// The parts that a line names. The error is the name that fits none.
fn named(parts: &[Part], line: &str) -> Result<Vec<usize>, String> {
    let find = |name: &str| {
        let name = name.trim_matches([' ', '`', '*']).to_lowercase();
        let label = NOUN.replace(&name, "");
        let titled = || parts.iter().position(|part| part.title.to_lowercase() == name);
        let labelled =
            |label: &str| parts.iter().position(|it| it.label.eq_ignore_ascii_case(label));
        // A subtask is done when the task that it stands under is.
        labelled(&label).or_else(titled).or_else(|| labelled(label.split_once('.')?.0))
    };
    // A title may hold a comma, or "and".
    if let Some(only) = find(line) {
        return Ok(vec![only]);
    }
    let line = REMARK.replace_all(line, "");
    let is_nothing = |name: &&str| {
        ["", "none", "nothing", "n/a", "-", "–", "—"].contains(&name.to_lowercase().as_str())
    };
    let mut found = Vec::new();
    for name in SEPARATOR.split(&line).map(str::trim).filter(|name| !is_nothing(name)) {
        let range = name.split_once(['-', '–']).and_then(|(from, to)| find(from).zip(find(to)));
        let range = find(name).map(|one| (one, one)).or(range.filter(|(from, to)| from <= to));
        found.extend(range.map(|(from, to)| from..=to).ok_or(name)?);
    }
    Ok(found)
}

/// A path of parts that ends where it began, if there is one.
fn cycle(parts: &[Part]) -> Option<Vec<usize>> {
    let mut is_free = vec![false; parts.len()];
    while let Some(next) = (0..parts.len())
        .find(|&index| !is_free[index] && parts[index].after.iter().all(|&need| is_free[need]))
    {
        is_free[next] = true;
    }
    // Each part that is left waits for another that is left.
    let mut path = vec![is_free.iter().position(|is_free| !is_free)?];
    loop {
        let next = *parts[*path.last()?].after.iter().find(|&&need| !is_free[need])?;
        let first = path.iter().position(|&seen| seen == next);
        path.push(next);
        if let Some(first) = first {
            return Some(path.split_off(first));
        }
    }
}
