//! Changes the text inside an Office file.

use std::io::{Cursor, Write};
use std::ops::Range;

use roxmltree::{Document, Node};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::office::{self, above, is};

/// The file with `swap` applied to each paragraph, cell, sheet's name and link. `None` if that changes nothing, or it
/// is no Office file. A date that a cell holds as a number stays.
pub fn rewrite(bytes: &[u8], swap: &dyn Fn(&str) -> String) -> Option<Vec<u8>> {
    let (_, parts) = office::open(bytes)?;
    let mut parts: Vec<_> = parts.into_iter().collect();
    // OpenDocument wants this part first, and not compressed.
    parts.sort_by_key(|(name, _)| name != "mimetype");
    let options = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::default());
    let (mut zip, mut is_changed) = (ZipWriter::new(Cursor::new(Vec::new())), false);
    for (name, content) in &parts {
        let swapped = office::parse(name, content).and_then(|xml| swapped(&xml, swap));
        is_changed |= swapped.is_some();
        let method = if name == "mimetype" {
            CompressionMethod::Stored
        } else {
            CompressionMethod::Deflated
        };
        zip.start_file(name.as_str(), options.compression_method(method))
            .ok()?;
        zip.write_all(swapped.as_ref().map_or(content, String::as_bytes))
            .ok()?;
    }
    is_changed.then_some(zip.finish().ok()?.into_inner())
}

fn swapped(xml: &Document, swap: &dyn Fn(&str) -> String) -> Option<String> {
    let mut edits: Vec<(Range<usize>, String)> = Vec::new();
    let texts: Vec<_> = xml.descendants().filter(|node| is_words(*node)).collect();
    let paragraph = |node: &Node| above(*node, &["p", "h", "si", "is"]).unwrap_or(*node).id();
    for runs in texts.chunk_by(|one, next| paragraph(one) == paragraph(next)) {
        let old: Vec<_> = runs.iter().filter_map(Node::text).collect();
        let (whole, mut new) = (
            swap(&old.concat()),
            Vec::from_iter(old.iter().map(|it| swap(it))),
        );
        // An editor may split a paragraph into runs in the middle of a word.
        if new.concat() != whole {
            new.fill(String::new());
            new[0] = whole;
        }
        let changed = runs
            .iter()
            .zip(new)
            .filter(|(run, new)| run.text() != Some(new));
        edits.extend(changed.map(|(run, new)| (run.range(), new)));
    }
    for node in xml.descendants() {
        let name = match node.attribute("TargetMode") {
            Some("External") => "Target",
            _ if is(node, &["sheet"]) => "name",
            _ => continue,
        };
        let old = node.attribute_node(name)?;
        let new = Some(swap(old.value())).filter(|new| new != old.value());
        edits.extend(new.map(|new| (old.range_value(), new)));
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (source, mut text, mut copied) = (xml.input_text(), String::new(), 0);
    for (range, new) in &edits {
        text += source.get(copied..range.start)?;
        let escaped = new
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        text += &escaped.replace('"', "&quot;").replace('\'', "&apos;");
        copied = range.end;
    }
    (!edits.is_empty()).then(|| text + &source[copied..])
}

fn is_words(node: Node) -> bool {
    let is_index = || {
        let cell = above(node, &["v"]).and_then(|value| value.parent());
        cell.is_some_and(|cell| cell.attribute("t") == Some("s"))
    };
    node.is_text() && office::shown(node).is_some() && !is_index()
}
