//! Tasks in every state, each reached through the model's own rules.

use std::sync::Arc;
use std::time::Duration;

use photofinish::model::*;

pub const TASK: TaskId = TaskId(3);
pub const PHONE: Viewport = Viewport { width: 390, height: 844 };
pub const EMAIL: Area = Area { x: 40, y: 500, width: 340, height: 20 };
const SPEC: &str = "# E-mail overflows at 390px\n\nOn a phone the address runs out of the contact \
                    card. Keep it inside, without making the text smaller.";

pub fn id(index: u8) -> RouteId {
    RouteId { task: TASK, index }
}

pub fn plan(agents: &[&str]) -> Plan {
    let agent = |name: &str| Agent {
        name: name.into(),
        model: None,
        program: Program::Command(vec![name.into(), "--task".into(), "{prompt_file}".into()]),
        variables: Vec::new(),
    };
    let timeout = Duration::from_mins(10);
    let lane = |name: &&str| Lane {
        first: Rung { agent: agent(name), fallback: None, rounds: 3 },
        escalate: vec![Rung { agent: agent(name), fallback: None, rounds: 2 }],
        critics: vec![Critic {
            agent: agent("judge"),
            fallback: None,
            asks: Question::All,
            timeout,
        }],
    };
    let gate = |name: &str| Gate {
        junit: None,
        name: name.into(),
        run: format!("npm run {name}"),
        timeout,
        required: true,
    };
    Plan {
        spec: Spec::digest_of(SPEC.trim()),
        mandate: None,
        profile: None,
        course: Course::Direct,
        origin: Origin {
            checkout: "/site".into(),
            base: CommitId::new("ba5e".repeat(10)),
            target: Some("main".into()),
            uncommitted: true,
        },
        strategy: Strategy::Consensus,
        lanes: agents.iter().map(lane).collect(),
        copy: vec![".env".into()],
        setup: Some("npm ci".into()),
        gates: vec![gate("lint"), gate("test")],
        shots: Some(Shots {
            source: ShotSource::Dir("public".into()),
            pages: vec!["/contact".into()],
            states: Vec::new(),
            schemes: Vec::new(),
            full_page: true,
            viewports: vec![Viewport { width: 1600, height: 1000 }, PHONE],
            timeout,
            required: true,
        }),
        limits: Limits { agents: 16, checks: 4, time: None, cost: None, stall: timeout },
        tests: TestRules::default(),
        guards: GuardRules::default(),
        sandbox: Default::default(),
        prompts: Prompts::default(),
        alerts: AlertRules::default(),
        rubric: Rubric::default(),
        land: false,
    }
}

pub fn outcome(code: i32) -> Outcome {
    let tail = "ok 1 links resolve\nnot ok 2 the e-mail wraps\n  expected overflow-wrap: anywhere";
    Outcome {
        denials: Vec::new(),
        unread: None,
        tests: None,
        exit: Exit::Code(code),
        took: Duration::from_millis(1400),
        log: "gate.log".into(),
        tail: tail.into(),
        wrote: Vec::new(),
    }
}

pub fn diff(path: &str, added: &str) -> Arc<Diff> {
    let line = |kind, text: &str| DiffLine { kind, text: text.into() };
    let lines = vec![
        line(LineKind::Context, ".card .email {"),
        line(LineKind::Removed, "  white-space: nowrap;"),
        line(LineKind::Added, added),
        line(LineKind::Context, "}"),
    ];
    let body = Body::Hunks(vec![Hunk { old_start: 11, new_start: 11, lines }]);
    let file = FileDiff { path: path.into(), change: Change::Modified, added: 1, removed: 1, body };
    let stat = DiffStat { files: 1, added: 1, removed: 1 };
    Arc::new(Diff { files: vec![Arc::new(file)], stat, notice: None })
}

pub struct Story {
    pub task: Task,
    pub journal: Journal,
}

impl Story {
    pub fn inbox() -> Self {
        let mut journal = Journal::new(Timestamp(0));
        Self { task: Task::add(TASK, Spec::new(SPEC).unwrap(), &mut journal), journal }
    }

    /// Every agent is at work. The base's page overflows, and its test ends with `base_test`.
    pub fn started(plan: Plan, base_test: i32) -> Self {
        let mut story = Self::inbox();
        story.obey(Order::Approve(Box::new(plan)));
        for route in admissions([&story.task].into_iter()) {
            story.task.admit(route);
            let place = Place { worktree: "/worktree".into(), port: 4000, set_up: false };
            story.report(route.index, Duty::Prepare, Event::Placed { place, seeded: Vec::new() });
            story.report(route.index, Duty::Prepare, Event::Prepared);
            let given = AgentEvent::Delivery(Delivery::Given);
            story.report(route.index, Duty::Agent, Event::Agent(given));
        }
        for measurement in measurements(outcome(base_test), true) {
            story.task.observe(
                Job::Baseline(TASK),
                Event::Measured(measurement),
                &mut story.journal,
            );
        }
        story
    }

    /// One route is ready in its second round, one is flagged, one asks, and one's pass is stale.
    pub fn under_way() -> Self {
        let mut story = Self::started(plan(&["claude", "codex", "kimi", "gemini"]), 0);
        story.hand_in(0, measurements(outcome(1), true));
        story.hand_in(0, measurements(outcome(0), false));
        story.review(0, "approve");
        story.hand_in(1, measurements(outcome(0), true));
        story.review(1, "escalate");
        story.report(2, Duty::Agent, Event::Agent(AgentEvent::Asks("Allow `npm install`?".into())));
        story.hand_in(3, measurements(outcome(0), false));
        story.review(3, "reject");
        story
    }

    /// The same, once the two routes that were under way are killed.
    pub fn decided() -> Self {
        let mut story = Self::under_way();
        for route in [2, 3] {
            story.obey(Order::Kill(id(route), None));
            story.retire(route);
        }
        story
    }

    pub fn obey(&mut self, order: Order) {
        self.task.obey(order, &mut self.journal).unwrap();
    }

    fn job(&self, route: u8, duty: Duty) -> Option<Job> {
        let is_it = |job: &Job| matches!(*job, Job::Route(r, d, _) if r == id(route) && d == duty);
        self.task.jobs().into_iter().find(is_it)
    }

    pub fn report(&mut self, route: u8, duty: Duty, event: Event) {
        let job = self.job(route, duty).unwrap_or_else(|| panic!("route {route} has no {duty:?}"));
        self.journal.now.0 += 1000;
        self.task.observe(job, event, &mut self.journal);
    }

    /// Ends the agent's turn with a new tree, and measures that.
    pub fn hand_in(&mut self, route: u8, measurements: Vec<Measurement>) {
        self.report(route, Duty::Agent, Event::Agent(AgentEvent::Exited(Exit::Code(0))));
        let hex = format!("{:x<40}", self.journal.now.0).replace('x', "f");
        let snapshot = Snapshot {
            commit: CommitId::new(&hex),
            tree: TreeId::new(hex),
            fork: CommitId::new("ba5e".repeat(10)),
            stat: DiffStat { files: 1, added: 1, removed: 1 },
            left_out: Vec::new(),
        };
        self.report(route, Duty::Snapshot, Event::Snapped(snapshot));
        let guards = self.job(route, Duty::Inspect).unwrap();
        self.task.observe(guards, Event::Inspected(Inspection::default()), &mut self.journal);
        for measurement in measurements {
            self.report(route, Duty::Measure, Event::Measured(measurement));
        }
    }

    pub fn review(&mut self, route: u8, decision: &str) {
        let report = Report::parse(&format!(
            "DECISION: {decision}\nWHY: the address wraps inside the card\n\
             EVIDENCE: confirmed style.css:12\ninferred gate test\nconfirmed card.css:9\nMISSING: nothing\n\
             NEXT COMMAND: npm test\nSTOP RULE: stop when the shots are clean"
        ));
        let report = report.map(|mut report| {
            let paths = ["public/style.css".into()];
            report.claims.iter_mut().for_each(|claim| claim.check(&paths, |_| 40));
            report
        });
        let asked =
            if self.job(route, Duty::Review { critic: 0, asked: 1 }).is_some() { 1 } else { 2 };
        let review = Review { report, log: "critic.log".into(), asked, by_fallback: false };
        self.report(route, Duty::Review { critic: 0, asked }, Event::Reviewed(review));
    }

    /// Finishes a route that is being stopped.
    pub fn retire(&mut self, route: u8) {
        if self.job(route, Duty::Save).is_some() {
            self.report(route, Duty::Save, Event::Broke(Problem::new("nothing to save")));
        }
        let remove = self.job(route, Duty::Retire { remove: true }).is_some();
        self.report(route, Duty::Retire { remove }, Event::Retired { removed: remove });
    }
}

/// A whole pass: lint passes, the test ends with `test`, and both viewports are shot.
pub fn measurements(test: Outcome, overflows: bool) -> Vec<Measurement> {
    let finding = Finding {
        kind: FindingKind::Overflow,
        element: "a.email".into(),
        detail: "a.email runs 38px out of its card".into(),
        area: Some(EMAIL),
        traits: Default::default(),
    };
    let shot = |viewport, findings| {
        Measurement::Shot(Shot {
            page: "/contact".into(),
            viewport,
            file: "shot.png".into(),
            findings,
        })
    };
    vec![
        Measurement::Gate(outcome(0)),
        Measurement::Gate(test),
        shot(Viewport { width: 1600, height: 1000 }, Vec::new()),
        shot(PHONE, overflows.then_some(finding).into_iter().collect()),
        Measurement::Complete,
    ]
}
