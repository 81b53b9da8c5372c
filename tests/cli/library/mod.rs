//! Tests of the gate, the library, lint and the settings.

mod audit;
mod calls;
mod composed;
mod drift;
mod faults;
mod gate;
mod lint;
mod promote;
mod settings;
mod team;
mod usage;
mod versions;

use std::path::PathBuf;

use skill::Files;

use crate::support::{Ran, World};

const SKILL_MD: &str = "---
name: shout
description: Copies a text file in capital letters. Use when asked to shout or to make a file upper case.
---

# Shout

```sh
bash SKILL_FOLDER/scripts/run.sh
```
";
const SCRIPT: &str = "#!/usr/bin/env bash\ntr a-z A-Z <in.txt >out.txt\n";
const CASES: &str = "version: 1
steps: 1
cases:
- name: normal
  files:
    in.txt: \"hello\\n\"
  expect:
    changes:
    - path: out.txt
      text: \"HELLO\\n\"
";
/// Where the skill lands by default.
const INSTALLED: &str = ".agents/skills/shout";

/// A world with a hand-written draft, `shout`, that passes.
fn with_draft() -> World {
    let world = World::new();
    world.write_draft();
    world
}

impl World {
    fn write_draft(&self) {
        for (path, text) in [
            ("SKILL.md", SKILL_MD),
            ("scripts/run.sh", SCRIPT),
            ("tests/cases.yaml", CASES),
        ] {
            self.write(self.in_draft(path), text);
        }
    }

    fn in_draft(&self, path: &str) -> PathBuf {
        self.store.join("drafts/shout").join(path)
    }

    #[track_caller]
    fn edit_draft(&self, path: &str, old: &str, new: &str) {
        let text = self.read(self.in_draft(path));
        assert!(text.contains(old), "{path} lacks {old:?}");
        self.write(self.in_draft(path), text.replace(old, new));
    }

    /// Gives the draft a second step, which is mocked.
    fn make_draft_partial(&self) {
        let step = "step_2() { echo sent; }\nif [ -n \"$SKILLREC_HOOK\" ]; then . \"$SKILLREC_HOOK\" 2; else step_2; fi\n";
        self.write(self.in_draft("scripts/run.sh"), format!("{SCRIPT}{step}"));
        let stand_in = "  stand_ins:\n  - step: 2\n    title: Send it\n    body: echo sent\n";
        self.write(
            self.in_draft("tests/cases.yaml"),
            CASES.replace("steps: 1", "steps: 2") + stand_in,
        );
    }

    fn promote_shout(&self, flags: &[&str]) -> Ran {
        self.skillrec(&[&["promote", "shout", "--yes"], flags].concat())
    }

    #[track_caller]
    fn installed_shout(&self) -> Files {
        Files::read(&self.work.join(INSTALLED)).unwrap()
    }

    /// Every path in the workspace.
    fn workspace_paths(&self) -> String {
        self.bash("find . -mindepth 1 | sort")
    }
}

/// Put together here, so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6")
}
