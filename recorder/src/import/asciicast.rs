//! asciicast, versions 1 to 3. Events go to the screen one at a time, so a file of any size fits in
//! memory.

use std::fmt;
use std::io::{BufRead, Read, Seek, SeekFrom};
use std::path::Path;

use jiff::Timestamp;
use regex::Regex;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::lines::{Json, Lines};
use super::screen::Screen;
use super::{Fault, Transcript};
use crate::Shell;

type Header = serde_json::Map<String, Value>;

pub(super) fn read(
    mut source: impl BufRead + Seek,
    prompt: Option<&Regex>,
    transcript: &mut Transcript,
) -> Result<(), Fault> {
    while source.fill_buf()?.first() == Some(&b'#') {
        source.skip_until(b'\n')?;
    }
    // Version 1 is one object, and may give the size of the screen after the output. So that is
    // read first.
    let (start, mut header) = (source.stream_position()?, Header::new());
    let whole = object(
        &mut source,
        Fields {
            header: &mut header,
            frames: None,
        },
    )?;
    source.seek(SeekFrom::Start(start))?;
    let header = Value::Object(header);
    let size = |old: &str, new: &str| {
        header[old]
            .as_u64()
            .or(header["term"][new].as_u64())
            .map_or(0, |size| size.try_into().unwrap_or(u16::MAX))
    };
    let mut screen = Screen::new(size("width", "cols"), size("height", "rows"), prompt);
    transcript.is_cut_off = match header["version"].as_u64().unwrap_or(1) {
        1 => {
            let mut frames = Frames {
                screen: &mut screen,
                fault: None,
            };
            let read = object(
                source,
                Fields {
                    header: &mut Header::new(),
                    frames: Some(&mut frames),
                },
            );
            !frames.fault.map_or(read, Err)?
        }
        2 | 3 if !whole => true,
        version @ (2 | 3) => events(source, version == 3, &mut screen)?,
        version => return Err(Fault::Newer(version)),
    };
    transcript.title = header["title"].as_str().map(str::to_owned);
    let programs = [&header["command"], &header["env"]["SHELL"]]
        .into_iter()
        .filter_map(Value::as_str);
    transcript.shell = programs
        .filter_map(|program| Shell::of(Path::new(program.split(' ').next()?)))
        .next()
        .unwrap_or_default();
    let began = header["timestamp"]
        .as_f64()
        .and_then(|seconds| Timestamp::from_second(seconds as i64).ok());
    screen.finish(began, transcript);
    Ok(())
}

/// The lines of versions 2 and 3. Returns whether they are cut off.
fn events(
    mut source: impl BufRead + Seek,
    is_relative: bool,
    screen: &mut Screen,
) -> Result<bool, Fault> {
    object(
        &mut source,
        Fields {
            header: &mut Header::new(),
            frames: None,
        },
    )?;
    let header = source.stream_position()?;
    source.rewind()?;
    let above = source
        .by_ref()
        .take(header)
        .split(b'\n')
        .count()
        .saturating_sub(1);
    let (mut lines, mut now) = (Lines::new(source), 0.0);
    lines.number = above;
    while let Some(line) = lines.json::<(f64, String, Value)>()? {
        let (time, code, data) = match line {
            Json::Whole(event) => event,
            Json::CutOff => return Ok(true),
            Json::Damaged(fault) => return Err(fault),
        };
        now = if is_relative { now + time } else { time };
        let data = data.as_str().unwrap_or_default();
        match code.as_str() {
            "o" => {
                screen.advance(now);
                screen.print(data.as_bytes())?;
            }
            "i" => {
                screen.advance(now);
                screen.keys(data);
            }
            "r" => {
                if let Some((Ok(columns), Ok(rows))) = data
                    .split_once('x')
                    .map(|(columns, rows)| (columns.parse(), rows.parse()))
                {
                    screen.resize(columns, rows);
                }
            }
            _ => {}
        }
    }
    Ok(false)
}

/// Reads one JSON object. Returns whether the file holds all of it.
fn object(source: impl BufRead, fields: Fields) -> Result<bool, Fault> {
    match serde_json::Deserializer::from_reader(source).deserialize_map(fields) {
        Ok(()) => Ok(true),
        Err(error) if error.is_eof() => Ok(false),
        Err(error) if error.is_io() => Err(Fault::Io(error.into())),
        Err(error) => Err(Fault::Damaged {
            line: error.line(),
            why: format!("no asciicast can be read at column {}", error.column()),
        }),
    }
}

struct Fields<'a, 'b, 'c> {
    header: &'a mut Header,
    frames: Option<&'a mut Frames<'b, 'c>>,
}

impl<'de> Visitor<'de> for Fields<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            match (key == "stdout", &mut self.frames) {
                (true, Some(frames)) => map.next_value_seed(&mut **frames)?,
                (true, None) => drop(map.next_value::<IgnoredAny>()?),
                (false, _) => drop(self.header.insert(key, map.next_value()?)),
            }
        }
        Ok(())
    }
}

/// The `stdout` of version 1: pairs of a delay and text.
struct Frames<'a, 'b> {
    screen: &'a mut Screen<'b>,
    fault: Option<Fault>,
}

impl<'de> DeserializeSeed<'de> for &mut Frames<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut Frames<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of frames")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut frames: A) -> Result<(), A::Error> {
        let mut now = 0.0;
        while let Some((delay, text)) = frames.next_element::<(f64, String)>()? {
            now += delay;
            self.screen.advance(now);
            if let Err(fault) = self.screen.print(text.as_bytes()) {
                self.fault = Some(fault);
                return Err(A::Error::custom("refused"));
            }
        }
        Ok(())
    }
}
