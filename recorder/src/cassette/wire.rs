//! What a shim and the recorder say over their socket.
//!
//! The recorder greets with one line of JSON. When its call is over, the shim sends it as one line
//! of JSON with a length in place of each content, then those contents, and waits for the recorder
//! to close the socket.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::io::{self, BufRead, Read, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Call, LARGEST_CALL};

/// The folder of links to the shim. The socket lies beside it.
pub(crate) const SHIMS: &str = "skillrec-shims";
pub(crate) const SOCKET: &str = "socket";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Greeting {
    /// What to print before and after the call if its output goes to a terminal, where the recorder
    /// then finds it.
    pub mark: String,
    /// The variables that the recorder set for its proxy: its own value, and the one that the user
    /// had.
    pub replaced: BTreeMap<String, (String, Option<String>)>,
    /// Only files below these folders may be stored.
    pub roots: Vec<PathBuf>,
}

pub(crate) fn send_line(to: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    line.push(b'\n');
    to.write_all(&line)
}

pub(crate) fn receive_line<T: DeserializeOwned>(from: &mut impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    from.take(LARGEST_CALL as u64)
        .read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}

/// `on_terminal` says that the output is between the marks.
pub(crate) fn send_call(
    to: &mut impl Write,
    call: Call<Vec<u8>>,
    on_terminal: bool,
) -> io::Result<()> {
    let mut contents = Vec::new();
    let Ok(lengths) = call.try_map(|content| {
        let length = content.len();
        contents.push(content);
        Ok::<_, Infallible>(length)
    });
    send_line(to, &(lengths, on_terminal))?;
    contents
        .iter()
        .try_for_each(|content| to.write_all(content))
}

pub(crate) fn receive_call(from: &mut impl BufRead) -> io::Result<(Call<Vec<u8>>, bool)> {
    let (lengths, on_terminal): (Call<usize>, bool) = receive_line(from)?;
    let mut left = LARGEST_CALL;
    let call = lengths.try_map(|length| {
        left = left
            .checked_sub(length)
            .ok_or(io::ErrorKind::FileTooLarge)?;
        let mut content = vec![0; length];
        from.read_exact(&mut content).map(|()| content)
    });
    Ok((call?, on_terminal))
}
