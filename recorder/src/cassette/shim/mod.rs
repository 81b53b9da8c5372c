//! Stands in front of a client while a task is recorded: runs the real one, and tells the recorder
//! what passed.
//!
//! The user must not notice it. Whatever goes wrong here costs the record of the call, and never
//! the call itself.

mod files;
mod input;
mod output;
mod signals;

use std::ffi::{OsStr, OsString};
use std::io::{self, BufReader, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{env, thread};

use rustix::fs::FileType;
use rustix::io::{FdFlags, fcntl_setfd};

use self::files::Named;
use self::input::Input;
use self::output::Output;
use super::wire::{self, Greeting, SHIMS, SOCKET};
use super::{Call, Client, LARGEST_CALL, Reply, Request, client, too_large};

/// The link through which this process was started, if that is a shim.
pub fn invoked() -> Option<PathBuf> {
    started_as().filter(|link| link.parent().is_some_and(|folder| folder.ends_with(SHIMS)))
}

#[cfg(target_os = "linux")]
fn started_as() -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;
    // SAFETY: the kernel gives the address of a string that lasts as long as the process, or else
    // zero.
    let name = unsafe { (libc::getauxval(libc::AT_EXECFN) as *const libc::c_char).as_ref() }?;
    // SAFETY: as above.
    Some(OsStr::from_bytes(unsafe { std::ffi::CStr::from_ptr(name) }.to_bytes()).into())
}

#[cfg(not(target_os = "linux"))]
fn started_as() -> Option<PathBuf> {
    env::current_exe().ok()
}

/// Runs the client that `link` is named after, and ends this process as the client ended. It
/// returns only if the client cannot be started.
pub fn run(link: &Path) -> io::Error {
    let name = link.file_name().unwrap_or_default();
    // Without the shims on its PATH, only the outermost call is recorded.
    let path = env::var_os("PATH").unwrap_or_else(|| "/usr/local/bin:/usr/bin:/bin".into());
    let folders: Vec<_> = env::split_paths(&path)
        .filter(|folder| !folder.ends_with(SHIMS))
        .collect();
    let Some(real) = find(name, &folders) else {
        return io::ErrorKind::NotFound.into();
    };
    let mut command = Command::new(real);
    command
        .arg0(name)
        .envs(env::join_paths(&folders).map(|path| ("PATH", path)));

    let args: Vec<OsString> = env::args_os().skip(1).collect();
    let texts: Vec<String> = args
        .iter()
        .map(|arg| arg.to_string_lossy().into())
        .collect();
    let (program, greeted) = (name.to_string_lossy(), greet(link));
    let client = client(&program);
    let is_unrecorded = texts
        .iter()
        .any(|arg| client.unrecorded.iter().any(|sign| arg.contains(sign)));
    let Some((mut socket, greeting)) = greeted.ok().filter(|_| !is_unrecorded) else {
        return command.args(args).exec();
    };
    for (name, (own, users)) in &greeting.replaced {
        match users {
            _ if env::var(name).as_ref() != Ok(own) => continue,
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let mut request = Request::new(&program, texts);
    request.env = client
        .target
        .iter()
        .filter_map(|name| Some((name.clone(), env::var(name).ok()?)))
        .collect();
    let on_terminal = rustix::termios::isatty(io::stdout());
    let mark = || on_terminal && rustix::io::write(io::stdout(), greeting.mark.as_bytes()).is_ok();
    mark();
    let (call, status) = match observe(command, &args, request, client, &greeting) {
        Ok(observed) => observed,
        Err(error) => return error,
    };
    mark();
    if wire::send_call(&mut socket, call, on_terminal)
        .and_then(|()| socket.flush())
        .is_ok()
    {
        let _ = socket.read(&mut [0]);
    }
    signals::end_as(status)
}

pub(crate) fn find(name: &OsStr, folders: &[PathBuf]) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    folders
        .iter()
        .filter(|folder| !folder.ends_with(SHIMS))
        .map(|folder| Path::new(".").join(folder).join(name))
        .find(is_program)
}

fn greet(link: &Path) -> io::Result<(UnixStream, Greeting)> {
    let socket = UnixStream::connect(link.parent().unwrap_or(link).with_file_name(SOCKET))?;
    // A recorder that is stopped must not hold up the user's command.
    let patience = Some(std::time::Duration::from_secs(5));
    socket
        .set_read_timeout(patience)
        .and_then(|()| socket.set_write_timeout(patience))?;
    let greeting = wire::receive_line(&mut BufReader::new(&socket))?;
    Ok((socket, greeting))
}

/// Runs the client to its end. An error means that it did not start.
fn observe(
    mut command: Command,
    args: &[OsString],
    mut request: Request<Vec<u8>>,
    client: &Client,
    greeting: &Greeting,
) -> io::Result<(Call<Vec<u8>>, ExitStatus)> {
    let named = Named::before(&request.args, &greeting.roots);
    let (input, [stdout, stderr]) = (Input::attach(&mut command)?, Output::attach(&mut command)?);
    let (first, rest) = args.split_at(usize::from(
        request
            .args
            .first()
            .is_some_and(|arg| client.first.contains(arg)),
    ));
    command.args(first);
    let mut headers = None;
    if let Some(option) = &client.headers_to {
        let (reader, writer) = io::pipe()?;
        fcntl_setfd(&writer, FdFlags::empty())?;
        command.args([option, &format!("/dev/fd/{}", writer.as_raw_fd())]);
        headers = Some((Output::unshown(reader), writer));
    }
    // Closing `running` tells the threads that the client has ended.
    let (ended, running) = io::pipe()?;
    let mut child = signals::spawn(command.args(rest))?;
    drop(command);
    let (status, read, printed) = thread::scope(|scope| {
        let ended = ended.as_fd();
        let read = scope.spawn(move || input.carry(ended));
        let outputs = [stdout, stderr, headers.map(|(output, _)| output)];
        let printed =
            outputs.map(|output| output.map(|output| scope.spawn(move || output.carry(ended))));
        let status = signals::wait(&mut child);
        drop(running);
        (
            status,
            read.join().unwrap_or_default(),
            printed.map(|thread| thread.and_then(|thread| thread.join().ok())),
        )
    });
    // The client wrote to a pipe, and so did not learn of that.
    let is_lost = printed.iter().flatten().any(|kept| kept.is_lost);
    let status = status.map(|status| {
        if is_lost {
            ExitStatus::from_raw(1 << 8)
        } else {
            status
        }
    })?;

    let is_whole = read.content.is_whole() && printed.iter().flatten().all(Kept::is_whole);
    let [stdout, stderr, headers] = printed.map(|kept| kept.and_then(Kept::into_content));
    request.input = read.content.into_content();
    request.input_ended = read.ended;
    let code = status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1);
    let mut call = Call {
        request,
        reply: Reply {
            status: code,
            stdout,
            stderr,
            ..Reply::default()
        },
        not_stored: None,
    };
    let fault = named
        .after(&mut call)
        .err()
        .or(read.fault.map(String::from));
    if client.headers_to.is_some() {
        // The user's own option for the headers wins over ours.
        let written = call.reply.files.iter().map(|file| &file.content);
        call.reply.http_status = headers
            .iter()
            .chain(written)
            .chain(&call.reply.stdout)
            .find_map(|text| http_status(text));
    }
    let size: usize = call.contents_mut().map(|content| content.len()).sum();
    let is_text = args.iter().all(|arg| arg.to_str().is_some());
    let faults = [
        (!is_whole || size > LARGEST_CALL).then(too_large),
        fault,
        (!is_text).then(|| "an argument is not UTF-8".into()),
    ];
    faults
        .into_iter()
        .flatten()
        .for_each(|why| call.give_up(why));
    Ok((call, status))
}

/// The status of the last reply in a dump of headers.
fn http_status(dump: &[u8]) -> Option<u16> {
    let lines = dump
        .starts_with(b"HTTP/")
        .then_some(dump)?
        .split(|&byte| byte == b'\n');
    let last = lines.rev().find(|line| line.starts_with(b"HTTP/"))?;
    str::from_utf8(last)
        .ok()?
        .split_whitespace()
        .nth(1)?
        .parse()
        .ok()
}

fn kind_of(stream: BorrowedFd) -> Option<FileType> {
    Some(FileType::from_raw_mode(
        rustix::fs::fstat(stream).ok()?.st_mode,
    ))
}

/// A copy of a stream, for as long as it is small enough to store.
#[derive(Default)]
pub(crate) struct Kept {
    bytes: Vec<u8>,
    is_cut: bool,
    /// Whether some of it could not be passed on, as to a full disk.
    is_lost: bool,
}

impl Kept {
    pub(crate) fn add(&mut self, bytes: &[u8]) {
        self.is_cut |= self.bytes.len() + bytes.len() > LARGEST_CALL;
        if self.is_cut {
            self.bytes = Vec::new()
        } else {
            self.bytes.extend_from_slice(bytes)
        }
    }

    pub(crate) fn is_whole(&self) -> bool {
        !self.is_cut
    }

    pub(crate) fn into_content(self) -> Option<Vec<u8>> {
        (!self.bytes.is_empty()).then_some(self.bytes)
    }
}
