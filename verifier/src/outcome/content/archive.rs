//! Archives and compressed files, by their members. Times, owners, order and compression level do not count.

use std::io::{self, Read};

use skill::unpack::{self, Content, Kind, Member};

use super::{Budget, binary, indent, member};
use crate::outcome::text;

/// Above this much text in all, each member is given by its digest, to keep an expected result small.
const LONGEST_LISTING: usize = 1 << 20;
/// What one member costs at least, which bounds their number.
const MEMBER_COST: u64 = 4096;

pub(super) fn listing(bytes: &[u8], budget: Budget) -> Option<String> {
    let mut members = Some(Members::new(budget)).filter(|_| budget.depth > 0)?;
    let format = unpack::walk(bytes, &mut |found| members.describe(found)).ok()??;
    Some(members.finish(&format))
}

/// The formats that can be read from front to back. `None` if `source` is none of them.
pub(super) fn streamed(source: &mut dyn Read, budget: Budget) -> io::Result<Option<String>> {
    let mut members = Members::new(budget);
    let format = unpack::walk_stream(source, &mut |found| members.describe(found))?;
    Ok(format.map(|format| members.finish(&format)))
}

fn heading(member: &Member) -> String {
    let kind = match member.kind {
        Kind::Decompressed => return "its content".into(),
        Kind::File => "file",
        Kind::Folder => "folder",
        Kind::Link => "link",
        Kind::HardLink => "hard link",
        Kind::Special => "special",
        Kind::Encrypted => "encrypted file",
    };
    let mode = member
        .mode
        .map_or(String::new(), |mode| format!(" {:03o}", mode & 0o7777));
    format!(
        "member {} ({kind}{mode})",
        text::escape(member.name).replace('\n', "{{@byte 0a}}")
    )
}

struct Members<'a> {
    /// Headings with their content. The first `digested` hold a digest in its place.
    all: Vec<(String, String)>,
    digested: usize,
    length: usize,
    budget: Budget<'a>,
}

impl<'a> Members<'a> {
    fn new(budget: Budget<'a>) -> Self {
        Self {
            all: Vec::new(),
            digested: 0,
            length: 0,
            budget,
        }
    }

    fn describe(&mut self, found: Member) -> io::Result<()> {
        let heading = heading(&found);
        let content = match found.content {
            Content::Stream(stream) => member(stream, self.budget)?.1,
            Content::Target(target) => format!("{}\n", text::escape(target)),
            Content::Unreadable { size, crc32 } => format!("{size} bytes, crc32 {crc32:08x}\n"),
        };
        self.add(heading, content)
    }

    /// Either all members are digested or none is, so that their order cannot matter.
    fn add(&mut self, heading: String, content: String) -> io::Result<()> {
        self.budget.spend(MEMBER_COST + heading.len() as u64)?;
        self.length += content.len();
        self.all.push((heading, content));
        if self.length > LONGEST_LISTING {
            for (_, content) in self.all[self.digested..]
                .iter_mut()
                .filter(|(_, content)| content.len() > 200)
            {
                *content = binary::digest(content.as_bytes());
            }
            self.digested = self.all.len();
        }
        Ok(())
    }

    fn finish(mut self, format: &str) -> String {
        // A stable sort: of two members with one name, the later wins when unpacked.
        self.all.sort_by(|(one, _), (other, _)| one.cmp(other));
        let mut text = format!("format {format}\n");
        for (heading, content) in &self.all {
            text.extend([heading, "\n"]);
            indent(&mut text, content);
        }
        text
    }
}
