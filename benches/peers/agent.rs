//! The stand-in agent, which is the same program under every host. It echoes keys, and does what it
//! is told through a socket.

use std::io::{BufRead, BufReader, Read, Write, stdin};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

pub const ROLE: &str = "stand-in";
pub const HISTORY_LINES: usize = 10_000;
pub const FLOOD_BYTES: usize = 32_000_000;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 30);
const WORDS: &str = "parse request cache worker index stream buffer commit route token value \
    layout render socket thread config module handle update review";

/// What a key is echoed as, over the last echo. Nothing else on any screen is Greek.
pub fn echo_of(key: u8) -> char {
    char::from_u32(u32::from('α') + u32::from(key % 24)).unwrap_or('α')
}

/// Each order is a line, and is answered by a line once it has been carried out.
pub fn run(folder: &Path, number: u32) -> Result<()> {
    let mut modes = tcgetattr(stdin())?;
    modes.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
    tcsetattr(stdin(), OptionalActions::Now, &modes)?;
    thread::spawn(|| {
        let mut key = [0];
        while stdin().read_exact(&mut key).is_ok() {
            let _ = show(&format!("\r{}", echo_of(key[0])));
        }
    });
    let mut line = UnixStream::connect(folder.join("agents"))?;
    writeln!(line, "{number}")?;
    static FLOODING: AtomicBool = AtomicBool::new(false);
    let mut flood = None;
    for order in BufReader::new(line.try_clone()?).lines() {
        let mut answer = 0;
        match order?.split_once(' ').unwrap_or_default() {
            ("history", _) => show(&history(number))?,
            ("redraw", frames) => redraw(number, frames.parse()?)?,
            ("flood", last_line) => {
                std::io::copy(&mut std::fs::File::open(folder.join("log"))?, &mut Screen)?;
                show(&format!("{last_line}\n"))?;
            }
            ("pour", "on") => {
                FLOODING.store(true, Ordering::Relaxed);
                flood = Some(thread::spawn(|| {
                    let text = log(64 << 10);
                    let goes_on = || FLOODING.load(Ordering::Relaxed) && show(&text).is_ok();
                    std::iter::repeat_with(goes_on).take_while(|on| *on).count() * text.len()
                }));
            }
            ("pour", "off") => {
                FLOODING.store(false, Ordering::Relaxed);
                answer = flood.take().and_then(|flood| flood.join().ok()).unwrap_or(0);
            }
            (order, _) => bail!("no such order: {order}"),
        }
        writeln!(line, "{answer}")?;
    }
    Ok(())
}

/// Standard output, without its buffer.
struct Screen;

impl Write for Screen {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        Ok(rustix::io::write(rustix::stdio::stdout(), bytes)?)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn show(text: &str) -> std::io::Result<()> {
    Screen.write_all(text.as_bytes())
}

/// Text that compresses no better than a real log does.
pub struct Prose {
    state: u64,
    words: Vec<&'static str>,
}

impl Prose {
    pub fn new(seed: u32) -> Self {
        Self { state: seed.into(), words: WORDS.split(' ').collect() }
    }

    pub fn number(&mut self, below: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.state >> 33) as usize % below
    }

    pub fn word(&mut self) -> &'static str {
        let at = self.number(self.words.len());
        self.words[at]
    }

    pub fn text(&mut self, length: usize) -> String {
        let mut text = format!("{:06x}", self.number(1 << 24));
        while text.len() < length {
            text = text + " " + self.word();
        }
        text[..length].into()
    }
}

/// Lines of 44 cells, which wrap in no host's pane.
fn history(number: u32) -> String {
    let mut prose = Prose::new(number);
    let line = |at| format!("\x1b[3{}mline {at:05}\x1b[m {}\n", 1 + at % 6, prose.text(33));
    (0..HISTORY_LINES).map(line).collect()
}

/// Lines of 80 cells on average, each with three coloured parts.
pub fn log(bytes: usize) -> String {
    let (mut prose, mut text) = (Prose::new(0), String::new());
    while text.len() < bytes {
        let (level, length) =
            (["32mINFO", "1;33mWARN", "1;31mFAIL"][prose.number(3)], prose.number(60));
        text += &format!(
            "\x1b[2m12:{:02}:{:02}.{:03}\x1b[0m \x1b[{level}\x1b[0m \x1b[36m{}::{}\x1b[0m {}\n",
            prose.number(60),
            prose.number(60),
            prose.number(1000),
            prose.word(),
            prose.word(),
            prose.text(18 + length),
        );
    }
    text
}

/// Erases and draws twelve lines, as agents' interfaces do. Agents are out of step with each other.
fn redraw(number: u32, frames: u32) -> Result<()> {
    let mut prose = Prose::new(number);
    let labels = Vec::from_iter((0..12).map(|_| prose.text(16)));
    let start = Instant::now() + FRAME * (number * 13 % 32) / 32;
    show(&"\n".repeat(labels.len()))?;
    for frame in 0..frames {
        thread::sleep((start + FRAME * frame).saturating_duration_since(Instant::now()));
        let mut text = format!("\x1b[{}A", labels.len());
        for (row, label) in (0..).zip(&labels) {
            let bar = "=".repeat(((frame + row) % 13) as usize);
            text += &format!(
                "\x1b[2K\x1b[36m{label}\x1b[m [{bar:<12}] \x1b[1mf{number}:{frame:04}\x1b[m\n"
            );
        }
        show(&text)?;
    }
    Ok(())
}
