//! The user's real machine: repositories, the home folder, the environment and background jobs.

use recorder::{DefinitionKind, Recording};

use super::{SHELLS, changed, commands, exits, world};
use crate::support::World;

/// Runs a script in a copy of the recording's last state, with the real repositories out of reach.
fn in_a_copy(world: &World, recording: &Recording, script: &str) -> String {
    let store = world.recordings().store(&recording.name).unwrap();
    snapshot::restore(&recording.end().unwrap(), &store, &world.root.join("copy")).unwrap();
    world.bash(&format!(
        "cd {}; mv main gone; cd copy; {script}",
        world.root.display()
    ))
}

#[test]
fn a_subfolder_a_linked_worktree_and_a_submodule_are_recorded_with_their_repository() {
    let add_submodule = "git -c protocol.file.allow=always submodule -q add ../library module";
    for (setup, top) in [
        ("true".to_owned(), "main"),
        ("git worktree add -q ../linked".to_owned(), "linked"),
        (
            format!("cp -r . ../library; {add_submodule}"),
            "main/module",
        ),
    ] {
        let mut world = World::new();
        world.bash(&format!(
            "mkdir -p ../main/api; cd ../main; touch api/a; git init -q; git add .; git commit -qm Start; {setup}"
        ));
        world.work = world.root.join(top).join("api");
        let recording = world.record("task", "Do it", &["echo new > a", "git commit -qam Next"]);

        assert_eq!(
            (&recording.workspace, recording.first_folder()),
            (&world.root.join(top), world.work.clone())
        );
        assert!(
            changed(&recording)[0] == "api/a"
                && changed(&recording)[1].contains(".git/refs/heads/"),
            "{top}"
        );
        assert!(recording.borrowed.is_empty());
        assert_eq!(
            in_a_copy(
                &world,
                &recording,
                "git fsck; git status --short; git log --format=%s"
            ),
            "Next\nStart\n"
        );
    }
}

#[test]
fn a_repository_at_the_home_folder_is_not_the_workspace() {
    let mut world = World::new();
    world.bash("git init -q ~; mkdir ~/notes");
    world.work = world.home.join("notes");
    let recording = world.record("task", "Do it", &["touch a"]);
    assert_eq!(
        (recording.workspace, recording.began_in),
        (world.work, None)
    );
}

#[test]
fn gits_global_settings_are_kept_without_signing_and_logins() {
    let world = World::new();
    world.bash(
        "echo .idea/ > ~/ignored; g='git config --global'; $g core.excludesFile '~/ignored'; $g alias.ci commit
         $g commit.gpgsign true; $g credential.helper store; $g http.extraHeader 'X-Key: 1'",
    );
    let recording = world.record("task", "Do it", &["git config --global alias.st status"]);
    let names: Vec<_> = recording
        .git_settings
        .iter()
        .map(|(name, _)| name.as_str())
        .filter(|name| !name.starts_with("filter.lfs."))
        .collect();
    assert_eq!(
        (&names[..], &*recording.git_ignore),
        (
            &["user.name", "user.email", "init.defaultbranch", "alias.ci"][..],
            ".idea/\n"
        )
    );
    let written: Vec<_> = recording.steps[0]
        .outside
        .iter()
        .filter(|file| file.before != file.after)
        .collect();
    assert!(
        matches!(written[..], [file] if file.path == world.home.join(".gitconfig")),
        "{written:?}"
    );
}

#[test]
fn a_step_has_the_folder_and_the_variables_that_it_and_the_prompt_hooks_left() {
    let load = "load() { [ ! -f .vars ] || export REGION=north DIRENV_DIFF=encoded; }";
    for (shell, rc, unset) in [
        (
            "bash",
            format!("{load}; PROMPT_COMMAND=\"load; $PROMPT_COMMAND\""),
            "unset OLD",
        ),
        (
            "zsh",
            format!("{load}; precmd_functions+=(load)"),
            "unset OLD",
        ),
        (
            "fish",
            "function load --on-event fish_prompt; test -f .vars; and set -gx REGION north; end"
                .into(),
            "set -e OLD",
        ),
    ] {
        let world = world(shell, &format!("export OLD=1\n{rc}"));
        world.write("sub/.vars", "");
        world.write(
            "activate",
            "export PATH=\"/opt/env:$PATH\" LINES_OF='a\nb'\n",
        );
        let recording = world.record(
            "task",
            "Do it",
            &["source activate", "cd sub", "true", unset],
        );
        let exported: Vec<_> = recording
            .steps
            .iter()
            .map(|step| serde_json::to_string(&step.exported).unwrap())
            .collect();
        let activated = r#"{"LINES_OF":"a\nb","PATH":"/opt/env:/usr/local/bin:/usr/bin:/bin"}"#;
        assert_eq!(
            exported,
            [activated, r#"{"REGION":"north"}"#, "{}", r#"{"OLD":null}"#],
            "{shell}"
        );
        assert_eq!(recording.steps[1].ended_in, Some(world.work.join("sub")));
    }
}

#[test]
fn a_global_alias_of_zsh_is_kept_where_it_is_used() {
    let world = world("zsh", "alias -g S='| sort R' R=-r UNUSED=x");
    let recording = world.record("task", "Do it", &["seq 2 S"]);
    let found: Vec<_> = recording.steps[0]
        .definitions
        .iter()
        .map(|found| (found.kind, &*found.text))
        .collect();
    assert_eq!(
        found,
        [
            (DefinitionKind::GlobalAlias, "| sort R"),
            (DefinitionKind::GlobalAlias, "-r")
        ]
    );
}

#[test]
fn what_a_background_job_writes_belongs_to_the_command_that_started_it() {
    for shell in SHELLS {
        let world = world(shell, "");
        world.write(
            "job",
            "read line < ../go; echo done > result; echo > ../over\n",
        );
        world.bash("mkfifo ../go ../over");
        let mut terminal = world.start_recording("task", "Do it");
        terminal.run("sh job &").run("echo 1 | tee own");
        world.bash("echo > ../go; cat ../over");
        terminal.run("wait").run("echo 2").exit();

        let recording = world.recording("task");
        assert_eq!(changed(&recording), ["result", "own", "", ""], "{shell}");
        let outputs: Vec<_> = recording
            .steps
            .iter()
            .map(|step| step.output.as_str())
            .collect();
        assert_eq!(outputs, ["", "1\n", "", "2\n"], "{shell}");
    }
}

#[test]
fn the_bash_hooks_work_around_read_only_variables() {
    for rc in [
        "readonly PROMPT_COMMAND",
        "readonly HISTTIMEFORMAT='%a %e %b %T '",
        "readonly HISTCONTROL HISTIGNORE HISTSIZE HISTFILE",
    ] {
        let typed = [
            "cd .; touch a",
            "sh -c 'exit 3'",
            "# a note",
            "7z 2>/dev/null >&2 || echo",
        ];
        let recording = world("bash", rc).record("task", "Do it", &typed);
        assert_eq!(
            (commands(&recording), exits(&recording)),
            (typed.to_vec(), vec![0, 3, 0, 0]),
            "{rc}"
        );
        assert_eq!(changed(&recording)[0], "a");
    }
    let recording =
        world("bash", "readonly HISTCONTROL").record("task", "Do it", &[" touch hidden", "true"]);
    assert!(
        recording.warnings[0].ends_with("read-only: HISTCONTROL"),
        "{:?}",
        recording.warnings
    );
}

#[test]
fn a_secret_that_a_step_works_out_is_marked_as_computed() {
    let world = world("bash", "export API_TOKEN=Hq72mXe04LsVb9");
    world.write("conf", "id=plum-orchard-4471\n");
    let typed = [
        "secret=$(cut -d= -f2 conf)",
        "copied_token=$API_TOKEN",
        "password=Wt38nKd51PzRc7",
    ];
    let secrets = world.record("task", "Do it", &typed).secrets;
    let computed: Vec<_> = secrets
        .iter()
        .filter(|secret| secret.computed)
        .map(|secret| &*secret.variable)
        .collect();
    assert_eq!((computed, secrets.len()), (vec!["secret"], 3));
}

#[test]
fn a_version_manager_s_programs_are_not_demanded_up_front_and_its_version_is_named() {
    let mut world = world("bash", "use() { export PATH=~/.nvm/$1/bin:$PATH; }");
    world.write(world.home.join("bin/shout"), "#!/bin/sh\necho 1.0.0\n");
    for program in ["shout", "whisper"] {
        world.write(
            world.home.join(".nvm/new/bin").join(program),
            "#!/bin/sh\necho 2.0.0\n",
        );
    }
    world.bash("chmod -R +x ~/bin ~/.nvm");
    world.set_env(
        "PATH",
        format!("{}/bin:/usr/local/bin:/usr/bin:/bin", world.home.display()),
    );
    world.record(
        "task",
        "Say it",
        &["use new", "shout > loud", "whisper > soft"],
    );
    let report = world.json(&["draft", "task"]);
    assert_eq!(report["verdict"], "pass", "{report:#}");
    let page = world.read(format!("{}/SKILL.md", report["path"].as_str().unwrap()));
    assert!(page.contains("`shout` (recorded with 2.0.0)"), "{page}");
}
