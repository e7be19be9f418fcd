//! Learns how the person's terminal shows pictures, from its answers and its variables.

use ratatui_image::picker::ProtocolType;
use ratatui_image::picker::cap_parser::Response;

use crate::app::picture::Graphics;
use crate::workers::process::Env;

/// Kitty's graphics, the device's attributes (which name sixel), and the size of a cell.
const QUESTIONS: &str = "\x1b_Gi=31,s=1,v=1,a=q,t=d,f=24;AAAA\x1b\\\x1b[c\x1b[16t";

pub struct Probe {
    protocol: Option<ProtocolType>,
    /// The variables have settled the protocol, whatever the terminal claims.
    settled: bool,
    cell: Option<(u16, u16)>,
}

impl Probe {
    pub fn new(env: &Env) -> Self {
        let has = |name, part| env.get(name).is_some_and(|v| v.to_string_lossy().contains(part));
        // A multiplexer answers for itself, and may have a terminal without graphics around it.
        let is_nested = has("TMUX", "/") || has("TERM", "tmux") || has("TERM", "screen");
        // These claim kitty's protocol, but lack the placeholders that ratatui-image draws with.
        let speaks_iterm2 = has("TERM_PROGRAM", "iTerm")
            || has("LC_TERMINAL", "iTerm")
            || has("TERM_PROGRAM", "WezTerm")
            || has("KONSOLE_VERSION", "");
        let protocol = (speaks_iterm2 && !is_nested).then_some(ProtocolType::Iterm2);
        Self { protocol, settled: is_nested || speaks_iterm2, cell: None }
    }

    pub fn questions(&self) -> &'static str {
        if self.settled { "\x1b[16t" } else { QUESTIONS }
    }

    pub fn hear(&mut self, answer: &Response) {
        match answer {
            Response::CellSize(cell) => self.cell = *cell,
            _ if self.settled => {}
            Response::Kitty => self.protocol = Some(ProtocolType::Kitty),
            Response::Sixel => self.protocol = self.protocol.or(Some(ProtocolType::Sixel)),
            _ => {}
        }
    }

    /// The window's size comes first, because it follows a change of font.
    pub fn graphics(&self) -> Graphics {
        let measured = crossterm::terminal::window_size().ok().and_then(|window| {
            let cell = (
                window.width.checked_div(window.columns)?,
                window.height.checked_div(window.rows)?,
            );
            (cell.0 > 0 && cell.1 > 0).then_some(cell)
        });
        match (self.protocol, measured.or(self.cell)) {
            (Some(protocol), Some((width, height))) => {
                Graphics { protocol, cell: (width.into(), height.into()) }
            }
            _ => Graphics::HALF_BLOCKS,
        }
    }
}
