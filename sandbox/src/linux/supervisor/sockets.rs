//! Sockets. A stream reaches someone only through `connect` or `listen`, which the supervisor carries out itself. A
//! datagram names its address in memory, so the replay only ever gets datagram sockets that cannot send.

use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, Result};
use rustix::net::{
    self, AddressFamily, Shutdown, SocketAddrUnix, SocketFlags, SocketType, sockopt,
};

use super::notice::{Notice, Reply};
use super::paths::Target;
use super::{Supervisor, path_of};
use crate::{Attempt, Reach};

/// The C library tries these by itself, to look up a user or to log, and does without them.
const BACKGROUND_SERVICES: &[&str] = &[
    "/run/nscd",
    "/var/run/nscd",
    "/run/systemd/userdb",
    "/run/systemd/journal",
    "/var/lib/sss",
    "/dev/log",
];

const NO_SOCKETS: &str =
    "connects to its own server, which also takes the call pidfd_getfd; see `skillrec doctor`";

fn is_refused(errno: Errno) -> bool {
    matches!(errno, Errno::PERM | Errno::NOSYS)
}

enum Address {
    Internet(SocketAddr),
    Named(PathBuf),
    Abstract(Vec<u8>),
    /// Netlink, or none.
    Other,
}

fn address(notice: &Notice, pointer: u64, length: i32) -> Result<Address> {
    let bytes = notice.read(pointer, length.clamp(0, 128) as usize)?;
    let (family, rest) = bytes.split_first_chunk().ok_or(Errno::INVAL)?;
    let internet = |ip: Option<IpAddr>| {
        let port = rest.first_chunk().map(|port| u16::from_be_bytes(*port));
        ip.zip(port)
            .map(|(ip, port)| Address::Internet(SocketAddr::new(ip, port)))
            .ok_or(Errno::INVAL)
    };
    match (i32::from(u16::from_ne_bytes(*family)), rest) {
        (libc::AF_INET, _) => internet(
            rest.get(2..)
                .and_then(<[u8]>::first_chunk::<4>)
                .map(|ip| (*ip).into()),
        ),
        (libc::AF_INET6, _) => internet(
            rest.get(6..)
                .and_then(<[u8]>::first_chunk::<16>)
                .map(|ip| (*ip).into()),
        ),
        (libc::AF_UNIX, [0, name @ ..]) => Ok(Address::Abstract(name.into())),
        (libc::AF_UNIX, [_, ..]) => Ok(Address::Named(
            OsStr::from_bytes(rest.split(|byte| *byte == 0).next().unwrap_or(rest)).into(),
        )),
        _ => Ok(Address::Other),
    }
}

/// The port that a call to `bind` asks for, if it is a fixed TCP port.
pub(super) fn tcp_port(notice: &Notice) -> Option<u16> {
    let Ok(Address::Internet(local)) = address(notice, notice.args[1], notice.int(2)) else {
        return None;
    };
    (local.port() != 0 && !is_datagram(notice)).then_some(local.port())
}

fn is_datagram(notice: &Notice) -> bool {
    notice
        .take(0)
        .is_ok_and(|socket| sockopt::socket_type(socket) == Ok(SocketType::DGRAM))
}

/// The type, and the flags that share its argument.
fn socket_type(notice: &Notice) -> (i32, SocketFlags, bool) {
    let word = notice.int(1);
    let flags = SocketFlags::from_bits_truncate(word as u32) | SocketFlags::CLOEXEC;
    (word & 0xF, flags, word & libc::SOCK_CLOEXEC != 0)
}

/// One end of a datagram pair could still send elsewhere. A packet pair keeps message bounds too, and cannot.
pub(super) fn pair(notice: &Notice) -> Result<Reply> {
    let (kind, flags, close_on_exec) = socket_type(notice);
    match (notice.int(0), kind) {
        (libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_SEQPACKET) => Ok(Reply::Proceed),
        (libc::AF_UNIX, libc::SOCK_DGRAM) => {
            let (one, other) =
                net::socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?;
            let numbers = [
                notice.give(one.as_fd(), close_on_exec)?,
                notice.give(other.as_fd(), close_on_exec)?,
            ];
            notice.write(
                notice.args[3],
                numbers.map(|fd| (fd as i32).to_ne_bytes()).as_flattened(),
            )?;
            Ok(Reply::Done(0))
        }
        _ => Err(Errno::OPNOTSUPP),
    }
}

impl Supervisor<'_> {
    pub(super) fn socket(&mut self, notice: &Notice) -> Result<Reply> {
        let (kind, flags, close_on_exec) = socket_type(notice);
        match (notice.int(0), kind, notice.int(2)) {
            (libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_SEQPACKET, _)
            | (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP)
            | (libc::AF_NETLINK, _, libc::NETLINK_ROUTE) => Ok(Reply::Proceed),
            (family @ (libc::AF_UNIX | libc::AF_INET | libc::AF_INET6), libc::SOCK_DGRAM, _) => {
                let mute = net::socket_with(
                    AddressFamily::from_raw(family as u16),
                    SocketType::DGRAM,
                    flags,
                    None,
                )?;
                // With no peer this reports an error, yet it takes effect, and nothing undoes it.
                match net::shutdown(&mute, Shutdown::Both) {
                    Ok(()) | Err(Errno::NOTCONN) => {
                        notice.give(mute.as_fd(), close_on_exec).map(Reply::Done)
                    }
                    Err(errno) => Err(errno),
                }
            }
            (libc::AF_INET | libc::AF_INET6 | libc::AF_PACKET, libc::SOCK_RAW, _) => {
                self.refuse(Reach::Privilege, Errno::PERM)
            }
            _ => Err(Errno::AFNOSUPPORT),
        }
    }

    pub(super) fn connect(&mut self, notice: &Notice) -> Result<Reply> {
        let Ok(address) = address(notice, notice.args[1], notice.int(2)) else {
            return self.refuse(
                Reach::Connect("an address that skillrec could not read".into()),
                Errno::ACCESS,
            );
        };
        // Only the streams that the replay made itself are in its network namespace.
        let stream = || {
            notice
                .take(0)
                .ok()
                .filter(|socket| sockopt::socket_type(socket) != Ok(SocketType::DGRAM))
        };
        match &address {
            _ if self.is_own_server(notice, &address) && notice.take(0).is_err_and(is_refused) => {
                return self.refuse(
                    Reach::NeedsBubblewrap(NO_SOCKETS.into()),
                    Errno::CONNREFUSED,
                );
            }
            &Address::Internet(to) if self.is_service(to) => {
                let socket = stream().ok_or(Errno::CONNREFUSED)?;
                if std::mem::replace(&mut self.has_service, true) {
                    return later(notice, move || net::connect(socket, &to));
                }
                net::bind(&socket, &to).and_then(|()| net::listen(&socket, libc::SOMAXCONN))?;
                let listening = self
                    .spec
                    .service
                    .as_ref()
                    .map(|service| (service.listen)(socket.into()));
                return Err(if matches!(listening, Some(Ok(()))) {
                    Errno::CONNREFUSED
                } else {
                    Errno::IO
                });
            }
            Address::Named(path) => {
                if let Some((server, socket)) = self
                    .own_socket(notice, path)
                    .and_then(|file| Some((file, stream()?)))
                {
                    return later(notice, move || {
                        net::connect(socket, &SocketAddrUnix::new(path_of(&server))?)
                    });
                }
            }
            &Address::Internet(to) if self.has_listened && is_served(notice, to) => {
                self.forget_tries_at(to.port());
                if let Some(socket) = stream() {
                    return later(notice, move || net::connect(socket, &to));
                }
                return Err(Errno::CONNREFUSED);
            }
            _ => {}
        }
        self.note_address(notice, &address);
        Err(Errno::CONNREFUSED)
    }

    pub(super) fn bind(&mut self, notice: &Notice) -> Result<Reply> {
        match address(notice, notice.args[1], notice.int(2))? {
            // Libraries bind just to learn whether IPv6 works. A server shows itself when it listens.
            Address::Internet(_) if !self.spec.kind.has_mounts() => return Ok(Reply::Done(0)),
            Address::Internet(_) if is_datagram(notice) => {
                return Ok(Reply::Done(0));
            }
            Address::Named(path) => {
                if let Ok(Target::Path(path)) = notice.resolve(libc::AT_FDCWD, &path, false) {
                    self.note_write(&path);
                }
            }
            _ => {}
        }
        Ok(Reply::Proceed)
    }

    pub(super) fn listen(&mut self, notice: &Notice) -> Result<Reply> {
        if self.spec.kind.has_mounts() {
            self.has_listened = true;
            return Ok(Reply::Proceed);
        }
        let named = |socket: &OwnedFd| {
            let address = net::getsockname(socket)
                .ok()
                .and_then(|address| SocketAddrUnix::try_from(address).ok());
            address.is_some_and(|address| address.path().is_some())
        };
        match notice.take(0).ok().filter(named) {
            Some(socket) => net::listen(socket, notice.int(1)).map(|()| Reply::Done(0)),
            None => self.refuse(
                Reach::NeedsBubblewrap("starts a server".into()),
                Errno::ACCESS,
            ),
        }
    }

    pub(super) fn send(
        &mut self,
        notice: &Notice,
        flags: i32,
        to: Result<(u64, i32)>,
    ) -> Result<Reply> {
        if let Ok((pointer @ 1.., length)) = to
            && let Ok(address) = address(notice, pointer, length)
        {
            self.note_address(notice, &address);
        }
        // This flag makes a send connect.
        if flags & libc::MSG_FASTOPEN != 0 {
            Err(Errno::OPNOTSUPP)
        } else {
            Ok(Reply::Proceed)
        }
    }

    /// A step that waited for its own server to come up was not reaching out.
    fn forget_tries_at(&mut self, port: u16) {
        let phase = self.phase();
        let is_here = |to: SocketAddr| to.port() == port && is_local(to);
        self.attempts.retain(|Attempt { phase: when, what }| {
            *when != phase || !matches!(what, Reach::Connect(to) if to.parse().is_ok_and(is_here))
        });
    }

    fn is_service(&self, to: SocketAddr) -> bool {
        to.ip().to_canonical() == Ipv4Addr::LOCALHOST
            && self
                .spec
                .service
                .as_ref()
                .is_some_and(|own| own.port == to.port())
    }

    fn is_own_server(&self, notice: &Notice, address: &Address) -> bool {
        match address {
            Address::Named(path) => self.own_socket(notice, path).is_some(),
            Address::Internet(to) => {
                self.is_service(*to) || (self.has_listened && is_served(notice, *to))
            }
            Address::Abstract(_) | Address::Other => false,
        }
    }

    fn own_socket(&self, notice: &Notice, path: &Path) -> Option<OwnedFd> {
        let Ok(Target::Path(path)) = notice.resolve(libc::AT_FDCWD, path, true) else {
            return None;
        };
        self.open_own(&path)?.ok()
    }

    fn note_address(&mut self, notice: &Notice, address: &Address) {
        let text = match address {
            // The resolver connects to port 0 to rank addresses, and sends nothing.
            Address::Internet(to) if to.port() == 0 && to.ip().is_loopback() => return,
            Address::Internet(to) => to.to_string(),
            Address::Abstract(name) => format!("@{}", name.escape_ascii()),
            Address::Named(path)
                if BACKGROUND_SERVICES
                    .iter()
                    .any(|service| path.starts_with(service)) =>
            {
                return;
            }
            Address::Named(path) if self.own_socket(notice, path).is_some() => return,
            Address::Named(path) => {
                let in_temp = path
                    .strip_prefix(&self.spec.temp.seen)
                    .map(|rest| Path::new("/tmp").join(rest));
                in_temp.as_ref().unwrap_or(path).display().to_string()
            }
            Address::Other => return,
        };
        self.note(Reach::Connect(text));
    }
}

fn is_local(to: SocketAddr) -> bool {
    to.ip().is_loopback() || to.ip().is_unspecified()
}

/// Whether the replay itself listens at this loopback address.
fn is_served(notice: &Notice, to: SocketAddr) -> bool {
    const LISTENING: &str = "0A";
    let port = format!(":{:04X}", to.port());
    let listens = |table: &&str| {
        let text =
            fs::read_to_string(format!("/proc/{}/net/{table}", notice.thread)).unwrap_or_default();
        let mut rows = text
            .lines()
            .map(|line| line.split_whitespace().collect::<Vec<_>>());
        rows.any(|row| matches!(row[..], [_, local, _, LISTENING, ..] if local.ends_with(&port)))
    };
    is_local(to) && ["tcp", "tcp6"].iter().any(listens)
}

/// A connection waits while its server's queue is full, and that server may be waiting for the supervisor.
fn later(notice: &Notice, call: impl FnOnce() -> Result<()> + Send + 'static) -> Result<Reply> {
    let notice = notice.clone();
    let answer = move || notice.reply(call().map(|()| Reply::Done(0)));
    std::thread::Builder::new()
        .spawn(answer)
        .map(|_| Reply::Later)
        .or(Err(Errno::AGAIN))
}
