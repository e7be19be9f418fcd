//! Takes out of a program's output what alacritty's parser ignores, or would follow without bound.

const ESC: u8 = 0x1b;
const BEL: u8 = 0x07;
const CAN: u8 = 0x18;
const SUB: u8 = 0x1a;

/// Twice what OSC 7501 allows. The rest of a longer string is dropped.
const MAX_OSC_BYTES: usize = 8192;

/// Ends, with no effect, a sequence whose start the parser has already seen.
const CANCEL: Piece = Piece::Bytes(&[CAN]);

pub enum Piece<'a> {
    /// For the parser.
    Bytes(&'a [u8]),
    /// An operating system command, and the terminator that a reply should use.
    Osc { body: &'a [u8], terminator: &'static str },
    /// XTVERSION.
    VersionQuery,
    /// REP: the last character again, this many times.
    Repeat(u16),
}

/// Follows the parser's states, so that the two agree on where a sequence starts and ends.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Ground,
    Escape,
    EscapeIntermediate,
    /// `marker` is the last private or intermediate byte, and `number` joins all the digits.
    Csi {
        marker: Option<u8>,
        number: u16,
    },
    Osc,
    /// DCS, SOS, PM or APC, which the parser skips without storing.
    OtherString,
}

#[derive(Default)]
pub struct Scanner {
    state: State,
    osc: Vec<u8>,
    inside_character: bool,
}

impl Scanner {
    /// The output so far ends with a whole sequence or character.
    pub fn at_rest(&self) -> bool {
        self.state == State::Ground && !self.inside_character
    }

    pub fn scan(&mut self, bytes: &[u8], mut emit: impl FnMut(Piece)) {
        // The parser can lose what follows a split character, unless it gets the rest on its own.
        let rest_of_character = bytes.iter().take(3).take_while(|&&byte| byte >> 6 == 0b10).count();
        let (head, tail) = bytes.split_at(rest_of_character);
        self.scan_part(head, &mut emit);
        self.scan_part(tail, &mut emit);
        self.inside_character = bstr::decode_last_utf8(bytes).0.is_none();
    }

    fn scan_part(&mut self, bytes: &[u8], emit: &mut impl FnMut(Piece)) {
        // The bytes from `kept` to `at` are still to be given to the parser.
        let (mut kept, mut at) = (0, 0);
        while at < bytes.len() {
            if self.state == State::Ground {
                let Some(text) = memchr::memchr(ESC, &bytes[at..]) else { break };
                at += text;
            }
            let byte = bytes[at];
            let next = self.state.after(byte);
            match (self.state, next) {
                (State::Osc, State::Osc) => {
                    if byte >= b' ' && self.osc.len() < MAX_OSC_BYTES {
                        self.osc.push(byte);
                    }
                    kept = at + 1;
                }
                (State::Osc, _) => {
                    if matches!(byte, BEL | ESC) {
                        let terminator = if byte == BEL { "\x07" } else { "\x1b\\" };
                        emit(Piece::Osc { body: &self.osc, terminator });
                    }
                    self.osc.clear();
                    kept = if byte == ESC { at } else { at + 1 };
                }
                (_, State::Osc) => {
                    emit(Piece::Bytes(&bytes[kept..at]));
                    emit(CANCEL);
                    kept = at + 1;
                }
                (State::Csi { marker: Some(b'>'), number: 0 }, _) if byte == b'q' => {
                    emit(Piece::Bytes(&bytes[kept..=at]));
                    emit(Piece::VersionQuery);
                    kept = at + 1;
                }
                (State::Csi { marker: None, number }, _) if byte == b'b' => {
                    emit(Piece::Bytes(&bytes[kept..at]));
                    emit(CANCEL);
                    emit(Piece::Repeat(number.max(1)));
                    kept = at + 1;
                }
                _ => {}
            }
            self.state = next;
            at += 1;
        }
        emit(Piece::Bytes(&bytes[kept..]));
    }
}

impl State {
    #[inline]
    fn after(self, byte: u8) -> Self {
        match (self, byte) {
            (_, ESC) => Self::Escape,
            (_, CAN | SUB) | (Self::Osc, BEL) => Self::Ground,
            (Self::Escape, b'[') => Self::Csi { marker: None, number: 0 },
            (Self::Escape, b']') => Self::Osc,
            (Self::Escape, b'P' | b'X' | b'^' | b'_') => Self::OtherString,
            (Self::Escape, b' '..=b'/') => Self::EscapeIntermediate,
            (Self::Escape | Self::EscapeIntermediate, b'0'..=b'~') => Self::Ground,
            (Self::Csi { marker, number }, b'0'..=b'9') => {
                let number = number.saturating_mul(10).saturating_add(u16::from(byte - b'0'));
                Self::Csi { marker, number }
            }
            (Self::Csi { number, .. }, b' '..=b'/' | b'<'..=b'?') => {
                Self::Csi { marker: Some(byte), number }
            }
            (Self::Csi { .. }, b'@'..=b'~') => Self::Ground,
            _ => self,
        }
    }
}
