//! The task that is open: what is known of it, and how the person is looking at it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::compare::Compare;
use crate::config::{Choices, Proposal};
use crate::model::{Diff, Measures, Problem, Route, RouteId, Run, Shot, Task, Timestamp, Viewport};
use crate::protocol::screen::{Input, LineNumber, Screen, Size};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pane {
    Terminal,
    Diff,
    Gates,
    Critic,
    Shot,
}

impl Pane {
    pub const ALL: [Self; 5] = [Self::Terminal, Self::Diff, Self::Gates, Self::Critic, Self::Shot];

    pub fn name(self) -> &'static str {
        match self {
            Self::Terminal => "terminal",
            Self::Diff => "diff",
            Self::Gates => "gates",
            Self::Critic => "critic",
            Self::Shot => "shot",
        }
    }
}

pub struct Open {
    /// `None` until the supervisor has sent it.
    pub task: Option<Arc<Task>>,
    pub screens: BTreeMap<RouteId, Screen>,
    pub diffs: BTreeMap<RouteId, Arc<Diff>>,
    pub approval: Approval,
    /// The place of the selected part, in a plan.
    pub part: usize,

    /// Also names the task, and is its first route until it has any.
    pub selected: RouteId,
    /// The person selected it, so the selection does not follow the leader.
    pub chosen: bool,
    pub pane: Pane,
    pub zoomed: bool,
    pub typing: bool,
    /// The first line of each pane that was scrolled. A terminal without one is live.
    pub scrolled: BTreeMap<(RouteId, Pane), usize>,
    pub selection: Option<Selection>,
    /// How many citations have been opened, and until the next key the diff's row of the last.
    pub citations_opened: usize,
    pub cited_row: Option<usize>,
    /// The page and viewport of every column, once the person has chosen.
    pub scene: Option<Scene>,
    /// How many lines down every picture is moved, once the person has scrolled.
    pub pan: Option<usize>,
    pub compare: Compare,
    /// Those that are wanted, each with its address once it has one.
    pub previews: BTreeMap<RouteId, Option<String>>,

    /// The routes killed from here, the latest last.
    pub kills: Vec<Kill>,
    /// What each PTY was last told.
    pub sizes: BTreeMap<RouteId, Size>,
}

#[derive(Default)]
pub struct Approval {
    pub choices: Choices,
    /// `None` while the settings are being read.
    pub proposal: Option<Result<Box<Proposal>, Problem>>,
    pub top: usize,
    /// When the spec or its triage last changed on screen.
    pub changed: Option<Timestamp>,
    /// The person has been told that it is not ready.
    pub warned: bool,
    /// Set once approval is sent. Keys typed meanwhile are meant for the routes, and wait here.
    pub typed_ahead: Option<Vec<Input>>,
}

pub struct Kill {
    pub route: RouteId,
    pub finished: bool,
    /// Undone before it finished, so the route is restored as soon as it has.
    pub regretted: bool,
}

/// Cells of a terminal that the mouse is dragging over.
#[derive(Clone, Copy)]
pub struct Selection {
    pub route: RouteId,
    pub from: (LineNumber, u16),
    pub to: (LineNumber, u16),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Scene {
    pub page: String,
    pub viewport: Viewport,
}

impl Scene {
    fn of(shot: &Shot) -> Self {
        Self { page: shot.page.clone(), viewport: shot.viewport }
    }

    pub fn shot<'a>(&self, measures: &'a Measures) -> Option<&'a Shot> {
        measures.shots.iter().find(|shot| shot.page == self.page && shot.viewport == self.viewport)
    }
}

impl Open {
    pub fn new(selected: RouteId) -> Self {
        Self {
            task: None,
            screens: BTreeMap::new(),
            diffs: BTreeMap::new(),
            approval: Approval::default(),
            part: 0,
            selected,
            chosen: false,
            pane: Pane::Terminal,
            zoomed: false,
            typing: false,
            scrolled: BTreeMap::new(),
            selection: None,
            citations_opened: 0,
            cited_row: None,
            scene: None,
            pan: None,
            compare: Compare::default(),
            previews: BTreeMap::new(),
            kills: Vec::new(),
            sizes: BTreeMap::new(),
        }
    }

    pub fn run(&self) -> Option<&Run> {
        self.task.as_ref()?.run()
    }

    pub fn route(&self) -> Option<(&Run, &Route)> {
        let run = self.run()?;
        Some((run, run.route(self.selected)?))
    }

    pub fn top(&self, route: RouteId, pane: Pane) -> Option<usize> {
        self.scrolled.get(&(route, pane)).copied()
    }

    /// Every shot of the task, the base's first.
    pub fn shots(&self) -> impl Iterator<Item = &Shot> {
        self.run().into_iter().flat_map(|run| {
            let routes = run.routes.iter().filter_map(|route| route.evidence.as_ref());
            run.baseline.shots.iter().chain(routes.flat_map(|evidence| &evidence.measures.shots))
        })
    }

    pub fn scenes(&self) -> Vec<Scene> {
        let mut scenes = Vec::new();
        for scene in self.shots().map(Scene::of) {
            if !scenes.contains(&scene) {
                scenes.push(scene);
            }
        }
        scenes
    }

    /// The one that was chosen, or else the first that shows a new defect, or else any defect.
    pub fn shown_scene(&self) -> Option<Scene> {
        let base = &self.run()?.baseline;
        let dullness = |shot: &&Shot| {
            (shot.findings.iter().all(|it| base.has_finding(shot, it)), shot.findings.is_empty())
        };
        let telling = || self.shots().min_by_key(dullness).map(Scene::of);
        self.scene.clone().or_else(telling)
    }
}
