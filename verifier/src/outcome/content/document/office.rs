//! Word, Excel, PowerPoint and OpenDocument files. Each is a zip of XML parts and media.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use roxmltree::{Document, Node};
use zip::ZipArchive;

use super::super::{Budget, indent, nested};
use super::{Listing, sheet};

/// A part that tells the kind of file, and that kind's name.
const KINDS: [(&str, &str); 4] = [
    ("word/document.xml", "Word document"),
    (sheet::WORKBOOK, "Excel workbook"),
    ("ppt/presentation.xml", "PowerPoint presentation"),
    (OPEN_DOCUMENT, "OpenDocument file"),
];
const OPEN_DOCUMENT: &str = "META-INF/manifest.xml";
/// The parts are held in memory, and a parsed one takes several times its size.
const MOST_BYTES: u64 = 128 << 20;
const MOST_PARTS: usize = 20_000;
/// Previews, statistics and the state of the writer's window.
const SKIPPED_PARTS: [&str; 4] = [
    "docProps/app.xml",
    "docProps/thumbnail",
    "Thumbnails/",
    "settings.xml",
];
/// Their text is mostly prompts, such as "Click to edit".
const TEMPLATES: [&str; 3] = [
    "ppt/slideLayouts/",
    "ppt/slideMasters/",
    "ppt/notesMasters/",
];
/// Elements that say when and with what the file was saved.
const SKIPPED_ELEMENTS: [&str; 12] = [
    "created",
    "modified",
    "lastPrinted",
    "revision",
    "rsids",
    "docId",
    "fileVersion",
    "creation-date",
    "editing-duration",
    "editing-cycles",
    "generator",
    "document-statistic",
];
/// Beginnings of the names of attributes that are drawn anew, or that hold a time.
const SKIPPED_ATTRIBUTES: [&str; 5] = ["rsid", "paraId", "textId", "uid", "fontKey"];
/// Elements whose text is a position on the page.
const MEASURES: [&str; 4] = ["posOffset", "align", "pctWidth", "pctHeight"];
/// How far above a text its paragraph, cell or row is looked for.
const DEEPEST: usize = 32;

pub(super) type Parts = BTreeMap<String, Vec<u8>>;

/// The kind of file and its parts, if it is an Office file.
pub(super) fn open(bytes: &[u8]) -> Option<(&'static str, Parts)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).ok()?;
    let has = |name| archive.index_for_name(name).is_some();
    let is_office = (has("[Content_Types].xml") || has("mimetype")) && archive.len() <= MOST_PARTS;
    let (_, kind) = KINDS.into_iter().find(|(sign, _)| is_office && has(sign))?;
    let (mut parts, mut room) = (Parts::new(), MOST_BYTES);
    for index in 0..archive.len() {
        let (mut file, mut content) = (archive.by_index(index).ok()?, Vec::new());
        let size = file
            .by_ref()
            .take(room + 1)
            .read_to_end(&mut content)
            .ok()?;
        room = room.checked_sub(size as u64)?;
        if !file.is_dir() {
            parts.insert(
                String::from_utf8_lossy(file.name_raw()).into_owned(),
                content,
            );
        }
    }
    Some((kind, parts))
}

pub(super) fn parse<'a>(name: &str, content: &'a [u8]) -> Option<Document<'a>> {
    let is_xml = [".xml", ".rels", ".rdf"]
        .iter()
        .any(|ending| name.ends_with(ending));
    Document::parse(str::from_utf8(content).ok().filter(|_| is_xml)?).ok()
}

pub(super) fn describe(bytes: &[u8], budget: Budget) -> Option<Listing> {
    let (kind, mut parts) = open(bytes)?;
    budget
        .spend(parts.values().map(|part| part.len() as u64).sum())
        .ok()?;
    let mut listing = Listing::default();
    listing.heading(kind);
    if parts.contains_key(sheet::WORKBOOK) {
        sheet::describe(&parts, &mut listing)?;
    }
    parts.retain(|name, _| {
        name != "mimetype" && !SKIPPED_PARTS.iter().any(|it| name.starts_with(it))
    });
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_cached_key(|(name, _)| reading_order(name));
    for (name, content) in parts {
        listing.add_to_layout(&name);
        match parse(&name, &content) {
            Some(xml) => {
                let lines = read(&xml, &name, &mut listing);
                if TEMPLATES.iter().any(|folder| name.starts_with(folder)) {
                    listing.add_to_layout(lines);
                } else {
                    listing.part(&format!("text of {name}"), &lines);
                }
            }
            None if content.is_empty() => {}
            None => {
                listing.heading(&format!("part {name}"));
                indent(&mut listing.text, &nested(&content, budget.deeper()).1);
            }
        }
    }
    Some(listing)
}

/// The body first, and `slide2` before `slide10`.
fn reading_order(name: &str) -> (bool, String, usize) {
    let is_body = ["word/document", "ppt/slides/slide", "content."]
        .iter()
        .any(|it| name.starts_with(it));
    (
        !is_body,
        name.replace(|c: char| c.is_ascii_digit(), ""),
        name.len(),
    )
}

pub(super) fn is(node: Node, names: &[&str]) -> bool {
    node.is_element() && names.contains(&node.tag_name().name())
}

pub(super) fn above<'a, 'i>(node: Node<'a, 'i>, names: &[&str]) -> Option<Node<'a, 'i>> {
    node.ancestors().take(DEEPEST).find(|it| is(*it, names))
}

/// What a reader sees of a node, if anything.
pub(super) fn shown<'a>(node: Node<'a, '_>) -> Option<&'a str> {
    let parent = node.parent()?;
    match (node.is_text(), node.tag_name().name()) {
        (true, _) if is(parent, &MEASURES) => None,
        (true, _) => {
            // Between the runs of a Word paragraph, blanks only indent the XML.
            let is_open = parent
                .tag_name()
                .namespace()
                .is_some_and(|it| it.contains("opendocument"));
            let keeps_blanks =
                is(parent, &["t"]) || (is_open && above(node, &["p", "h"]).is_some());
            node.text()
                .filter(|text| keeps_blanks || !text.trim().is_empty())
        }
        (_, "tab") if !is(parent, &["tabs", "tabLst"]) => Some("\t"),
        (_, "br" | "line-break") => Some("\n"),
        (_, "s") => Some(" "),
        (_, "Relationship") if node.attribute("TargetMode") == Some("External") => {
            node.attribute("Target")
        }
        _ => None,
    }
}

/// Gives a line for each paragraph and each row of a table, and adds the markup to the layout.
fn read(xml: &Document, name: &str, listing: &mut Listing) -> String {
    let is_properties = name.starts_with("docProps/") || name == "meta.xml";
    let (mut lines, mut last) = (String::new(), None);
    let mut stack = vec![xml.root_element()];
    while let Some(node) = stack.pop() {
        if is(node, &SKIPPED_ELEMENTS) || (is_properties && is(node, &["date"])) {
            continue;
        }
        if node.is_element() {
            add_markup(node, listing);
        } else if node.parent().is_some_and(|parent| is(parent, &MEASURES)) {
            listing.add_to_layout(node.text().unwrap_or_default());
        }
        stack.extend(node.children().rev());
        // The cells of a workbook are listed already.
        let is_cell = || above(node, &["sheetData", "sst"]).is_some();
        let Some(text) = shown(node).filter(|_| !is_cell()) else {
            continue;
        };
        let paragraph = above(node, &["p", "h"]).unwrap_or(node);
        let row = above(node, &["tr", "table-row"]);
        match last.replace((paragraph, row)) {
            Some((before, _)) if before == paragraph => {}
            Some((_, before)) if row.is_some() && before == row => lines.push('\t'),
            Some(_) => lines.push('\n'),
            None => {}
        }
        if let Some(property) = node.parent().filter(|_| is_properties) {
            lines.extend([property.tag_name().name(), ": "]);
        }
        lines += text;
    }
    let lines = lines.lines().filter(|line| !line.trim().is_empty());
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn add_markup(element: Node, listing: &mut Listing) {
    let children = element.children().filter(Node::is_element).count();
    listing.add_to_layout(format!("{} {children}", element.tag_name().name()));
    // These are made of the text, which is compared by itself.
    let is_named_after_text = is(element, &["sheet", "bookmarkStart"]);
    let mut attributes: Vec<_> = element
        .attributes()
        .map(|it| (it.name(), it.value()))
        .collect();
    attributes.retain(|(name, _)| {
        let is_skipped = SKIPPED_ATTRIBUTES.iter().any(|it| name.starts_with(it));
        !(is_skipped || (is_named_after_text && *name == "name"))
    });
    attributes.sort();
    for (name, value) in attributes {
        listing.add_to_layout(name);
        listing.add_to_layout(value);
    }
}
