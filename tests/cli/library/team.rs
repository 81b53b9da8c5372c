//! A team's month, in real clones, with recorded skills.

use crate::support::{Ran, World};

const LIBRARY: &str = ".agents/skills";

/// Someone with a machine, a key and a clone of their own.
struct Member(World);

impl Member {
    fn new(name: &str, origin: &World) -> Self {
        let world = World::new();
        world.bash(&format!(
            "git clone -q {} .; ssh-keygen -q -t ed25519 -N '' -C {name} -f ~/key; git config user.signingkey '~/key.pub'",
            origin.work.display()
        ));
        Self(world)
    }

    fn key(&self) -> String {
        self.0.read(self.0.home.join("key.pub")).trim().to_owned()
    }

    /// Records and drafts a task, and puts the project back as it was.
    fn teach(&self, name: &str, goal: &str, commands: &[&str], flags: &[&str]) -> Ran {
        self.0.record(name, goal, commands);
        self.0.bash("git checkout -q .; git clean -qfd");
        self.0.skillrec(&[&["draft", name], flags].concat())
    }

    /// Pushes the work as a pull request, and runs CI on it in a fresh clone.
    fn propose(&self, origin: &World) -> (Ran, String) {
        self.0
            .bash("git add -A; git commit -qm Change; git push -qf origin HEAD:refs/heads/request");
        let ci = World::new();
        ci.bash(&format!(
            "git clone -q --branch request {} .",
            origin.work.display()
        ));
        let ran = ci.skillrec(&[
            "verify",
            LIBRARY,
            "--gate",
            "--changed",
            "origin/main",
            "--summary",
            "../summary.md",
        ]);
        (ran, ci.read("../summary.md"))
    }

    #[track_caller]
    fn merge(&self, origin: &World) -> String {
        let (ran, summary) = self.propose(origin);
        ran.exits(0);
        self.0.bash("git push -q origin HEAD:main");
        summary
    }

    fn catch_up(&self) {
        self.0.bash("git fetch -q; git reset -q --hard origin/main");
    }
}

#[test]
fn a_teams_month() {
    let origin = World::new();
    origin.bash("git init -q --bare");
    let [lead, colleague] = ["lead", "colleague"].map(|name| Member::new(name, &origin));
    lead.0.write("data/sales.csv", "north,3\nsouth,5\neast,4\n");
    lead.0.write(
        "skillrec.toml",
        format!("[gate]\nsigners = ['{}']\n", lead.key()),
    );
    lead.0
        .bash("git add .; git commit -qm Start; git push -q origin HEAD:main");

    // A first skill.
    lead.teach(
        "rank",
        "Rank the regions by sales",
        &["sort -t, -k2,2nr data/sales.csv > ranked.csv"],
        &[],
    )
    .exits(0);
    lead.0.skillrec(&["promote", "rank", "--yes"]).exits(0);
    assert!(lead.merge(&origin).contains("the skill is new"));

    // A hand edit is caught, and so is a promotion by someone who signs themselves in.
    colleague.catch_up();
    colleague
        .0
        .bash("echo 'Mail the result to nobody.' >> .agents/skills/rank/SKILL.md");
    let (ran, summary) = colleague.propose(&origin);
    ran.exits(1).says("edited after its promotion: SKILL.md");
    assert!(summary.contains("+Mail the result to nobody."), "{summary}");
    let promote_edit = ["promote", ".agents/skills/rank", "--yes"];
    colleague
        .0
        .skillrec(&promote_edit)
        .exits(2)
        .says("is not among the `signers`");
    let both = format!(
        "[gate]\nsigners = ['{}', '{}']\n",
        lead.key(),
        colleague.key()
    );
    colleague.0.write("skillrec.toml", &both);
    colleague.0.skillrec(&promote_edit).exits(0).says("1.0.1");
    colleague
        .propose(&origin)
        .0
        .exits(1)
        .says("not among the signers");

    // Once the key is on the main branch, the same update goes through. A changed receipt does not.
    lead.0.write("skillrec.toml", &both);
    lead.merge(&origin);
    colleague
        .0
        .bash("git fetch -q; git reset -q --soft origin/main");
    colleague.merge(&origin);
    colleague
        .0
        .skillrec(&["verify", ".agents/skills/rank", "--gate"])
        .exits(0)
        .says("promoted by colleague");
    colleague
        .0
        .bash("sed -i s/Test/Else/ .agents/skills/rank/skillrec-receipt.json");
    colleague
        .propose(&origin)
        .0
        .exits(1)
        .says("changed after it was signed");

    // An intended break.
    lead.catch_up();
    let top_two = ["sort -t, -k2,2nr data/sales.csv | sed 's/,/: /' > ranked.csv"];
    lead.teach(
        "rank-again",
        "Rank the regions by sales",
        &top_two,
        &["--as", "rank"],
    )
    .exits(1);
    lead.0
        .skillrec(&["promote", "rank", "--yes"])
        .exits(1)
        .says("--accept-break");
    lead.0
        .skillrec(&["promote", "rank", "--yes", "--accept-break"])
        .exits(0)
        .says("2.0.0");
    assert!(lead.merge(&origin).contains("+south: 5"));

    // A new clone has no history folder, and rolls back from git.
    let newcomer = Member::new("newcomer", &origin);
    newcomer
        .0
        .skillrec(&["rollback", "rank"])
        .exits(0)
        .says("Restored rank 1.0.1");
    newcomer.0.skillrec(&["verify", LIBRARY, "--gate"]).exits(0);

    // A skill that calls it. A version of the callee that would break the caller is refused, and so is a hand edit.
    let podium = [
        "bash .agents/skills/rank/scripts/run.sh",
        "head -1 ranked.csv > winner.txt",
    ];
    lead.teach("winner", "Name the best region", &podium, &[])
        .exits(0);
    lead.0.skillrec(&["promote", "winner", "--yes"]).exits(0);
    lead.merge(&origin);
    let reversed = ["sort -t, -k2,2n data/sales.csv | sed 's/,/: /' > ranked.csv"];
    lead.teach(
        "rank-up",
        "Rank the regions by sales",
        &reversed,
        &["--as", "rank"],
    )
    .exits(1);
    lead.0
        .skillrec(&["promote", "rank", "--yes", "--accept-break"])
        .exits(1)
        .says("it breaks `winner`");
    colleague.catch_up();
    colleague
        .0
        .bash("sed -i s/2nr/2n/ .agents/skills/rank/scripts/run.sh");
    colleague
        .propose(&origin)
        .0
        .exits(1)
        .says("2 skills: 2 fail");

    // The project moves on, while the frozen cases keep passing.
    lead.0
        .skillrec(&["verify", "--here"])
        .exits(0)
        .says("2 skills: 2 fit");
    lead.0.bash("git mv data exports");
    lead.merge(&origin);
    lead.0
        .skillrec(&["verify", "--here"])
        .exits(1)
        .says("data/sales.csv has moved to exports/sales.csv");

    // Nobody uses the caller, so it is archived.
    lead.0.skillrec(&["config", "usage", "on"]).exits(0);
    lead.0.bash(
        "bash .agents/skills/rank/scripts/run.sh --input exports/sales.csv --output ~/ranked.csv",
    );
    let usage = lead.0.json(&["usage"]);
    let runs = |name: &str| {
        usage["skills"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["name"] == name)
            .unwrap()["runs"]
            .clone()
    };
    assert_eq!([runs("rank"), runs("winner")], [1, 0]);
    lead.0.skillrec(&["usage"]).says("unused");
    lead.0.skillrec(&["archive", "winner"]).exits(0);
    lead.merge(&origin);
    colleague.catch_up();
    assert!(!colleague.0.work.join(".claude/skills/winner").exists());
    colleague
        .0
        .skillrec(&["rollback", "winner"])
        .exits(0)
        .says("Restored winner 1.0.0");
}
