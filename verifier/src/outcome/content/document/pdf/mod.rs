//! A PDF, page by page.

mod font;
mod objects;
mod page;

use lopdf::{Dictionary, Document, LoadOptions, Object, ObjectId, Stream};

use super::super::{Budget, indent};
use super::Listing;
use objects::Digest;
use page::Painter;

/// What one stream may unpack to.
const LARGEST_STREAM: usize = 128 << 20;
const DEEPEST_PAGE_TREE: usize = 64;
const PROPERTIES: [&str; 4] = ["Title", "Author", "Subject", "Keywords"];
/// What a link, a note or a field of a form says.
const ANNOTATION_TEXTS: [&str; 4] = ["T", "V", "Contents", "URI"];

struct Pdf<'a> {
    file: Document,
    pages: Vec<ObjectId>,
    budget: Budget<'a>,
}

pub(super) fn describe(bytes: &[u8], budget: Budget) -> Option<Listing> {
    let options = LoadOptions {
        max_decompressed_size: Some(LARGEST_STREAM),
        ..LoadOptions::default()
    };
    let file = Document::load_mem_with_options(bytes, options).ok()?;
    let pages: Vec<_> = file.page_iter().collect();
    if pages.is_empty() || file.is_encrypted() {
        return None;
    }
    let (pdf, mut listing) = (
        Pdf {
            file,
            pages,
            budget,
        },
        Listing::default(),
    );
    let protected = if pdf.file.was_encrypted() {
        ", protected"
    } else {
        ""
    };
    listing.heading(&format!(
        "PDF of {}{protected}",
        common::display::count(pdf.pages.len(), "page")
    ));
    if let Some(about) = pdf.dictionary(&pdf.file.trailer, "Info") {
        listing.part("properties", &pdf.texts(about, &PROPERTIES));
    }
    let mut painter = Painter::new(&pdf);
    for (number, id) in (1..).zip(&pdf.pages) {
        listing.heading(&format!("page {number}"));
        pdf.page(*id, &mut painter, &mut listing)?;
        if listing.is_full() {
            return None;
        }
    }
    // Bookmarks, forms, attachments and the like.
    painter.layout.dictionary(pdf.file.catalog().ok()?)?;
    listing.layout = painter.layout.finish()?;
    Some(listing)
}

impl Pdf<'_> {
    fn page<'p>(
        &'p self,
        id: ObjectId,
        painter: &mut Painter<'p>,
        listing: &mut Listing,
    ) -> Option<()> {
        let page = self.file.get_dictionary(id).ok()?;
        let inherited = |key| {
            let above = std::iter::successors(Some(page), |node| self.dictionary(node, "Parent"));
            above
                .take(DEEPEST_PAGE_TREE)
                .find_map(|node| self.get(node, key))
        };
        if let Some([left, bottom, right, top]) =
            inherited("MediaBox").and_then(|it| self.numbers(it))
        {
            listing.text += &format!("  size {:.0}x{:.0}\n", right - left, top - bottom);
        }
        let turn = inherited("Rotate")
            .and_then(|it| it.as_i64().ok())
            .unwrap_or(0)
            .rem_euclid(360);
        if turn != 0 {
            listing.text += &format!("  turned by {turn}\n");
        }
        let content = self
            .file
            .get_page_content_with_limit(id, LARGEST_STREAM)
            .ok()?;
        let resources = inherited("Resources").and_then(|it| it.as_dict().ok());
        let (lines, images) = painter.page(&content, resources)?;
        painter.layout.dictionary(page)?;
        listing.lines(&lines);
        for image in images {
            let side = |key| {
                self.get(&image.dict, key)
                    .and_then(|it| it.as_i64().ok())
                    .unwrap_or(0)
            };
            listing.text += &format!("  image {}x{}\n", side("Width"), side("Height"));
            let mut digest = Digest::new(self);
            digest.stream(image)?;
            indent(&mut listing.text, &super::digest(&digest.finish()?));
        }
        for note in self.file.get_page_annotations(id).unwrap_or_default() {
            let holders = [
                Some(note),
                self.dictionary(note, "A"),
                self.dictionary(note, "Parent"),
            ];
            for holder in holders.into_iter().flatten() {
                listing.lines(&self.texts(holder, &ANNOTATION_TEXTS));
            }
        }
        Some(())
    }

    fn get<'d>(&'d self, holder: &'d Dictionary, key: &str) -> Option<&'d Object> {
        holder.get_deref(key.as_bytes(), &self.file).ok()
    }

    fn dictionary<'d>(&'d self, holder: &'d Dictionary, key: &str) -> Option<&'d Dictionary> {
        self.get(holder, key)?.as_dict().ok()
    }

    fn number(&self, object: &Object) -> Option<f32> {
        self.file.dereference(object).ok()?.1.as_float().ok()
    }

    fn numbers<const N: usize>(&self, array: &Object) -> Option<[f32; N]> {
        self.operands(array.as_array().ok()?)
    }

    fn operands<const N: usize>(&self, objects: &[Object]) -> Option<[f32; N]> {
        let numbers: Option<Vec<_>> = objects.iter().map(|it| self.number(it)).collect();
        numbers?.try_into().ok()
    }

    /// A line for each of `keys` that has a text.
    fn texts(&self, holder: &Dictionary, keys: &[&str]) -> String {
        let line = |key: &&str| {
            let text = lopdf::decode_text_string(self.get(holder, key)?).ok()?;
            (!text.is_empty()).then(|| format!("{key}: {text}\n"))
        };
        keys.iter().filter_map(line).collect()
    }

    /// A stream's content, unpacked unless it is in a format for images.
    fn content(&self, stream: &Stream) -> Option<Vec<u8>> {
        let content = match stream.get_plain_content_with_limit(LARGEST_STREAM) {
            Ok(content) => content,
            Err(lopdf::Error::Unimplemented(_)) => stream.content.clone(),
            Err(_) => return None,
        };
        self.budget
            .spend(content.len() as u64)
            .ok()
            .map(|()| content)
    }
}
