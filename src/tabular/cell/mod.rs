//! What one cell of text says.

pub(super) mod date;
pub(super) mod gaps;
pub(super) mod number;

use std::borrow::Cow;

use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Text without spaces at its ends, and with each accent joined to its letter (Unicode's NFC).
#[inline]
pub(super) fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}').trim();
    let is_tidy = text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes;
    if is_tidy { text.into() } else { text.nfc().collect() }
}

/// The words for false and for true.
pub(crate) const TRUTHS: [[&str; 2]; 11] = [
    ["false", "true"],
    ["no", "yes"],
    ["off", "on"],
    ["falsch", "wahr"],
    ["faux", "vrai"],
    ["falso", "verdadero"],
    ["nein", "ja"],
    ["non", "oui"],
    ["f", "t"],
    ["n", "y"],
    ["0", "1"],
];

#[inline]
pub(super) fn truth(text: &str) -> Option<bool> {
    let text = text
        .split_once(['.', ','])
        .filter(|(_, zeros)| matches!(*zeros, "0" | "00"))
        .map_or(text, |(whole, _)| whole);
    let side = |pair: &[&str; 2]| pair.iter().position(|word| word.eq_ignore_ascii_case(text));
    TRUTHS.iter().find_map(side).map(|side| side == 1)
}
