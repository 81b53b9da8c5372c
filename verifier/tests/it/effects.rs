//! What a traced run says that each phase did. Both sandboxes must say the same.

use std::collections::BTreeSet;

use verifier::replay::{Effects, Job, Location, Run};

use crate::support::{World, under_both};

/// Runs each step in a phase named by its index.
fn trace(world: &World, steps: &[&str]) -> Run {
    let phases = steps
        .iter()
        .enumerate()
        .map(|(n, step)| format!("echo {n} >$SKILLREC_NOTES/phase\n{step}\n"));
    world
        .stage()
        .run(&Job {
            trace: true,
            ..world.job(&phases.collect::<String>())
        })
        .unwrap()
}

/// The effects on the user's files, apart from looks at the workspace's own folder.
fn summary(world: &World, effects: &Effects) -> String {
    let is_the_users = |location: &&Location| match location {
        Location::Elsewhere(path) => path.starts_with(&world.root),
        _ => true,
    };
    let mut examined = effects.examined.clone();
    examined.remove(&Location::Workspace("".into()));
    let sets: [(&str, &BTreeSet<Location>); 7] = [
        ("read", &effects.read),
        ("examined", &examined),
        ("listed", &effects.listed),
        ("missed", &effects.missed),
        ("written", &effects.written),
        ("replaced", &effects.replaced),
        ("removed", &effects.removed),
    ];
    let parts = sets.iter().filter_map(|(name, set)| {
        let paths: Vec<String> = set
            .iter()
            .filter(is_the_users)
            .map(ToString::to_string)
            .collect();
        (!paths.is_empty()).then(|| format!("{name} {}", paths.join(" ")))
    });
    parts
        .collect::<Vec<_>>()
        .join("; ")
        .replace(world.root.to_str().unwrap(), "ROOT")
}

#[test]
fn each_kind_of_access_is_told_apart() {
    let cases = [
        ("cat a", "read a"),
        ("cat link", "read a; examined link"),
        ("[ -e a ]; [ -e none ]", "examined a; missed none"),
        ("echo d/*", "examined d; listed d"),
        ("echo new >b; cat b", "written b; replaced b"),
        ("echo more >>b", "read b; written b"),
        ("echo first >>log", "missed log; written log; replaced log"),
        (
            "cat b >t; mv -T t b",
            "read b; examined b; written b t; replaced t; removed t",
        ),
        ("chmod 600 a", "examined a; written a"),
        ("ln a hard", "read a; written hard; replaced hard"),
        (
            "unlink c; unlink none; rmdir d",
            "examined d; missed none; removed c",
        ),
        (
            "mkdir new; echo x >new/f; cat new/f",
            "written new new/f; replaced new new/f",
        ),
        ("echo x >none/f", "missed none/f"),
        (
            "echo x >~/h; echo x >$TMPDIR/t",
            "written ~/h /tmp/t; replaced ~/h /tmp/t",
        ),
        ("cat ~/h /tmp/t", "read ~/h /tmp/t"),
        (
            "cat $ROOT/home/real $ROOT/outside/f ../beside",
            "missed ~/real ROOT/beside ROOT/outside/f",
        ),
        ("echo ../*", "missed ROOT"),
        (
            "echo x >../beside",
            "written ROOT/beside; replaced ROOT/beside",
        ),
        (
            "cat $ROOT/work/none /proc/self/stat /dev/null",
            "missed none",
        ),
    ];
    under_both(|world| {
        world.bash("mkdir d; touch a b c d/e ../home/real ../outside/f ../beside; ln -s a link");
        let run = trace(world, &cases.map(|(step, _)| step));
        for (n, (step, wanted)) in cases.iter().enumerate() {
            assert_eq!(
                summary(world, &run.effects[&n.to_string()]),
                *wanted,
                "{step}"
            );
        }
    });
}

#[test]
fn programs_are_those_that_started_with_their_interpreters() {
    under_both(|world| {
        world.bash("echo '#!/usr/bin/env true' >tool; echo '#!/no/such' >broken; chmod +x tool broken; touch plain");
        let effects =
            &trace(world, &["./tool; ./broken; ./plain; env no-such-program"]).effects["0"];
        let names: Vec<_> = effects
            .programs
            .iter()
            .map(|program| program.path().file_name().unwrap())
            .collect();
        assert_eq!(names, ["tool", "env", "true"]);
        assert!(effects.read.contains(&Location::Workspace("tool".into())));
        assert!(
            effects
                .missed
                .contains(&Location::Elsewhere("/no/such".into()))
        );
        assert!(
            effects
                .missed
                .contains(&Location::Elsewhere("/usr/bin/no-such-program".into()))
        );
    });
}

#[test]
fn a_background_job_stays_in_the_phase_that_started_it() {
    under_both(|world| {
        let job = "(until [ -e go ]; do sleep 0.01; done; (touch late; touch done) &) &";
        let run = trace(
            world,
            &[
                job,
                ": >go; until [ -e done ]; do sleep 0.01; done; touch own",
            ],
        );
        let written = |phase: &str| {
            run.effects[phase]
                .written
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
        };
        assert_eq!(written("0"), ["done", "late"]);
        assert_eq!(written("1"), ["go", "own"]);
    });
}

#[test]
fn ports_are_noted_and_an_untraced_run_has_no_effects() {
    under_both(|world| {
        let bind = r#"python3 -c 'import socket as s; s.socket().bind(("127.0.0.1", 8123))
s.socket(type=s.SOCK_DGRAM).bind(("127.0.0.1", 8124))'"#;
        assert_eq!(trace(world, &[bind]).effects["0"].listened, [8123].into());
        assert!(world.run("cat none; touch a").effects.is_empty());
    });
}

#[test]
fn only_the_scripts_own_programs_count_as_failed() {
    under_both(|world| {
        let job = Job {
            trace: true,
            trace_by_program: true,
            ..world.job("echo 0 >$SKILLREC_NOTES/phase; cat none; exit 2")
        };
        let run = world.stage().run(&job).unwrap();
        let failed: Vec<_> = run
            .effects
            .iter()
            .filter(|(_, effects)| !effects.failures.is_empty())
            .map(|(program, effects)| format!("{program} {:?}", effects.failures))
            .collect();
        assert_eq!(failed, ["0 bash {2: 1}", "0 cat {1: 1}"]);
    });
}
