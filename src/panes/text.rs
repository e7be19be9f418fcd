//! Fits styled text into cells. All text passes through here, and no control code gets past.

use std::borrow::Cow;

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

pub type Text = Line<'static>;

pub fn span(text: impl ToString, colour: Color) -> Span<'static> {
    text.to_string().fg(colour)
}

pub fn line(text: impl ToString, colour: Color) -> Text {
    span(text, colour).into()
}

pub fn bold(text: impl ToString, colour: Color) -> Text {
    span(text, colour).bold().into()
}

/// The text in exactly `width` cells, of which the last is blank.
pub fn cell(text: impl Into<Text>, width: usize) -> Vec<Span<'static>> {
    let mut text = cut(&text.into(), width.saturating_sub(1));
    text.push_span(" ".repeat(width.saturating_sub(text.width())));
    text.spans
}

struct Glyph<'a> {
    text: Cow<'a, str>,
    style: Style,
    width: usize,
}

/// Control codes are shown rather than dropped, so that nothing can hide behind one.
fn glyphs<'a>(line: &'a Line) -> impl Iterator<Item = Glyph<'a>> {
    line.spans.iter().flat_map(move |span| {
        span.content.graphemes(true).map(move |text| {
            let text = match text.chars().find(|c| c.is_control()) {
                None => text.into(),
                Some('\t') => "    ".into(),
                Some(code @ '\0'..' ') => {
                    char::from_u32(0x2400 + u32::from(code)).unwrap_or('�').to_string().into()
                }
                Some(_) => Cow::from("�"),
            };
            Glyph { width: text.width(), text, style: line.style.patch(span.style) }
        })
    })
}

fn join<'a>(glyphs: impl IntoIterator<Item = Glyph<'a>>) -> Text {
    let mut line = Line::default();
    for glyph in glyphs {
        match line.spans.last_mut() {
            Some(last) if last.style == glyph.style => last.content.to_mut().push_str(&glyph.text),
            _ => line.push_span(Span::styled(glyph.text.into_owned(), glyph.style)),
        }
    }
    line
}

/// The line in at most `width` cells, with an ellipsis if some of it is missing.
pub fn cut(line: &Line, width: usize) -> Text {
    let (mut kept, mut used): (Vec<Glyph>, _) = (Vec::new(), 0);
    for glyph in glyphs(line) {
        if used + glyph.width > width {
            while used >= width
                && let Some(last) = kept.pop()
            {
                used -= last.width;
            }
            kept.extend((width > 0).then(|| Glyph { text: "…".into(), width: 1, ..glyph }));
            break;
        }
        used += glyph.width;
        kept.push(glyph);
    }
    join(kept)
}

/// Breaks the line between words where it can. Rows after the first are indented.
pub fn wrap(line: &Line, width: usize, indent: usize) -> Vec<Text> {
    let indent = indent.min(width / 2);
    let (mut rows, mut row, mut used): (_, Vec<Glyph>, _) = (Vec::new(), Vec::new(), 0);
    // Where the row's last word begins, unless that is too early to be worth a break.
    let mut word = None;
    for glyph in glyphs(line) {
        let is_blank = glyph.text == " ";
        if used + glyph.width > width && used > indent {
            let carried = row.split_off(word.take().filter(|_| !is_blank).unwrap_or(row.len()));
            rows.push(join(row));
            let margin =
                Glyph { text: " ".repeat(indent).into(), style: Style::new(), width: indent };
            row = std::iter::once(margin).chain(carried).collect();
            used = row.iter().map(|glyph| glyph.width).sum();
            if is_blank {
                continue;
            }
        }
        used += glyph.width;
        row.push(glyph);
        if is_blank && used > indent + width / 4 {
            word = Some(row.len());
        }
    }
    rows.push(join(row));
    rows
}

pub fn paragraphs(text: &str, colour: Color, width: usize) -> Vec<Text> {
    text.lines().flat_map(|text| wrap(&line(text, colour), width, 0)).collect()
}

/// A label, and beside it a value of any number of lines.
pub fn labelled(
    label: Span<'static>,
    values: impl IntoIterator<Item = Text>,
    indent: usize,
    width: usize,
) -> Vec<Text> {
    let mut label = Some(label);
    let rows = values.into_iter().flat_map(|value| {
        let label = label.take().unwrap_or_default();
        let gap = " ".repeat(indent.saturating_sub(label.width()).max(1));
        wrap(&[label, gap.into()].into_iter().chain(value.spans).collect(), width, indent)
    });
    rows.collect()
}

/// At most `most` of the rows, with an ellipsis if there were more.
pub fn first_rows(mut rows: Vec<Text>, most: usize, width: usize) -> Vec<Text> {
    if rows.len() > most {
        rows.truncate(most);
        if let Some(last) = rows.last_mut() {
            let style = last.spans.last().map_or_default(|span| span.style);
            last.push_span(Span::styled("…", style));
            *last = cut(last, width);
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_fitted_by_cells_and_control_codes_are_shown() {
        assert_eq!(cut(&"日本語です".into(), 6).to_string(), "日本…");
        assert_eq!(cut(&"a\x1b[2J\u{9b}".into(), 9).to_string(), "a␛[2J�");
        let rows = wrap(&"one two three abcdefghijkl".into(), 9, 2);
        let rows: Vec<_> = rows.iter().map(|row| row.to_string()).collect();
        assert_eq!(rows, ["one two ", "  three ", "  abcdefg", "  hijkl"]);
    }
}
