//! Documents that are written here by hand, so that what they hold is known.

use std::io::{Cursor, Write};

use lopdf::{Document, Stream, dictionary};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{rewrite, text};

const PAGE: &str = "BT /F 10 Tf 14 TL 20 80 Td [(In) 20 (voice) -400 (2031-05)] TJ T* (Total) Tj 60 0 Td (12) Tj ET \
    0 0 9 9 re f /I Do";

fn pdf(content: &str, pixels: &[u8], is_packed: bool) -> Vec<u8> {
    let mut file = Document::with_version("1.5");
    if is_packed {
        let about = file.add_object(dictionary! {"CreationDate" => lopdf::text_string("D:2031")});
        file.trailer.set("Info", about);
    }
    let pages = file.new_object_id();
    let font = file.add_object(
        dictionary! {"Type" => "Font", "Subtype" => "Type1", "BaseFont" => "Helvetica"},
    );
    let image = dictionary! {"Subtype" => "Image", "Width" => 2, "Height" => 1};
    let image = file.add_object(Stream::new(image, pixels.into()));
    let content = file.add_object(Stream::new(
        dictionary! {},
        format!("{content}{:200}", "").into(),
    ));
    let page =
        file.add_object(dictionary! {"Type" => "Page", "Parent" => pages, "Contents" => content});
    let tree = dictionary! {
        "Type" => "Pages", "Kids" => vec![page.into()], "Count" => 1,
        "MediaBox" => vec![0.into(), 0.into(), 200.into(), 100.into()],
        "Resources" => dictionary! {"Font" => dictionary! {"F" => font}, "XObject" => dictionary! {"I" => image}},
    };
    file.objects.insert(pages, tree.into());
    let catalog = file.add_object(dictionary! {"Type" => "Catalog", "Pages" => pages});
    file.trailer.set("Root", catalog);
    if is_packed {
        file.compress();
    }
    let mut bytes = Vec::new();
    file.save_to(&mut bytes).unwrap();
    bytes
}

fn zip(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts.iter().chain(&[("[Content_Types].xml", "<Types/>")]) {
        zip.start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

const BODY: &str = r#"<document><p rsidR="1"><r><t>Dear A</t></r> <r><b/><t>nn &amp; Co</t></r></p>
    <tbl><tr><tc><p><r><t>Due</t></r></p></tc><tc><p><r><t>2031-05</t></r></p></tc></tr></tbl></document>"#;

fn letter(body: &str, created: &str) -> Vec<u8> {
    let about = format!("<core><title>Bill</title><created>{created}</created></core>");
    zip(&[("word/document.xml", body), ("docProps/core.xml", &about)])
}

const CELLS: &str = r#"<worksheet><sheetData><row><c r="A1" t="s"><v>1</v></c><c r="B1" s="1"><v>47969</v></c></row>
    <row><c r="A2" t="inlineStr"><is><t>合计</t></is></c><c r="B2"><f>2*3</f><v>6</v></c><c r="C2"/></row></sheetData></worksheet>"#;

fn workbook(cells: &str) -> Vec<u8> {
    zip(&[
        (
            "xl/workbook.xml",
            r#"<workbook><sheet name="May 1" id="a"/></workbook>"#,
        ),
        (
            "xl/_rels/workbook.xml.rels",
            r#"<all><link Id="a" Target="worksheets/s.xml"/></all>"#,
        ),
        (
            "xl/sharedStrings.xml",
            "<sst><si><t>south</t></si><si><t>north 1</t></si></sst>",
        ),
        (
            "xl/styles.xml",
            r#"<s><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></s>"#,
        ),
        ("xl/worksheets/s.xml", cells),
    ])
}

/// All but the lines of digests.
fn readable(bytes: &[u8]) -> String {
    let text = text(bytes).unwrap();
    text.split_inclusive('\n')
        .filter(|line| !line.contains("blake3"))
        .collect()
}

#[test]
fn a_pdf_is_its_pages_lines_images_and_drawings_however_it_is_packed() {
    let plain = pdf(PAGE, b"ab", false);
    assert_eq!(
        readable(&plain),
        "PDF of 1 page\npage 1\n  size 200x100\n  | Invoice 2031-05\n  | Total 12\n  image 2x1\nlayout\n"
    );
    assert_eq!(text(&plain), text(&pdf(PAGE, b"ab", true)));
    assert_ne!(text(&plain), text(&pdf(PAGE, b"ac", false)));
    for (old, new) in [
        ("(12)", "(13)"),
        ("9 9 re", "9 8 re"),
        ("10 Tf", "11 Tf"),
        ("20 80", "20 70"),
    ] {
        assert_ne!(
            text(&plain),
            text(&pdf(&PAGE.replace(old, new), b"ab", false)),
            "{new}"
        );
    }
}

#[test]
fn a_word_file_is_its_paragraphs_and_their_format_whenever_it_was_saved() {
    let first = letter(BODY, "2031-05-01");
    assert_eq!(
        readable(&first),
        "Word document\ntext of word/document.xml\n  | Dear Ann & Co\n  | Due\t2031-05\n\
         text of docProps/core.xml\n  | title: Bill\nlayout\n"
    );
    assert_eq!(
        text(&first),
        text(&letter(&BODY.replace("\"1\"", "\"2\""), "2031-06-02"))
    );
    assert_ne!(
        text(&first),
        text(&letter(&BODY.replace("<b/>", "<i/>"), "2031-05-01"))
    );
}

#[test]
fn a_workbook_is_its_cells_with_dates_and_formulas() {
    assert_eq!(
        readable(&workbook(CELLS)),
        "Excel workbook\nsheet May 1\n  | A1: north 1\tB1: 2031-05-01\n  | A2: 合计\tB2: =2*3 gives 6\nlayout\n"
    );
}

#[test]
fn a_swap_reaches_across_runs_and_spares_the_indexes_of_strings() {
    let renamed = rewrite(&letter(BODY, ""), &|text| text.replace("Ann", "<Bo>")).unwrap();
    assert!(readable(&renamed).contains("| Dear <Bo> & Co\n"));
    let renamed = readable(&rewrite(&workbook(CELLS), &|text| text.replace('1', "0")).unwrap());
    assert!(
        renamed.contains("sheet May 0\n  | A1: north 0\t"),
        "{renamed}"
    );
    assert_eq!(rewrite(&workbook(CELLS), &str::to_owned), None);
}

#[test]
fn a_secret_in_a_document_is_shown_as_its_dummy() {
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let shown = readable(&pdf(&PAGE.replace("Total", &token), b"ab", true));
    assert!(
        shown.contains("Invoice") && !shown.contains(&token),
        "{shown}"
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn damage_is_read_or_refused(at: prop::sample::Index, byte in prop::sample::select(&b"09-.<>/ ([\"&R\0"[..])) {
        let damaged = |bytes: &[u8]| {
            let mut bytes = bytes.to_vec();
            *at.get_mut(&mut bytes) = byte;
            bytes
        };
        let part = |text: &str| String::from_utf8_lossy(&damaged(text.as_bytes())).into_owned();
        for file in [
            damaged(&pdf(PAGE, b"ab", false)),
            pdf(&part(PAGE), b"ab", false),
            damaged(&workbook(CELLS)),
            workbook(&part(CELLS)),
            letter(&part(BODY), ""),
        ] {
            let shown = text(&file);
            prop_assert!(shown.as_ref().is_none_or(|it| it.contains("\nlayout\n") && !it.contains('\0')));
            let swapped = rewrite(&file, &|text| text.replace('n', "<"));
            prop_assert!(shown.is_none() || swapped.is_none_or(|it| text(&it).is_some()));
        }
    }
}
