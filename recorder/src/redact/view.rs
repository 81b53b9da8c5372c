//! Text with its colours or line breaks taken out, and the way back to the original.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

const COLOUR: &str = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\(B";
/// With the indentation, table border or backslash that a program puts around it when it wraps a
/// line.
const LINE_BREAK: &str = r"(?:[ \t\\|]|│)*(?:\r?\n|\r)(?:[ \t|]|│)*";

pub(super) struct View {
    pub bytes: Vec<u8>,
    /// Where each kept run starts, here and in the original.
    runs: Vec<(usize, usize)>,
}

impl View {
    pub fn without_colours(text: &[u8]) -> Self {
        static GAP: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(COLOUR).expect("a built-in pattern"));
        Self::without(&GAP, text)
    }

    /// Without colours too.
    pub fn without_line_breaks(text: &[u8]) -> Self {
        static GAP: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(&format!("{COLOUR}|{LINE_BREAK}")).expect("a built-in pattern")
        });
        Self::without(&GAP, text)
    }

    fn without(gap: &Regex, text: &[u8]) -> Self {
        let mut view = Self {
            bytes: Vec::with_capacity(text.len()),
            runs: Vec::new(),
        };
        let mut from = 0;
        for gap in gap
            .find_iter(text)
            .map(|gap| gap.range())
            .chain(std::iter::once(text.len()..text.len()))
        {
            view.runs.push((view.bytes.len(), from));
            view.bytes.extend_from_slice(&text[from..gap.start]);
            from = gap.end;
        }
        view
    }

    /// The original bytes of a range that is not empty, with the gaps inside it.
    pub fn original(&self, range: Range<usize>) -> Range<usize> {
        let locate = |at: usize| {
            let (here, there) = self.runs[self.runs.partition_point(|(start, _)| *start <= at) - 1];
            there + at - here
        };
        locate(range.start)..locate(range.end - 1) + 1
    }
}
