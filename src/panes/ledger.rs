//! An entry of the ledger, with the reason and the evidence of a decision below it.

use super::text::{Text, cell, span, wrap};
use crate::app::Theme;
use crate::model::{Actor, Entry, Timestamp, clock, one_line};

const MAX_NAME_WIDTH: usize = 16;
const KIND_WIDTH: usize = 10;
const MAX_DETAIL_CHARS: usize = 600;

pub struct Rows<'a> {
    /// When the task was added. With none, every task is shown, by the calendar.
    since: Option<Timestamp>,
    /// The time, the task or route, who decided, and the kind of entry.
    columns: [usize; 4],
    theme: &'a Theme,
}

impl<'a> Rows<'a> {
    pub fn new(entries: &[Entry], since: Option<Timestamp>, theme: &'a Theme) -> Self {
        let name = entries.iter().rev().find_map(|entry| entry.name.as_ref());
        let name = name.map_or(0, |name| span(name, theme.text).width());
        let who = name.clamp(Actor::Supervisor.to_string().len(), MAX_NAME_WIDTH) + 1;
        Self { since, columns: [if since.is_some() { 8 } else { 13 }, 5, who, KIND_WIDTH], theme }
    }

    pub fn of(&self, entry: &Entry, width: usize) -> Vec<Text> {
        let Self { since, columns, theme } = *self;
        let by_person = entry.by == Actor::Person;
        let (time, subject) = match since {
            Some(since) => {
                (clock(entry.at.since(since)), entry.route.map(|route| route.to_string()))
            }
            None => (entry.at.utc()[5..16].replace('T', " "), Some(entry.subject())),
        };
        let cells = [
            span(time, theme.muted),
            span(subject.unwrap_or_default(), theme.accent),
            span(entry.who(), if by_person { theme.leader } else { theme.muted }),
            span(&entry.kind, if by_person { theme.leader } else { theme.strong }),
        ];
        let mut row: Text =
            cells.into_iter().zip(columns).flat_map(|(it, width)| cell(it, width)).collect();
        row.push_span(span(one_line(&entry.detail, MAX_DETAIL_CHARS), theme.text));
        let mut rows = wrap(&row, width, columns.iter().sum());
        let indent = columns[0] + columns[1];
        for (label, note) in entry.notes() {
            let label = span(format!("{:indent$}{label:<5}", ""), theme.muted);
            let row = Text::from(vec![label, span(one_line(&note, MAX_DETAIL_CHARS), theme.text)]);
            rows.extend(wrap(&row, width, indent + 5));
        }
        rows
    }
}
