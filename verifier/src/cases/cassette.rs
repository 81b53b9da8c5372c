//! A cassette's file, version 1.

use std::path::Path;

use jiff::Timestamp;
use recorder::cassette::{File, Place, Reply};
use serde::{Deserialize, Serialize};
use snapshot::Store;

use super::format::is_default;
use crate::cassette::{Cassette, Reads, Recorded};
use crate::outcome::{mask, text};
use crate::{Error, Result};

pub(super) const VERSION: u32 = 1;
pub(super) const HEADER: &str =
    "# What the task sent to services, and what they answered. Replays get these answers.\n";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a cassette")]
pub(super) struct CassetteFile {
    version: u32,
    recorded: Timestamp,
    #[serde(default, skip_serializing_if = "is_default")]
    local: Vec<String>,
    calls: Vec<CallFile>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a call")]
struct CallFile {
    step: usize,
    #[serde(skip_serializing_if = "is_default")]
    changes: bool,
    request: Content,
    #[serde(skip_serializing_if = "is_default")]
    reads_input: bool,
    /// Set if it reads only the start of its input.
    #[serde(skip_serializing_if = "is_default")]
    input_bytes: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    uploads: Vec<Place>,
    #[serde(skip_serializing_if = "is_default")]
    exit: u8,
    #[serde(skip_serializing_if = "is_default")]
    http_status: Option<u16>,
    #[serde(skip_serializing_if = "is_default")]
    headers: Vec<(String, String)>,
    #[serde(skip_serializing_if = "is_default")]
    stdout: Option<Content>,
    #[serde(skip_serializing_if = "is_default")]
    stderr: Option<Content>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    downloads: Vec<Download>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Download {
    to: Place,
    mode: String,
    content: Content,
}

/// Escaped text, or the name of a file below `tests/`.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "text, or `from` with a file's name"
)]
pub(super) enum Content {
    Text(String),
    File { from: String },
}

impl Default for Content {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl CassetteFile {
    /// `put` stores content that is too long to stand in the file, and gives its name.
    pub(super) fn of(
        cassette: &Cassette,
        store: &Store,
        put: impl Fn(&[u8]) -> Result<Option<String>>,
    ) -> Result<Self> {
        let call = |call: &Recorded| {
            let reply = call.reply.clone().try_map(|entry| {
                let bytes = entry
                    .hash()
                    .map_or(Ok(Vec::new()), |hash| store.read(hash))?;
                Ok::<_, Error>(put(&bytes)?.map_or_else(
                    || Content::Text(text::escape(&bytes)),
                    |from| Content::File { from },
                ))
            })?;
            let download = |file: File<_>| Download {
                to: file.place,
                mode: format!("{:03o}", file.mode),
                content: file.content,
            };
            let request = put(call.request.as_bytes())?.map_or_else(
                || Content::Text(call.request.clone()),
                |from| Content::File { from },
            );
            Ok(CallFile {
                step: call.step,
                changes: call.changes,
                request,
                reads_input: call.reads != Reads::Nothing,
                input_bytes: if let Reads::Bytes(count) = call.reads {
                    Some(count)
                } else {
                    None
                },
                uploads: call.uploads.clone(),
                exit: reply.status as u8,
                http_status: reply.http_status,
                headers: reply.headers,
                stdout: reply.stdout,
                stderr: reply.stderr,
                downloads: reply.files.into_iter().map(download).collect(),
            })
        };
        let calls = cassette.calls.iter().map(call).collect::<Result<_>>()?;
        Ok(Self {
            version: VERSION,
            recorded: cassette.recorded,
            local: cassette.local.clone(),
            calls,
        })
    }

    /// `get` reads a file that this one, which is at `path`, names.
    pub(super) fn open(
        self,
        path: &Path,
        store: &Store,
        get: impl Fn(&str) -> Result<Vec<u8>>,
    ) -> Result<Cassette> {
        let call = |(number, file): (usize, CallFile)| {
            let broken = |why: &str| Error::broken(path, format!("call {number} {why}"));
            let request = match file.request {
                Content::Text(text) => text,
                Content::File { from } => String::from_utf8_lossy(&get(&from)?).into(),
            };
            let program = request.lines().next().unwrap_or_default().to_owned();
            if ["", ".", ".."].contains(&program.as_str()) || program.contains(['/', '\0']) {
                return Err(broken(
                    "needs a `request` whose first line is a program's name",
                ));
            }
            if let Some(name) = mask::unknown_marker(&request) {
                return Err(broken(&format!(
                    "holds `{}`, which is not a mask",
                    text::marker(name)
                )));
            }
            let download = |Download { to, mode, content }| match u32::from_str_radix(&mode, 8) {
                Ok(mode @ ..=0o777) => Ok(File {
                    place: to,
                    mode,
                    content,
                }),
                _ => Err(broken("has a mode that is not octal, such as 644")),
            };
            let reply = Reply {
                status: file.exit.into(),
                http_status: file.http_status,
                headers: file.headers,
                stdout: file.stdout,
                stderr: file.stderr,
                files: file
                    .downloads
                    .into_iter()
                    .map(download)
                    .collect::<Result<_>>()?,
            };
            let reply = reply.try_map(|content| match content {
                Content::Text(text) => Ok::<_, Error>(store.file(&text::unescape(&text), 0o644)?),
                Content::File { from } => Ok(store.file(&get(&from)?, 0o644)?),
            })?;
            let reads = file.input_bytes.map_or(
                if file.reads_input {
                    Reads::All
                } else {
                    Reads::Nothing
                },
                Reads::Bytes,
            );
            Ok(Recorded {
                step: file.step,
                changes: file.changes,
                program,
                request,
                reads,
                uploads: file.uploads,
                reply,
            })
        };
        Ok(Cassette {
            recorded: self.recorded,
            local: self.local,
            calls: (1..).zip(self.calls).map(call).collect::<Result<_>>()?,
        })
    }
}
