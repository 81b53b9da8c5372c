//! What a font of a PDF says of its codes: their letters, and their widths, by which words are told apart.

use std::collections::BTreeMap;

use lopdf::{Dictionary, Encoding, Object};
use unicode_normalization::char::decompose_compatible;

use super::{LARGEST_STREAM, Pdf};

/// Widths are given in thousandths of the font's size.
pub(super) const UNIT: f32 = 0.001;

pub(super) struct Font<'a> {
    encoding: Option<Encoding<'a>>,
    bytes_of_a_code: usize,
    /// By the first code of each range: its last code, and the width of each.
    widths: BTreeMap<u32, (u32, f32)>,
    /// The standard fonts give none. With 0, each move along a line counts as a blank.
    usual_width: f32,
}

impl<'a> Font<'a> {
    pub(super) fn new(pdf: &'a Pdf<'a>, font: &'a Dictionary) -> Self {
        let array = |holder, key| pdf.get(holder, key).and_then(|it| it.as_array().ok());
        let number = |holder, key| pdf.get(holder, key).and_then(|it| pdf.number(it));
        let resolved = |object| pdf.file.dereference(object).map_or(object, |(_, it)| it);
        let inner =
            array(font, "DescendantFonts").and_then(|all| resolved(all.first()?).as_dict().ok());
        let matrix = pdf
            .get(font, "FontMatrix")
            .and_then(|it| pdf.numbers::<6>(it));
        let unit = matrix.map_or(UNIT, |matrix| matrix[0]);
        let each = |first: f32, list: &'a [Object]| {
            let codes = (first as u32..u32::MAX).zip(list);
            codes.filter_map(move |(code, width)| Some((code, (code, pdf.number(width)? * unit))))
        };
        let mut widths = BTreeMap::new();
        if let Some((first, list)) = number(font, "FirstChar").zip(array(font, "Widths")) {
            widths.extend(each(first, list));
        }
        // Each entry is `FIRST [WIDTH…]` or `FIRST LAST WIDTH`.
        let mut entries = inner
            .and_then(|inner| array(inner, "W"))
            .into_iter()
            .flatten();
        while let Some((first, next)) = entries
            .next()
            .and_then(|it| pdf.number(it))
            .zip(entries.next())
        {
            if let Ok(list) = resolved(next).as_array() {
                widths.extend(each(first, list));
            } else if let Some((last, width)) = pdf
                .number(next)
                .zip(entries.next().and_then(|it| pdf.number(it)))
            {
                widths.insert(first as u32, (last as u32, width * unit));
            }
        }
        // A composite font without this map would be read as Latin letters, and wrongly.
        let is_readable = inner.is_none() || font.has(b"ToUnicode") || !is_identity(pdf, font);
        let encoding = font.get_font_encoding_with_limit(&pdf.file, LARGEST_STREAM);
        Self {
            encoding: encoding.ok().filter(|_| is_readable),
            bytes_of_a_code: if inner.is_some() { 2 } else { 1 },
            widths,
            usual_width: inner.map_or(0.0, |inner| number(inner, "DW").unwrap_or(1000.0) * unit),
        }
    }

    /// The letters, and whether each code gave one.
    pub(super) fn read(&self, codes: &[u8]) -> (String, bool) {
        let text = self
            .encoding
            .as_ref()
            .and_then(|it| it.bytes_to_string(codes).ok());
        let text = text.unwrap_or_default();
        let known = text
            .chars()
            .filter(|c| !matches!(*c, '\0' | char::REPLACEMENT_CHARACTER));
        let is_whole = known.count() >= self.count(codes);
        (as_typed(&text), is_whole)
    }

    pub(super) fn count(&self, codes: &[u8]) -> usize {
        codes.len() / self.bytes_of_a_code
    }

    /// In sizes of the font.
    pub(super) fn width(&self, codes: &[u8]) -> f32 {
        let width = |bytes: &[u8]| {
            let code = bytes
                .iter()
                .fold(0, |code, byte| code << 8 | u32::from(*byte));
            match self.widths.range(..=code).next_back() {
                Some((_, (last, width))) if code <= *last => *width,
                _ => self.usual_width,
            }
        };
        codes.chunks(self.bytes_of_a_code).map(width).sum()
    }
}

/// Writers give `ﬁ` for `fi`, and the radical `⽉` for the word `月`, since each pair shares a glyph.
fn as_typed(text: &str) -> String {
    let mut typed = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '\u{2e80}'..='\u{2fdf}' | '\u{fb00}'..='\u{fb06}' => {
                decompose_compatible(letter, |it| typed.push(it))
            }
            _ => typed.push(letter),
        }
    }
    typed
}

fn is_identity(pdf: &Pdf, font: &Dictionary) -> bool {
    let name = pdf.get(font, "Encoding").and_then(|it| it.as_name().ok());
    name.is_none_or(|name| name.starts_with(b"Identity"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn ligatures_and_radicals_are_read_as_they_were_typed() {
        assert_eq!(super::as_typed("oﬃce 11⽉ m²"), "office 11月 m²");
    }
}
