//! The scanner, with its normalising and decoding.

use vetgate_scan::{Scanner, decode_base64};

use crate::check::{apart, inert, or_inert};
use crate::input::{halves, text};

fn scanned(scanner: &Scanner, text: &str) {
    for passages in [scanner.scan_text(text), scanner.scan_prompt(text)] {
        apart(text, passages.into_iter().map(|it| it.span));
    }
    for finding in scanner.scan_document(text) {
        apart(text, finding.span.map(|it| it.start..it.end));
        inert(finding.message + &finding.excerpt);
    }
}

pub(super) fn scan_text(bytes: &[u8]) -> Option<()> {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
    for encoded in [BASE64_STANDARD.encode(bytes), BASE64_URL_SAFE_NO_PAD.encode(bytes)] {
        assert_eq!(decode_base64(&encoded).as_deref(), Some(bytes));
    }
    scanned(&Scanner::new(), text(bytes)?);
    Some(())
}

/// A file of rules, and a text.
pub(super) fn scan_rules(bytes: &[u8]) -> Option<()> {
    let ((rules, text), mut scanner) = (halves(bytes)?, Scanner::new());
    let outcome = or_inert(scanner.add_rules(rules));
    assert!(outcome.is_some() || scanner.version() == Scanner::new().version());
    scanned(&scanner, text);
    outcome
}
