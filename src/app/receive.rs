//! Takes in the supervisor's updates, and the answers to the dashboard's own calls.

use std::sync::Arc;

use super::commands::Action;
use super::layer::{Content, Layer, Pager};
use super::open::{Open, Pane};
use super::{Answer, App, Call, Effect};
use crate::client::Update;
use crate::model::{Graft, Order, Problem, Stage, Task, TaskId, count};
use crate::panes::Target;

impl App {
    pub fn update(&mut self, update: Update) {
        match update {
            Update::List(tasks) => {
                self.set_list(tasks);
                if self.open.is_none() {
                    self.follow_ledger(None);
                }
            }
            Update::Playhead(playhead) => self.playhead = Some(playhead),
            Update::Task(task) => self.take_task(task),
            Update::Trouble(trouble) => {
                self.ledger_is_behind = trouble.is_some();
                trouble.into_iter().for_each(|problem| self.complain(problem));
            }
            Update::InputLost(route) => {
                self.is_losing_input = route.is_some();
                if let Some(route) = route {
                    let what =
                        format!("{route} did not get that input: only 2 MiB can wait for it");
                    self.complain(Problem::new(what).hint("let it read, or paste less"));
                }
            }
            Update::Screen(route, screen) => {
                if let Some(open) = self.if_open(route.task) {
                    open.screens.insert(route, screen);
                }
            }
            Update::Preview(route, address) => self.take_preview(route, address),
            Update::Diff(route, diff) => {
                if let Some(open) = self.if_open(route.task) {
                    open.diffs.insert(route, diff);
                }
            }
        }
    }

    fn if_open(&mut self, task: TaskId) -> Option<&mut Open> {
        self.open.as_mut().filter(|open| open.selected.task == task)
    }

    fn take_task(&mut self, task: Arc<Task>) {
        let Some(open) = self.if_open(task.id) else { return };
        let old_leader = open.run().and_then(|run| run.leader);
        let had_ended = open.run().is_some_and(|run| run.end.is_some());
        if !had_ended && task.run().is_some_and(|run| run.end.is_some()) {
            open.typing = false;
        }
        let was_landing = open.run().is_some_and(|run| run.landing.is_some());
        let shown = open.task.replace(Arc::clone(&task));
        let is_new = shown.is_none();
        if let Some(leader) = task.run().and_then(|run| run.leader)
            && old_leader != Some(leader)
            && !is_new
            && !open.typing
        {
            let is_gone = open.route().is_some_and(|(_, r)| r.is_over() || r.ending.is_some());
            if is_gone || !open.chosen {
                (open.selected, open.chosen) = (leader, false);
            }
        }
        let typed_ahead = open.approval.typed_ahead.take_if(|_| task.stage != Stage::Inbox);
        if let Some(landing) = task.run().and_then(|run| run.landing.as_ref())
            && !was_landing
            && self.publishing == Some(landing.route)
        {
            self.type_to_commit(landing.route);
        }
        self.follow_spec(shown.as_deref());
        self.follow_ledger(Some(task.id));
        for input in typed_ahead.into_iter().flatten() {
            self.input(input);
        }
    }

    fn follow_ledger(&mut self, task: Option<TaskId>) {
        if let Some(Pager { content: Content::Ledger(entries), .. }) = self.pager() {
            let known = entries.len();
            self.call(Call::Ledger(task, known));
        }
    }

    pub(super) fn pager(&mut self) -> Option<&mut Pager> {
        self.layers.iter_mut().find_map(|layer| match layer {
            Layer::Pager(pager) => Some(pager),
            _ => None,
        })
    }

    pub fn answer(&mut self, answer: Answer) {
        match answer {
            Answer::Added(Ok(task)) => self.open_task(task),
            Answer::Added(Err(problem)) => self.settle_prompt(Err(problem)),
            Answer::Ordered(task, order, result) => self.ordered(task, &order, result),
            Answer::Proposed(task, choices, proposal) => {
                let is_shown =
                    |it: &Arc<Task>| (&it.spec, &it.triage) == (&task.spec, &task.triage);
                if let Some(open) = self.if_open(task.id)
                    && open.approval.choices == choices
                    && open.task.as_ref().is_some_and(is_shown)
                {
                    open.approval.proposal = Some(proposal);
                }
            }
            Answer::Log(path, text) => {
                if let Some(Pager { content: Content::Logs { logs, shown, lines }, .. }) =
                    self.pager()
                    && logs[*shown].path == path
                {
                    *lines = Some(text);
                }
            }
            Answer::Ledger(task, skipped, more) => {
                if self.open.as_ref().map(|open| open.selected.task) == task
                    && let Some(Pager { content: Content::Ledger(entries), .. }) = self.pager()
                    && let Some(known) = entries.len().checked_sub(skipped)
                {
                    entries.extend(more.into_iter().skip(known));
                }
            }
            Answer::PullRequest(task, opened) => {
                self.publishing = None;
                if let Some(open) = self.if_open(task) {
                    open.typing = false;
                }
                match opened {
                    Ok(address) => self.note(format!("Opened {address}")),
                    Err(problem) => self.complain(problem),
                }
            }
            Answer::Found(route, line) => {
                let line = line.map(|line| line.0 as usize);
                self.show_match(Target::Body(route, Pane::Terminal), line);
            }
            Answer::Selected(text) => {
                self.note(format!("Copied {}", count(text.chars().count(), "character")));
                self.effects.push(Effect::Copy(text));
            }
            Answer::Picture(framing, picture) => self.pictures.fill(&framing, picture),
            Answer::Coloured(excerpt, colours) => self.colours.fill(&excerpt, colours),
            Answer::Fetched(fetched) => self.stock.fill(fetched),

            Answer::Browsed(sentence) => self.note(sentence),
            Answer::Findings(findings) => self.welcome.findings = Some(findings),

            Answer::Stats(counted) => {
                if let Some(Layer::Stats { stats, .. }) = self.layers.first_mut() {
                    *stats = Some(counted);
                }
            }
            Answer::Done => {}
            Answer::Failed(problem) => self.complain(problem),
        }
    }

    /// The task itself comes only as an update, so that an old state never replaces a newer one.
    fn ordered(&mut self, task: TaskId, order: &Order, result: Result<(), Problem>) {
        match order {
            Order::Send(route, _) if result.is_ok() => {
                self.comments.retain(|it, _| it.route != *route)
            }
            Order::Graft(Graft { paths, from, into, .. }) if result.is_ok() => {
                self.note(format!(
                    "Took {} from {from} into {into}, which is checked again",
                    paths[0]
                ));
            }
            _ => {}
        }
        if let Order::Send(..) | Order::Graft(_) = order {
            return self.settle_prompt(result);
        }
        if let Err(problem) = &result {
            self.complain(problem.clone());
        }
        let Some(open) = self.if_open(task) else { return };
        match *order {
            Order::Approve(_) if result.is_err() => open.approval.typed_ahead = None,
            Order::Pick(_) => open.typing = false,
            Order::Close(_) if result.is_ok() && open.run().is_none() => {
                self.open = None;
                self.layers.clear();
                self.note(format!("Declined #{task}"));
            }
            Order::Kill(route, _) => {
                let Some(at) = open.kills.iter().position(|kill| kill.route == route) else {
                    return;
                };
                open.kills[at].finished = true;
                let trouble = open.run().and_then(|run| run.route(route)?.trouble.as_ref());
                if result.is_err() {
                    open.kills.remove(at);
                } else if open.kills[at].regretted {
                    open.kills.remove(at);
                    self.order(Order::Restore(route));
                } else if trouble.is_none() {
                    let undo = self.keys.hint(Action::Undo);
                    self.note(format!(
                        "Killed {route}. Its work is saved, and {undo} brings it back"
                    ));
                }
            }
            _ => {}
        }
    }

    /// Closes the prompt whose text was accepted, or shows it why it was not.
    fn settle_prompt(&mut self, result: Result<(), Problem>) {
        match (self.layers.last_mut(), result) {
            (Some(Layer::Prompt(prompt)), Ok(())) if prompt.sent => drop(self.layers.pop()),
            (Some(Layer::Prompt(prompt)), Err(problem)) if prompt.sent => {
                (prompt.sent, prompt.problem) = (false, Some(problem));
            }
            (_, Err(problem)) => self.complain(problem),
            (_, Ok(())) => {}
        }
    }
}
