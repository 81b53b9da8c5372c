//! Follows the instructions that paint a page, and notes its lines of text, its images and all else that it draws.

use std::collections::HashMap;
use std::rc::Rc;

use lopdf::content::{Content, Operation};
use lopdf::{Dictionary, Object, Stream};

use super::super::super::LARGEST_TEXT;
use super::font::{Font, UNIT};
use super::{Digest, Pdf};

/// How deep drawings may lie within drawings.
const DEEPEST: usize = 16;
/// What an instruction costs of the budget, in bytes. A small file can paint one drawing billions of times.
const INSTRUCTION_COST: u64 = 256;
/// In sizes of the font: the least gap between words, and the least step to another line.
const WORD_GAP: f32 = 0.15;
const LINE_GAP: f32 = 0.5;

/// `[a b c d e f]`, as PDF writes it.
type Matrix = [f32; 6];
const IDENTITY: Matrix = [1.0, 0.0, 0.0, 1.0, 0.0, 0.0];

fn times([a, b, c, d, e, f]: Matrix, [g, h, i, j, k, l]: Matrix) -> Matrix {
    [
        a * g + b * i,
        a * h + b * j,
        c * g + d * i,
        c * h + d * j,
        e * g + f * i + k,
        e * h + f * j + l,
    ]
}

fn moved(x: f32, y: f32, matrix: Matrix) -> Matrix {
    times([1.0, 0.0, 0.0, 1.0, x, y], matrix)
}

/// What `q` saves.
#[derive(Clone)]
struct State<'a> {
    matrix: Matrix,
    font: Option<Rc<Font<'a>>>,
    size: f32,
    leading: f32,
    letter_spacing: f32,
}

pub(super) struct Painter<'a> {
    pub(super) layout: Digest<'a>,
    pdf: &'a Pdf<'a>,
    /// By the address of each font's dictionary.
    fonts: HashMap<*const Dictionary, Rc<Font<'a>>>,
    lines: String,
    images: Vec<&'a Stream>,
    line_start: Matrix,
    cursor: Matrix,
    /// Where on the page the last text ended.
    last_end: Option<(f32, f32)>,
}

impl<'a> Painter<'a> {
    pub(super) fn new(pdf: &'a Pdf<'a>) -> Self {
        Self {
            layout: Digest::new(pdf),
            pdf,
            fonts: HashMap::new(),
            lines: String::new(),
            images: Vec::new(),
            line_start: IDENTITY,
            cursor: IDENTITY,
            last_end: None,
        }
    }

    /// The text and the images of one page.
    pub(super) fn page(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
    ) -> Option<(String, Vec<&'a Stream>)> {
        let state = State {
            matrix: IDENTITY,
            font: None,
            size: 1.0,
            leading: 0.0,
            letter_spacing: 0.0,
        };
        self.last_end = None;
        self.pdf.budget.spend(content.len() as u64).ok()?;
        self.paint(content, resources, state, DEEPEST)?;
        Some((
            std::mem::take(&mut self.lines),
            std::mem::take(&mut self.images),
        ))
    }

    fn paint(
        &mut self,
        content: &[u8],
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Option<()> {
        let (pdf, mut saved) = (self.pdf, Vec::new());
        for instruction in Content::decode_iter(content) {
            let Operation { operator, operands } = instruction.ok()?;
            pdf.budget.spend(INSTRUCTION_COST).ok()?;
            let named = |kind: &str, name: &Object| {
                let all = pdf.dictionary(resources?, kind)?;
                all.get(name.as_name().ok()?).ok()
            };
            if self.write(&operator, &operands, &mut state)? {
                continue;
            }
            let kind = match operator.as_str() {
                "Tf" => "Font",
                "Do" => "XObject",
                "gs" => "ExtGState",
                "sh" => "Shading",
                "cs" | "CS" => "ColorSpace",
                "scn" | "SCN" => "Pattern",
                _ => "",
            };
            let resource = operands.iter().find_map(|name| named(kind, name));
            let resolved = resource.and_then(|it| Some(pdf.file.dereference(it).ok()?.1));
            self.layout.add(&operator);
            match (operator.as_str(), resolved) {
                ("q", _) => saved.push(state.clone()),
                ("Q", _) => state = saved.pop().unwrap_or(state),
                ("cm", _) => state.matrix = times(pdf.operands(&operands)?, state.matrix),
                ("Tf", Some(Object::Dictionary(font))) => {
                    let known = self.fonts.entry(std::ptr::from_ref(font));
                    state.font = Some(known.or_insert_with(|| Font::new(pdf, font).into()).clone());
                    state.size = pdf.number(operands.last()?)?;
                }
                ("Do", Some(Object::Stream(drawing))) => {
                    self.draw(drawing, resources, state.clone(), depth)?;
                    continue;
                }
                _ => {}
            }
            // A resource counts by what it is, since its name is the writer's choice.
            for operand in &operands {
                self.layout.object(
                    resource
                        .filter(|_| operand.as_name().is_ok())
                        .unwrap_or(operand),
                )?;
            }
        }
        Some(())
    }

    fn draw(
        &mut self,
        drawing: &'a Stream,
        resources: Option<&'a Dictionary>,
        mut state: State<'a>,
        depth: usize,
    ) -> Option<()> {
        let (pdf, about) = (self.pdf, &drawing.dict);
        if pdf.get(about, "Subtype")?.as_name().ok()? == b"Image" {
            self.images.push(drawing);
            return Some(());
        }
        for key in ["BBox", "Matrix", "Group"] {
            self.layout
                .object(pdf.get(about, key).unwrap_or(&Object::Null))?;
        }
        let matrix = pdf.get(about, "Matrix").and_then(|it| pdf.numbers(it));
        state.matrix = times(matrix.unwrap_or(IDENTITY), state.matrix);
        let resources = pdf.dictionary(about, "Resources").or(resources);
        self.paint(
            &pdf.content(drawing)?,
            resources,
            state,
            depth.checked_sub(1)?,
        )
    }

    /// Follows an instruction that places or shows text, or only tags it. False for any other.
    fn write(
        &mut self,
        operator: &str,
        operands: &[Object],
        state: &mut State<'a>,
    ) -> Option<bool> {
        let pdf = self.pdf;
        let line_start = match operator {
            "BT" => Some(IDENTITY),
            "Tm" => Some(pdf.operands(operands)?),
            "Td" | "TD" => {
                let [x, y] = pdf.operands(operands)?;
                state.leading = if operator == "TD" { -y } else { state.leading };
                Some(moved(x, y, self.line_start))
            }
            "T*" | "'" | "\"" => Some(moved(0.0, -state.leading, self.line_start)),
            _ => None,
        };
        if let Some(start) = line_start {
            (self.line_start, self.cursor) = (start, start);
        }
        match operator {
            "TL" => [state.leading] = pdf.operands(operands)?,
            "Tc" => [state.letter_spacing] = pdf.operands(operands)?,
            "Tj" | "'" | "\"" => self.show(operands.last()?.as_str().ok()?, state)?,
            "TJ" => {
                for item in operands.first()?.as_array().ok()? {
                    match pdf.number(item) {
                        Some(back) => {
                            self.cursor = moved(-back * UNIT * state.size, 0.0, self.cursor)
                        }
                        None => self.show(item.as_str().ok()?, state)?,
                    }
                }
            }
            "ET" | "Tw" | "BMC" | "BDC" | "EMC" => {}
            _ => return Some(line_start.is_some()),
        }
        Some(true)
    }

    fn show(&mut self, codes: &[u8], state: &State<'a>) -> Option<()> {
        let font = state.font.as_ref()?;
        let [a, b, _, _, x, y] = times(self.cursor, state.matrix);
        // The way from the last text's end, along this line and across it, in sizes of the font.
        let size = (a * a + b * b) * state.size.abs();
        let way = self.last_end.map(|(from_x, from_y)| {
            let (right, up) = (x - from_x, y - from_y);
            ((right * a + up * b) / size, (up * a - right * b) / size)
        });
        let (text, is_whole) = font.read(codes);
        match way {
            Some((along, across)) if across.abs() < LINE_GAP => {
                let is_apart = !(-1.0..WORD_GAP).contains(&along);
                if is_apart && !self.lines.ends_with(' ') && !text.starts_with(' ') {
                    self.lines.push(' ');
                }
            }
            _ => {
                self.lines.truncate(self.lines.trim_end_matches(' ').len());
                self.lines.extend(way.map(|_| '\n'));
                // Where a line begins may depend on its words, as when it is centred. Its height does not.
                self.layout.add(format!("line {y:.0}"));
            }
        }
        self.lines += &text;
        if !is_whole {
            self.layout.add(codes);
        }
        let width =
            font.width(codes) * state.size + font.count(codes) as f32 * state.letter_spacing;
        self.cursor = moved(width, 0.0, self.cursor);
        let [.., x, y] = times(self.cursor, state.matrix);
        self.last_end = Some((x, y));
        (self.lines.len() <= LARGEST_TEXT).then_some(())
    }
}
