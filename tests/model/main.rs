//! The rules under any order of orders and events, late and repeated ones included.

mod parsers;
mod properties;
#[allow(dead_code)]
#[path = "../dashboard/story.rs"]
mod story;

use std::collections::{BTreeMap, BTreeSet};

use photofinish::model::{Strategy as Rule, *};
use proptest::prelude::*;
use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::story::{Story, id, outcome, plan};

const ROUTES: u8 = 2;

/// What happens next. The numbers choose among whatever is possible by then.
#[derive(Clone, Debug)]
enum Move {
    Order {
        kind: u8,
        route: u8,
    },
    /// A job that runs reports, as it would.
    Report {
        job: usize,
        luck: u8,
    },
    /// A job that may have been overtaken long ago reports.
    Echo {
        job: usize,
        luck: u8,
    },
}

/// The task, and what was really measured, kept apart from what the task believes.
struct World {
    task: Task,
    journal: Journal,
    /// The tree that each job was started for.
    started: BTreeMap<Job, Option<TreeId>>,
    /// Each route's files.
    files: [u8; ROUTES as usize],
    passed: BTreeSet<(TreeId, &'static str)>,
    landed: Option<Landing>,
}

impl World {
    fn new(strategy: Rule, land: bool) -> Self {
        let Story { mut task, mut journal } = Story::inbox();
        let mut plan = Plan { strategy, land, shots: None, ..plan(&["a", "b"]) };
        plan.gates.truncate(1);
        task.obey(Order::Approve(Box::new(plan)), &mut journal).unwrap();
        let (started, passed) = (BTreeMap::new(), BTreeSet::new());
        Self { task, journal, started, files: [1, 1], passed, landed: None }
    }

    fn play(&mut self, step: Move) {
        for route in admissions([&self.task].into_iter()) {
            self.task.admit(route);
        }
        let jobs = self.task.jobs();
        for job in &jobs {
            let snapshot =
                job.route().and_then(|id| self.task.route(id).unwrap().1.snapshot.as_ref());
            self.started.entry(*job).or_insert(snapshot.map(|snapshot| snapshot.tree.clone()));
        }
        let landing = self.run().landing.clone();
        match step {
            Move::Order { kind, route } => self.order(kind, id(route)),
            Move::Report { job, luck } if !jobs.is_empty() => {
                self.report(jobs[job % jobs.len()], luck)
            }
            Move::Report { .. } => {}
            Move::Echo { job, luck } => {
                self.report(*self.started.keys().nth(job % self.started.len()).unwrap(), luck);
            }
        }
        if self.task.state() == TaskState::Landed && self.landed.is_none() {
            self.landed = Some(landing.expect("it landed with no landing"));
        }
    }

    fn run(&self) -> &Run {
        self.task.run().unwrap()
    }

    fn order(&mut self, kind: u8, route: RouteId) {
        let pick = |overridden| Order::Pick(Pick { route, branch: None, overridden });
        let order = match kind {
            0 => Order::Send(route, "More".into()),
            1 => Order::Check(route),
            2 => Order::Kill(route, None),
            3 | 4 => Order::Restore(route),
            5 => Order::Close(None),
            6 => Order::Stop,
            7..=9 => pick(Some("my reason".into())),
            _ => pick(None),
        };
        let before = self.task.clone();
        if self.task.obey(order, &mut self.journal).is_err() {
            assert_eq!(self.task, before, "a refusal changes nothing");
        }
    }

    fn report(&mut self, job: Job, luck: u8) {
        for event in self.events(job, luck) {
            self.task.observe(job, event, &mut self.journal);
        }
    }

    /// A `luck` of 0 breaks the job, and 1 and 2 are bad news.
    fn events(&mut self, job: Job, luck: u8) -> Vec<Event> {
        let good = luck > 2;
        let pass = |code| {
            [Measurement::Begun, Measurement::Gate(outcome(code)), Measurement::Complete]
                .map(Event::Measured)
        };
        let Job::Route(route, duty, _) = job else { return pass(0).into() };
        let mut note = |check| {
            self.passed
                .extend(self.started[&job].clone().filter(|_| good).map(|tree| (tree, check)));
        };
        let files = &mut self.files[usize::from(route.index)];
        match duty {
            _ if luck == 0 => vec![Event::Broke(Problem::new("it broke"))],
            Duty::Prepare => {
                let place = Place { worktree: "/worktree".into(), port: 1, set_up: false };
                vec![Event::Placed { place, seeded: Vec::new() }, Event::Prepared]
            }
            Duty::Agent => {
                *files = luck % 4;
                let end = match luck {
                    1 => AgentEvent::Lost,
                    2 => AgentEvent::Works,
                    3..=5 => AgentEvent::Rests,
                    _ => AgentEvent::Exited(Exit::Code(0)),
                };
                vec![Event::Agent(AgentEvent::Started), Event::Agent(end)]
            }
            Duty::Watch => {
                *files = if good { *files } else { luck };
                vec![snapped(*files)]
            }
            Duty::Snapshot if luck == 1 => vec![Event::Blocked("which?".into())],
            Duty::Snapshot | Duty::Save => vec![snapped(*files)],
            Duty::Retire { remove } => vec![snapped(*files), Event::Retired { removed: remove }],
            Duty::Measure => {
                note("gate");
                pass(i32::from(!good)).into()
            }
            Duty::Inspect => {
                note("guards");
                let breach = Breach {
                    guard: Guard::Scope,
                    path: "a".into(),
                    line: None,
                    detail: String::new(),
                };
                let breaches = Vec::from_iter((!good).then_some(breach));
                vec![Event::Inspected(Inspection { breaches, untracked: Vec::new() })]
            }
            Duty::Review { asked, .. } => {
                note("critic");
                let decision =
                    ["", "perhaps", "reject"].get(usize::from(luck)).unwrap_or(&"approve");
                let report = Report::parse(&format!(
                    "DECISION: {decision}\nWHY: a\nEVIDENCE: b\nMISSING: c"
                ));
                vec![Event::Reviewed(Review {
                    report,
                    log: "log".into(),
                    asked,
                    by_fallback: false,
                })]
            }
            Duty::Compare(..) => {
                vec![Event::Compared(
                    Answer::parse(if good { "PREFER: A" } else { "PREFER: B" }),
                    Usage::default(),
                )]
            }
            Duty::Cross(_) => vec![Event::Crossed(Vec::new())],
            Duty::Commit => {
                let candidate =
                    Candidate { parent: CommitId::new("a"), commit: CommitId::new("b") };
                vec![snapped(*files), Event::Committed(candidate)]
            }
            Duty::Advance => vec![Event::Advanced],
            Duty::Preview => unreachable!("no task calls for a preview"),
        }
    }

    fn has_passed(&self, snapshot: &Snapshot) -> bool {
        let passed = |check| self.passed.contains(&(snapshot.tree.clone(), check));
        snapshot.stat.files > 0 && ["gate", "guards", "critic"].into_iter().all(passed)
    }

    fn check(&self) {
        let run = self.run();
        for route in &run.routes {
            if route.is_ready() {
                assert!(self.has_passed(route.snapshot.as_ref().unwrap()), "{route:#?}");
            }
            let waits =
                matches!(route.phase, Phase::Queued(_) | Phase::Blocked(_)) || route.is_at_rest();
            let mut jobs = self.task.jobs().into_iter().filter(|job| !job.is_watch());
            let shares = matches!(route.phase, Phase::Checking(_, CheckStep::Share));
            let goes_on = jobs.any(|job| shares || job.route().is_none_or(|id| id == route.id));
            assert!(waits || goes_on, "nothing will ever move {route:#?}");
        }
        if let Some(leader) = run.leader.filter(|_| run.end.is_none()) {
            assert!(run.route(leader).unwrap().is_ready());
        }
        if let Some(Landing { route, snapshot, overridden, .. }) = &self.landed {
            let is_override = |entry: &Entry| {
                (entry.kind.as_str(), entry.by, entry.route)
                    == ("override", Actor::Person, Some(*route))
            };
            let recorded = overridden.is_some() && self.journal.entries.iter().any(is_override);
            assert!(recorded || self.has_passed(snapshot), "{route} landed unchecked");
            assert_eq!(self.task.state(), TaskState::Landed);
        }
    }
}

fn snapped(files: u8) -> Event {
    Event::Snapped(Snapshot {
        commit: CommitId::new(files.to_string()),
        tree: TreeId::new(files.to_string()),
        fork: CommitId::new("0"),
        stat: DiffStat { files: files.into(), added: 1, removed: 0 },
        left_out: Vec::new(),
    })
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let report = || (0..1000usize, 0..16u8);
    let step = prop_oneof![
        2 => (0..20u8, 0..ROUTES).prop_map(|(kind, route)| Move::Order { kind, route }),
        12 => report().prop_map(|(job, luck)| Move::Report { job, luck }),
        2 => report().prop_map(|(job, luck)| Move::Echo { job, luck }),
    ];
    prop::collection::vec(step, 1..200)
}

#[test]
fn no_order_of_events_lands_a_route_without_current_evidence_or_a_recorded_override() {
    let config = Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let landings = std::cell::RefCell::new([0, 0]);
    let strategies = prop_oneof![Just(Rule::Consensus), Just(Rule::Race)];
    let outcome = TestRunner::new(config).run(
        &(strategies, any::<bool>(), moves()),
        |(strategy, land, moves)| {
            let mut world = World::new(strategy, land);
            for step in moves {
                world.play(step);
                world.check();
            }
            let stored = serde_json::to_string(&world.task).unwrap();
            assert_eq!(serde_json::from_str::<Task>(&stored).unwrap(), world.task);
            if let Some(landing) = world.landed {
                landings.borrow_mut()[usize::from(landing.overridden.is_some())] += 1;
            }
            Ok(())
        },
    );
    outcome.unwrap();
    let [earned, overridden] = landings.into_inner();
    assert!(earned > 100 && overridden > 20, "too few to prove anything: {earned}, {overridden}");
}

#[test]
fn a_recheck_that_breaks_leaves_the_base_as_it_was_measured() {
    let mut story = Story::decided();
    let before = story.task.run().unwrap().baseline.clone();
    story.obey(Order::Check(id(0)));
    let job = Job::Baseline(story.task.id);
    assert!(story.task.jobs().contains(&job) && !before.gates.is_empty());
    story.task.observe(job, Event::Broke(Problem::new("the disk is full")), &mut story.journal);
    assert_eq!(story.task.run().unwrap().baseline, before);
    assert!(!story.task.jobs().contains(&job));
}
