//! No socket of the machine is reached, and a replay's own still work.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use verifier::replay::{Reach, Run};

use crate::support::{SYSTEM_PATH, World, clean, reaches, text, under_both};

fn python(world: &World, code: &str) -> Run {
    let mut job = world.job(&format!(
        "python3 -c 'from socket import *; {code}' && echo done"
    ));
    job.env.insert(
        "PATH".into(),
        format!("{}:{SYSTEM_PATH}", world.path("outside/bin").display()),
    );
    world.stage().run(&job).unwrap()
}

#[track_caller]
fn assert_refused(world: &World, code: &str, address: &str) {
    let run = python(world, code);
    assert_eq!(
        (text(&run.stdout), reaches(&run)),
        (String::new(), vec![Reach::Connect(address.into())]),
        "{code}"
    );
}

#[test]
fn tcp_and_udp_reach_no_server() {
    under_both(|world| {
        let (tcp, udp) = (
            TcpListener::bind("127.0.0.1:0").unwrap(),
            UdpSocket::bind("127.0.0.1:0").unwrap(),
        );
        for (address, code) in [
            (tcp.local_addr(), "socket().connect(TO)"),
            (
                tcp.local_addr(),
                r#"socket().sendto(b"x", MSG_FASTOPEN, TO)"#,
            ),
            (udp.local_addr(), "socket(type=SOCK_DGRAM).connect(TO)"),
            (
                udp.local_addr(),
                r#"socket(type=SOCK_DGRAM).sendto(b"x", TO)"#,
            ),
            (
                udp.local_addr(),
                r#"socket(type=SOCK_DGRAM).sendmsg([b"x"], [], 0, TO)"#,
            ),
        ] {
            let address = address.unwrap();
            let to = format!(r#"("127.0.0.1", {})"#, address.port());
            assert_refused(world, &format!("TO = {to}; {code}"), &address.to_string());
        }
        tcp.set_nonblocking(true)
            .and(udp.set_nonblocking(true))
            .unwrap();
        assert!(tcp.accept().is_err() && udp.recv(&mut [0]).is_err());
    });
}

#[test]
fn unix_sockets_reach_no_daemon_even_in_a_readable_folder() {
    under_both(|world| {
        world.bash("mkdir ../outside/bin; ln -s $ROOT/outside/bin/stream link");
        let [stream, datagram, name] = ["outside/bin/stream", "outside/bin/datagram", "abstract"]
            .map(|name| world.path(name).display().to_string());
        let named = UnixListener::bind(&stream).unwrap();
        let unnamed =
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        let mailbox = UnixDatagram::bind(&datagram).unwrap();

        assert_refused(
            world,
            &format!(r#"socket(AF_UNIX).connect("{stream}")"#),
            &stream,
        );
        assert_refused(world, r#"socket(AF_UNIX).connect("link")"#, "link");
        assert_refused(
            world,
            &format!(r#"socket(AF_UNIX).connect("\0{name}")"#),
            &format!("@{name}"),
        );
        assert_refused(
            world,
            &format!(r#"socket(AF_UNIX, SOCK_DGRAM).sendto(b"x", "{datagram}")"#),
            &datagram,
        );
        let through_pair =
            format!(r#"a, b = socketpair(type=SOCK_DGRAM); a.sendto(b"x", "{datagram}")"#);
        assert_eq!(
            reaches(&python(world, &through_pair)),
            [Reach::Connect(datagram)]
        );

        named
            .set_nonblocking(true)
            .and(unnamed.set_nonblocking(true))
            .and(mailbox.set_nonblocking(true))
            .unwrap();
        assert!(
            named.accept().is_err() && unnamed.accept().is_err() && mailbox.recv(&mut [0]).is_err()
        );
    });
}

#[test]
fn pairs_and_the_replays_own_unix_sockets_work() {
    under_both(|world| {
        for kind in ["SOCK_STREAM", "SOCK_DGRAM"] {
            let code = format!(
                r#"a, b = socketpair(type={kind}); a.sendmsg([b"x"]); a.send(b"y"); assert b.recv(1) == b"x""#
            );
            assert_eq!(clean(&python(world, &code)), "done\n");
        }
        let code = r#"s = socket(AF_UNIX); s.bind("own"); s.listen(); c = socket(AF_UNIX); c.connect("own"); s.accept()"#;
        assert_eq!(clean(&python(world, code)), "done\n");
    });
}

#[test]
fn a_server_on_loopback_works_or_asks_for_bubblewrap() {
    under_both(|world| {
        let run = python(
            world,
            r#"s = socket(); s.bind(("127.0.0.1", 0)); to = s.getsockname(); socket().connect_ex(to); s.listen(); c = create_connection(to); s.accept()"#,
        );
        if world.has_mounts() {
            assert_eq!(clean(&run), "done\n");
        } else {
            assert_eq!(
                reaches(&run).last(),
                Some(&Reach::NeedsBubblewrap("starts a server".into()))
            );
        }
    });
}
