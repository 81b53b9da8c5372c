//! Calls to services: what each sent, and what it got.
//!
//! While recording, a link with a client's name stands first on `PATH`. It starts the [`shim`],
//! which runs the real client and sends what passed to the recorder over a socket (`wire`). Only
//! the recorder writes, after redacting.

mod clients;
pub(crate) mod redact;
pub mod shim;
pub(crate) mod wire;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use snapshot::Entry;

pub(crate) use clients::names as client_names;
pub use clients::{Client, client};

/// The program of a call that went through the proxy. Its arguments are the method, the URL and
/// some headers.
pub const HTTP: &str = "(http)";
/// The bytes that one call may send and receive, together. A larger call is passed on, and not
/// stored.
pub const LARGEST_CALL: usize = 16 << 20;

/// `Content` is an entry of the recording's store, or the bytes themselves before they are stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Call<Content = Entry> {
    pub request: Request<Content>,
    pub reply: Reply<Content>,
    /// Why it cannot be replayed. It has no content then.
    pub not_stored: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Request<Content = Entry> {
    pub program: String,
    pub args: Vec<String>,
    /// The variables that tell this client where to go, such as `PGHOST`.
    pub env: BTreeMap<String, String>,
    /// What it really read of its standard input.
    pub input: Option<Content>,
    /// Whether that was all there was.
    pub input_ended: bool,
    /// The files that its arguments name and that it left unchanged.
    pub files: Vec<File<Content>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply<Content = Entry> {
    pub status: i32,
    /// The last one, where the client shows it.
    pub http_status: Option<u16>,
    /// Only for [`HTTP`], whose body is `stdout`.
    pub headers: Vec<(String, String)>,
    pub stdout: Option<Content>,
    pub stderr: Option<Content>,
    /// The files that it wrote.
    pub files: Vec<File<Content>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct File<Content = Entry> {
    pub place: Place,
    pub mode: u32,
    pub content: Content,
}

/// Where a file is, told by the argument that names it, so that a replay finds it under another
/// temporary name too.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Place {
    /// The index of that argument. With none, the place is the current folder.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argument: Option<usize>,
    /// What comes before the path in the argument, such as `@` or `--file=`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub prefix: String,
    /// The file's path from there, if the place is a folder.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub below: String,
}

impl<Content> Request<Content> {
    pub fn new(program: &str, args: Vec<String>) -> Self {
        Self {
            program: program.into(),
            args,
            env: BTreeMap::new(),
            input: None,
            input_ended: false,
            files: Vec::new(),
        }
    }

    /// The method and the URL of a call that went through the proxy.
    pub fn http(&self) -> Option<(&str, &str)> {
        match &self.args[..] {
            [method, url, ..] if self.program == HTTP => Some((method, url)),
            _ => None,
        }
    }
}

impl<Content> Default for Reply<Content> {
    fn default() -> Self {
        Self {
            status: 0,
            http_status: None,
            headers: Vec::new(),
            stdout: None,
            stderr: None,
            files: Vec::new(),
        }
    }
}

impl<Content> Reply<Content> {
    /// Whether it says that the call failed, whatever the client's exit status.
    pub fn is_failure(&self) -> bool {
        self.status != 0 || self.http_status >= Some(400)
    }

    pub fn try_map<New, E>(
        self,
        mut change: impl FnMut(Content) -> Result<New, E>,
    ) -> Result<Reply<New>, E> {
        let Self {
            status,
            http_status,
            headers,
            stdout,
            stderr,
            files,
        } = self;
        let stdout = stdout.map(&mut change).transpose()?;
        let stderr = stderr.map(&mut change).transpose()?;
        Ok(Reply {
            status,
            http_status,
            headers,
            stdout,
            stderr,
            files: map_files(files, change)?,
        })
    }
}

impl<Content> Call<Content> {
    pub fn failed(&self) -> bool {
        self.reply.is_failure()
    }

    /// Changes each piece of content, always in the same order.
    pub fn try_map<New, E>(
        self,
        mut change: impl FnMut(Content) -> Result<New, E>,
    ) -> Result<Call<New>, E> {
        let Request {
            program,
            args,
            env,
            input,
            input_ended,
            files,
        } = self.request;
        let input = input.map(&mut change).transpose()?;
        let files = map_files(files, &mut change)?;
        let request = Request {
            program,
            args,
            env,
            input,
            input_ended,
            files,
        };
        Ok(Call {
            request,
            reply: self.reply.try_map(change)?,
            not_stored: self.not_stored,
        })
    }

    pub fn contents_mut(&mut self) -> impl Iterator<Item = &mut Content> {
        let (request, reply) = (&mut self.request, &mut self.reply);
        let files = request
            .files
            .iter_mut()
            .chain(&mut reply.files)
            .map(|file| &mut file.content);
        request
            .input
            .iter_mut()
            .chain(&mut reply.stdout)
            .chain(&mut reply.stderr)
            .chain(files)
    }

    /// Drops all content. `why` completes "the call was not stored, as …".
    pub(crate) fn give_up(&mut self, why: impl Into<String>) {
        self.request.input = None;
        self.reply.stdout = None;
        self.reply.stderr = None;
        self.request.files = Vec::new();
        self.reply.files = Vec::new();
        self.not_stored.get_or_insert_with(|| why.into());
    }
}

pub(crate) fn too_large() -> String {
    format!("it carried more than {} MiB", LARGEST_CALL >> 20)
}

fn map_files<Old, New, E>(
    files: Vec<File<Old>>,
    mut change: impl FnMut(Old) -> Result<New, E>,
) -> Result<Vec<File<New>>, E> {
    files
        .into_iter()
        .map(
            |File {
                 place,
                 mode,
                 content,
             }| {
                Ok(File {
                    place,
                    mode,
                    content: change(content)?,
                })
            },
        )
        .collect()
}
