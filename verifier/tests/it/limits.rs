//! Limits, each passed by a bounded amount, and processes that try to stay.

use std::time::Duration;

use verifier::replay::{End, Job, Limit, Limits};

use crate::support::{clean, eventually, processes_marked, under_both};

const MIB: u64 = 1 << 20;
const DAEMON: &str = r#"(setsid bash -c 'trap "" TERM HUP; : >up; exec -a $ROOT/daemon sleep 120' &)
    until [ -e up ]; do sleep 0.01; done"#;

#[test]
fn a_daemon_ends_with_its_script() {
    under_both(|world| {
        assert_eq!(clean(&world.run(&format!("{DAEMON}; echo done"))), "done\n");
        assert_eq!(processes_marked(&world.path("daemon")), 0);
    });
}

#[test]
fn a_script_that_hangs_ends_with_all_its_children() {
    under_both(|world| {
        let (stage, time) = (
            world.stage(),
            std::cell::Cell::new(Duration::from_millis(100)),
        );
        // On a busy machine, the limit has to grow before the daemon is up in time.
        eventually(|| {
            let limits = Limits {
                time: time.replace(time.get() * 2),
                ..Limits::default()
            };
            let run = stage
                .run(&Job {
                    limits,
                    ..world.job(&format!("{DAEMON}; echo up; sleep 120"))
                })
                .unwrap();
            assert_eq!(
                (run.end, processes_marked(&world.path("daemon"))),
                (End::TimedOut, 0)
            );
            run.stdout == b"up\n"
        });
    });
}

#[test]
fn each_limit_ends_a_run_above_it_and_not_one_below() {
    let limits = Limits {
        output: MIB,
        memory: 64 * MIB,
        disk: 4 * MIB,
        processes: 20,
        ..Limits::default()
    };
    let hold = r#"python3 -c "import time; x = b'x' * ($N << 20); time.sleep($WAIT)" &"#;
    under_both(|world| {
        let stage = world.stage();
        for (limit, script, below, above) in [
            (
                Limit::Output,
                "head -c ${N}K /dev/zero; head -c ${N}K /dev/zero >&2",
                400,
                900,
            ),
            (
                Limit::Disk,
                "head -c ${N}M /dev/zero >a; head -c ${N}M /dev/zero >$TMPDIR/b",
                1,
                3,
            ),
            (
                Limit::Disk,
                "truncate -s ${N}M sparse; head -c ${N}M /dev/zero >a",
                1,
                8,
            ),
            (Limit::Memory, &format!("{hold} {hold} wait"), 4, 48),
            (
                Limit::Processes,
                "for i in $(seq $N); do sleep $WAIT & done; wait",
                10,
                40,
            ),
        ] {
            let run = |n, wait| {
                stage
                    .run(&Job {
                        limits,
                        ..world.job(&format!("N={n} WAIT={wait}; {script}"))
                    })
                    .unwrap()
            };
            assert_eq!(run(below, 0.1).end, End::Exited(0), "{script}");
            let over = run(above, 60.0);
            assert_eq!(over.end, End::Limit(limit), "{script}");
            assert!(over.stdout.len() as u64 <= limits.output);
        }
    });
}
