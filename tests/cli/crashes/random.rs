//! Whole tasks, with processes killed at seeded random moments.
//!
//! `PHOTOFINISH_FAULT_RUNS` is the number of runs, and `PHOTOFINISH_FAULT_SEED` the first one's seed.
//! A seed fixes the files, who is killed and how far into which step, though not the scheduler.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::Signal;
use serde_json::Value;

use super::{ledger_kinds, leftovers, sh};
use crate::support::processes::signal;
use crate::support::{DEADLINE, Scratch, read, write};
use crate::{GATE, scratch};

const RUNS: u64 = 4;
const AT_ONCE: usize = 4;

/// Every file's bytes and mode, and every link.
const MANIFEST: &str = r"find . -name .git -prune -o -type f -printf '%m %p\n' -o -type l -printf '%l %p\n' | sort
    find . -name .git -prune -o -type f -exec cksum {} + | sort";
const USERS_WORK: &str = "git status --porcelain; git diff; git diff --cached; cat mine/*";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Victim {
    Supervisor,
    Keeper,
    Warden,
    /// A git command that the supervisor runs.
    Git,
    Everything,
}

/// What the runs learn together.
#[derive(Default)]
struct Tally {
    /// How long each step took last, so that the kills fall within it on any machine.
    took: BTreeMap<&'static str, Duration>,
    kills: BTreeMap<Victim, usize>,
}

struct Run<'a> {
    s: &'a Scratch,
    random: TestRng,
    /// Only the supervisor is killed, so nothing may need a person's help.
    is_gentle: bool,
    tally: &'a Mutex<Tally>,
    story: &'a Mutex<String>,
}

#[test]
fn work_survives_kills_at_random_moments() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (runs, first) =
        (number("PHOTOFINISH_FAULT_RUNS", RUNS), number("PHOTOFINISH_FAULT_SEED", 0));
    let (next, tally, failed) = (AtomicU64::new(first), Mutex::default(), Mutex::new(Vec::new()));
    let work = || {
        while let seed = next.fetch_add(1, Ordering::Relaxed)
            && seed < first + runs
        {
            let (s, story) = (scratch("", &[]), Mutex::default());
            let mut bytes = [0; 32];
            bytes[..8].copy_from_slice(&seed.to_le_bytes());
            let random = TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
            let mut run =
                Run { s: &s, random, is_gentle: seed % 4 == 0, tally: &tally, story: &story };
            if catch_unwind(AssertUnwindSafe(|| run.play())).is_err() {
                let log = std::fs::read_to_string(s.state_folder().join("supervisor.log"));
                let (status, story) = (s.run(&["status", "1"]).out, story.lock().unwrap());
                eprintln!("seed {seed} failed:\n{story}{status}{}", log.unwrap_or_default());
                failed.lock().unwrap().push(seed);
                s.kill_everything();
            } else if seed % 20 == 19 {
                println!("seed {seed} is through");
            }
        }
    };
    thread::scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    println!("{runs} runs; kills: {:?}", tally.lock().unwrap().kills);
    assert_eq!(*failed.lock().unwrap(), [0; 0], "these seeds failed");
}

impl Run<'_> {
    fn play(&mut self) {
        let s = self.s;
        self.set_the_stage();
        let before = sh(s, USERS_WORK);
        s.ok(&["add", "Make the answer 42"]);

        self.step("work", |run| {
            run.until(|task| match task["state"].as_str() {
                Some("inbox") => Some(vec!["approve", "1", "--agents", "finisher,stayer"]),
                _ => run.to_ready(task).or_else(|| run.to_manifest(task)),
            });
        });
        if self.is_gentle {
            assert_eq!(read(&s.path("starts")).lines().count(), 2, "the agents were adopted");
        }
        self.step("close", |run| {
            run.until(|task| {
                let is_kept = |index: usize| !task["routes"][index]["worktree"].is_null();
                (task["state"] != "closed" || is_kept(0) || is_kept(1)).then(|| vec!["kill", "1"])
            });
        });
        assert_eq!(sh(s, "ls -A $HOME/.local/share/photofinish/*/worktrees"), "");
        self.step("restore", |run| run.until(|task| run.to_ready(task)));
        self.has_its_files("1a");
        assert_eq!((sh(s, USERS_WORK), s.read("answer.txt")), (before.clone(), "41\n".into()));

        let winner = s.route("1a")["snapshot"].as_str().unwrap().to_owned();
        self.step("land", |run| {
            run.until(|task| match task["state"].as_str() {
                Some("landed") if task["routes"][0]["worktree"].is_null() => None,
                Some("landed") => Some(vec!["kill", "1"]),
                _ => run.to_ready(task).or(Some(vec!["pick", "1a"])),
            });
        });
        assert_eq!(s.git(&["log", "--format=%s"]), "Make the answer 42\nMore\nStart");
        assert_eq!(s.git(&["diff", "main", &winner]), "");
        assert_eq!(s.task("1")["landed"]["commit"], s.git(&["rev-parse", "main"]));
        self.step("restore the loser", |run| {
            run.until(|task| {
                let route = &task["routes"][1];
                let is_back = !route["worktree"].is_null() && route["state"] == "archived";
                (!is_back || !route["trouble"].is_null()).then(|| vec!["restore", "1b"])
            });
        });
        self.has_its_files("1b");

        s.ok(&["stop"]);
        s.leaves_no_process();
        assert_eq!((sh(s, USERS_WORK), leftovers(s)), (before, String::new()));
        assert_eq!(ledger_kinds(s, 1).iter().filter(|kind| *kind == "commit").count(), 1);
        s.git(&["fsck", "--no-dangling"]);
    }

    fn set_the_stage(&mut self) {
        let [finisher, stayer] =
            ["", "(setsid sleep 600 &); exec sleep 600"].map(|end| self.agent(end));
        self.s.configure(GATE, &[("finisher", &finisher), ("stayer", &stayer)]);
        sh(
            self.s,
            "mkdir mine old; echo '*.local' > .gitignore; for n in 1 2 3; do echo $n | tee mine/$n > old/$n; done
             git add .; git commit -qm More
             echo staged >> mine/1; git add mine; echo unstaged >> mine/2; echo new | tee mine/4 > mine/5.local",
        );
    }

    /// Once it has written its manifest it changes nothing, however often it is started.
    fn agent(&mut self, end: &str) -> String {
        let mut work =
            "echo 42 > answer.txt; rm -f old/1; chmod +x old/2; mkdir -p 'new é'\n".to_owned();
        for number in 0..self.random.random_range(3..9) {
            let file = self.s.path(&format!("material/{}", self.random.random::<u64>()));
            write(&file, "");
            let length = self.random.random_range(0..20_000);
            let bytes = (0..length).map(|_| self.random.random::<u8>());
            std::fs::write(&file, Vec::from_iter(bytes)).unwrap();
            let (name, from) = (format!("'new é/{number}'"), file.display());
            let _ = match self.random.random_range(0..6) {
                0 => writeln!(work, "ln -sfn ../old/3 {name}"),
                1 => writeln!(work, "cp {from} {name}.local; chmod 600 {name}.local"),
                2 => writeln!(work, "cp {from} {name}; chmod 755 {name}"),
                3 => writeln!(work, "cp {from} {name}; git add {name}; echo more >> {name}"),
                4 => writeln!(work, "cp {from} {name}; git add {name}; git commit -qm {number}"),
                _ => writeln!(work, "cp {from} {name}"),
            };
        }
        format!(
            "echo $$ >> $SCRATCH/starts; manifest=$SCRATCH/$PHOTOFINISH_ROUTE.manifest
             if [ ! -e $manifest ]; then
             {work}({MANIFEST}) > $manifest.part; mv $manifest.part $manifest
             fi; {end}"
        )
    }

    /// Reaches a goal while some processes are killed, and once more when the last of them is dead.
    fn step(&mut self, name: &'static str, reach: impl Fn(&Self)) {
        use Victim::*;
        let usual = self.tally.lock().unwrap().took.get(name).copied();
        let usual = usual.unwrap_or(Duration::from_millis(600));
        let strikes = (0..self.random.random_range(0..3)).map(|_| {
            let victim =
                [Supervisor, Keeper, Warden, Git, Everything][self.random.random_range(0..5)];
            (self.random.random_range(0..700u32), if self.is_gentle { Supervisor } else { victim })
        });
        let (strikes, began, run) = (Vec::from_iter(strikes), Instant::now(), &*self);
        let (s, tally, story) = (run.s, run.tally, run.story);
        let _ = writeln!(story.lock().unwrap(), "{name}");
        thread::scope(|scope| {
            scope.spawn(|| {
                for &(thousandths, victim) in &strikes {
                    thread::sleep(usual * thousandths / 1000);
                    if strike(s, victim, thousandths as usize) {
                        *tally.lock().unwrap().kills.entry(victim).or_default() += 1;
                        let _ = writeln!(story.lock().unwrap(), "  killed: {victim:?}");
                    }
                }
            });
            reach(run);
            if strikes.is_empty() {
                tally.lock().unwrap().took.insert(name, began.elapsed());
            }
        });
        if !strikes.is_empty() {
            reach(run);
        }
    }

    /// Gives the commands that `next` calls for, until it calls for none. An empty one waits.
    fn until(&self, next: impl Fn(&Value) -> Option<Vec<&'static str>>) {
        let began = Instant::now();
        loop {
            assert!(began.elapsed() < DEADLINE, "no progress");
            let status = self.s.run(&["status", "1", "--json"]);
            let Ok(status) = serde_json::from_str::<Value>(&status.out) else { continue };
            match next(&status["tasks"][0]) {
                None => return,
                Some(command) if command.is_empty() => thread::sleep(Duration::from_millis(100)),
                Some(command) => {
                    let ran = self.s.run(&command);
                    let mut story = self.story.lock().unwrap();
                    if story.len() < 4000 {
                        let _ = writeln!(story, "  {command:?}: {} {}", ran.code, ran.err.trim());
                    }
                }
            }
        }
    }

    fn to_ready(&self, task: &Value) -> Option<Vec<&'static str>> {
        let route = &task["routes"][0];
        (route["state"] != "ready").then(|| self.help(route, "1a"))
    }

    fn to_manifest(&self, task: &Value) -> Option<Vec<&'static str>> {
        (!self.s.path("1b.manifest").exists()).then(|| self.help(&task["routes"][1], "1b"))
    }

    /// What a person would do about a route that has stopped.
    fn help(&self, route: &Value, id: &'static str) -> Vec<&'static str> {
        if !["killed", "failed", "flagged"].iter().any(|state| route["state"] == *state) {
            return Vec::new();
        }
        assert!(!self.is_gentle || route["reason"] == "its task was closed", "{route}");
        vec!["restore", id]
    }

    fn has_its_files(&self, route: &str) {
        let found = sh(self.s, &format!("cd '{}'; {MANIFEST}", self.s.worktree(route).display()));
        assert_eq!(found, read(&self.s.path(&format!("{route}.manifest"))).trim_end());
    }
}

/// Whether there was such a process. `choice` picks among several.
fn strike(s: &Scratch, victim: Victim, choice: usize) -> bool {
    if victim == Victim::Everything {
        s.kill_everything();
        return true;
    }
    // A git command lives for some milliseconds, so it takes a few looks to meet one.
    (0..20).any(|_| {
        let all = s.processes();
        let is_keepers = |pid| all.iter().any(|it| it.pid == pid && it.runs("keeper"));
        let supervisor = all.iter().find(|it| it.runs("supervisor") && is_keepers(it.parent));
        let Some(supervisor) = supervisor else { return false };
        let found = all.iter().filter(|it| match victim {
            Victim::Keeper => it.pid == supervisor.parent,
            Victim::Warden => it.runs("keeper") && it.parent == supervisor.parent,
            Victim::Git => it.parent == supervisor.pid,
            _ => it.pid == supervisor.pid,
        });
        let found: Vec<_> = found.collect();
        !found.is_empty() && signal(found[choice % found.len()].pid, Signal::KILL)
    })
}
