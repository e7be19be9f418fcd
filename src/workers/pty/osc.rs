//! Operating system commands: status reports, titles, notifications and colour queries.
//!
//! All others are dropped, so a program cannot reach the clipboard or change the palette.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT;

use super::device::Device;
use super::signal::{Signal, Status, StatusState};

/// A program has a few parts with a status of their own, such as background jobs.
const MAX_STATUSES: usize = 64;
/// xterm's first sixteen colours. The person's own are not known here.
const BASIC_COLOURS: [u32; 16] = [
    0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5, 0x7f7f7f,
    0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
];

impl Device {
    pub fn osc(&mut self, body: &[u8], terminator: &str) {
        let body = String::from_utf8_lossy(body);
        let Some((command, rest)) = body.split_once(';') else { return };
        match command {
            "0" | "2" => self.retitle(printable(rest)),
            "4" => {
                let mut fields = rest.split(';');
                while let (Some(index), Some(value)) = (fields.next(), fields.next()) {
                    if let (Ok(index), "?") = (index.parse(), value) {
                        self.report_colour(&format!("4;{index}"), palette(index), terminator);
                    }
                }
            }
            "10" | "11" | "12" => {
                // Further fields ask about the next colours in turn. The last is the cursor's.
                let (text, back) = (self.colours.foreground, self.colours.background);
                let colours = [("10", text), ("11", back), ("12", text)];
                let asked = colours.into_iter().skip_while(|(name, _)| *name != command);
                for ((name, colour), value) in asked.zip(rest.split(';')) {
                    if value == "?" {
                        self.report_colour(name, colour, terminator);
                    }
                }
            }
            // A leading number marks another use of this command, such as a progress bar.
            "9" if rest.split(';').next().is_some_and(|first| first.parse::<u8>().is_err()) => {
                self.signals.push(Signal::Notification(printable(rest)));
            }
            "777" => {
                if let Some(text) = rest.strip_prefix("notify;") {
                    let text = printable(&text.replacen(';', ": ", 1));
                    self.signals.push(Signal::Notification(text));
                }
            }
            "7501" if rest == "?" => self.reply("\x1b]7501;?\x1b\\"),
            "7501" => {
                let Some(status) = parse_status(rest) else { return };
                let kept = &mut self.settings.statuses;
                kept.retain(|earlier| earlier.id != status.id);
                let is_over = status.id.is_some() && status.state == StatusState::Clear;
                if !is_over && (status.id.is_none() || kept.len() < MAX_STATUSES) {
                    kept.push(status.clone());
                }
                self.signals.push(Signal::Status(status));
            }
            _ => {}
        }
    }

    fn retitle(&mut self, title: String) {
        if title != self.settings.title {
            self.settings.title.clone_from(&title);
            self.signals.push(Signal::Title(title));
        }
    }

    fn report_colour(&mut self, name: &str, colour: [u8; 3], terminator: &str) {
        let [r, g, b] = colour.map(|part| u16::from(part) * 0x101);
        self.reply(&format!("\x1b]{name};rgb:{r:04x}/{g:04x}/{b:04x}{terminator}"));
    }
}

fn parse_status(fields: &str) -> Option<Status> {
    let field = |name: &str| {
        let value = fields.split(':').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        value.filter(|value| !value.is_empty())
    };
    let state = match field("state")? {
        "idle" => StatusState::Idle,
        "working" => StatusState::Working,
        "blocked" => StatusState::Blocked,
        "done" => StatusState::Done,
        "error" => StatusState::Error,
        "clear" => StatusState::Clear,
        _ => return None,
    };
    let message = field("msg").and_then(|text| STANDARD_PAD_INDIFFERENT.decode(text).ok());
    Some(Status {
        state,
        kind: field("kind").map(printable),
        id: field("id").map(printable),
        message: message.map(|bytes| printable(&String::from_utf8_lossy(&bytes))),
    })
}

/// Turns control characters into spaces.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn palette(index: u8) -> [u8; 3] {
    match index {
        0..16 => {
            let [_, r, g, b] = BASIC_COLOURS[usize::from(index)].to_be_bytes();
            [r, g, b]
        }
        16..232 => [36, 6, 1].map(|place| match (index - 16) / place % 6 {
            0 => 0,
            level => 55 + 40 * level,
        }),
        232.. => [8 + 10 * (index - 232); 3],
    }
}
