//! Who is at the other end of a connection on loopback.

use std::net::{SocketAddr, TcpStream};

/// False wherever that cannot be told, as on systems without `/proc`.
pub(super) fn is_own_user(connection: &TcpStream) -> bool {
    let (Ok(SocketAddr::V4(here)), Ok(SocketAddr::V4(there))) =
        (connection.local_addr(), connection.peer_addr())
    else {
        return false;
    };
    let [here, there] = [here, there].map(|end| {
        format!(
            "{:08X}:{:04X}",
            u32::from_ne_bytes(end.ip().octets()),
            end.port()
        )
    });
    let user = rustix::process::geteuid().as_raw().to_string();
    // A socket that is closed already has no inode, and is listed as root's. Java's sockets are all
    // of the second kind.
    ["/proc/net/tcp", "/proc/net/tcp6"]
        .into_iter()
        .any(|table| {
            std::fs::read_to_string(table)
                .unwrap_or_default()
                .lines()
                .any(|line| {
                    let row: Vec<_> = line.split_whitespace().collect();
                    matches!(row[..], [_, from, to, _, _, _, _, owner, _, inode, ..]
                if from.ends_with(&there) && to.ends_with(&here) && owner == user && inode != "0")
                })
        })
}
