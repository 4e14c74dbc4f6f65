//! Decoding a file, and showing other people's text.

use vetgate_model::text::{one_line, visible};
use vetgate_report::{Look, csv_row, edit_text, paragraph, table};

use crate::check::inert;
use crate::input::{decoded, text, words};

pub(super) fn decode(bytes: &[u8]) -> Option<()> {
    let text = decoded(bytes)?;
    assert!(!text.contains('\r') && !text.starts_with('\u{FEFF}'));
    let marked = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 = |unit: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(unit).collect::<Vec<_>>();
    for saved in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        assert_eq!(decoded(&saved).as_ref(), Some(&text));
    }
    Some(())
}

pub(super) fn inert_text(bytes: &[u8]) -> Option<()> {
    let (text, width) = (text(bytes)?, 1 + bytes.len() % 90);
    let (shown, line) = (visible(text), one_line(text, width));
    assert_eq!(visible(&shown), shown);
    assert!(line.chars().count() <= width && !line.contains(['\n', '\t']));
    let (look, cells) = (Look { width, colour: false }, words(text));
    let row = csv_row(&cells);
    assert!(!row.trim_start_matches('"').starts_with(['=', '+', '-', '@']));
    assert_eq!(row.matches('"').count() % 2, 0);
    let rows: Vec<_> = cells.chunks_exact(2).map(<[_]>::to_vec).collect();
    inert(shown);
    inert(line);
    inert(row.strip_suffix("\r\n").expect("a row ends its line"));
    inert(paragraph(text, 2, look));
    inert(table(&["one", "other"], &rows, look));
    inert(edit_text("heading", cells.first()?, cells.last()?, look));
    Some(())
}
