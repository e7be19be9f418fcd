//! What a person does with a task in the inbox: read it, change it, approve or decline it.

use std::sync::Arc;
use std::time::Duration;

use crate::app::commands::Action;
use crate::app::layer::{Field, Purpose};
use crate::app::open::Approval;
use crate::app::{App, Call, Effect, Visit};
use crate::config::Proposal;
use crate::model::{Order, Problem, Stage, Strategy, Task};
use crate::panes::Target;

/// A key that comes sooner after a change of the text was meant for the text before it.
const REACTION_TIME: Duration = Duration::from_millis(700);

impl App {
    /// The approval of the open task, while that is in the inbox.
    pub(super) fn approval(&mut self) -> Option<&mut Approval> {
        self.inbox_task()?;
        Some(&mut self.open.as_mut()?.approval)
    }

    fn inbox_task(&self) -> Option<Arc<Task>> {
        self.open.as_ref()?.task.clone().filter(|task| task.stage == Stage::Inbox)
    }

    fn proposal(&mut self) -> Option<&Proposal> {
        self.approval()?.proposal.as_ref()?.as_deref().ok()
    }

    /// Works the plan out anew if the task differs from the one that was `shown` in what decides it.
    pub(in crate::app) fn follow_spec(&mut self, shown: Option<&Task>) {
        let (now, Some(task)) = (self.now, self.inbox_task()) else { return };
        if shown.is_some_and(|shown| (&shown.spec, &shown.triage) == (&task.spec, &task.triage)) {
            return;
        }
        if let Some(approval) = self.approval().filter(|_| shown.is_some()) {
            (approval.changed, approval.warned) = (Some(now), false);
        }
        self.propose(None);
    }

    pub(in crate::app) fn propose(&mut self, trusted: Option<String>) {
        let (Some(task), Some(approval)) = (self.inbox_task(), self.approval()) else { return };
        approval.proposal = None;
        let choices = approval.choices.clone();
        self.call(Call::Propose(task, choices, trusted));
    }

    pub(super) fn approve(&mut self) {
        let (Some(task), Some(proposal)) = (self.inbox_task(), self.proposal().cloned()) else {
            return self.note("There is no plan to approve");
        };
        if proposal.untrusted.is_some() {
            let hint = format!("read its commands, then press {}", self.keys.hint(Action::Trust));
            return self.complain(Problem::new("the settings file is not trusted").hint(hint));
        }
        let (now, key) = (self.now, self.keys.hint(Action::Approve));
        // An agent reads a stranger's text to its end, so the person must have been shown it too.
        let page = self.drawn.region(Target::Page);
        if task.source.is_some() && page.is_some_and(|page| page.top < *page.reach.end()) {
            self.scroll_focused(|page| page);
            return self.note(format!(
                "This text came from outside. {key} shows the rest, and then approves"
            ));
        }
        let Some(approval) = self.approval() else { return };
        if approval.changed.is_some_and(|at| now.since(at) < REACTION_TIME) {
            return self.note(format!("The spec has just changed. Read it, then press {key}"));
        }
        if task.lacks().is_some() && !std::mem::replace(&mut approval.warned, true) {
            let hint = format!("{key} again approves it anyway");
            return self.complain(Problem::new("it is not ready").hint(hint));
        }
        approval.typed_ahead = Some(Vec::new());
        let order = Order::Approve(Box::new(proposal.plan));
        self.call(Call::Order(task.id, order, Some(proposal.environment)));
    }

    pub(super) fn edit_spec(&mut self) {
        self.effects.extend(self.inbox_task().map(Visit::Spec).map(Effect::Visit));
    }

    pub(super) fn triage(&mut self) {
        if let Some(task) = self.inbox_task() {
            self.call(Call::Triage(task.id));
        }
    }

    pub(super) fn decline(&mut self) {
        if self.inbox_task().is_some() {
            self.prompt(Purpose::Decline, Field::line(""));
        }
    }

    pub(super) fn trust(&mut self) {
        match self.proposal().and_then(|proposal| proposal.untrusted.clone()) {
            Some(file) => self.propose(Some(file.digest)),
            None => self.note("There is nothing to trust"),
        }
    }

    pub(super) fn choose_agents(&mut self) {
        let plan = self.proposal().map(|proposal| &proposal.plan);
        let planned = plan.filter(|plan| plan.course.split().is_none()).map(|plan| plan.builders());
        if let Some(approval) = self.approval() {
            let names = planned.unwrap_or_else(|| approval.choices.agents.clone());
            self.prompt(Purpose::Agents, Field::line(&names.join(", ")));
        }
    }

    /// Only a spec that is written as a plan can run as one, so that strategy is left out.
    pub(super) fn change_strategy(&mut self) {
        let planned = self.proposal().map(|proposal| proposal.plan.strategy);
        let own = self.inbox_task().and_then(|task| task.spec.front.strategy);
        let Some(approval) = self.approval() else { return };
        approval.choices.strategy = Some(match approval.choices.strategy.or(planned) {
            Some(Strategy::Consensus) | None => Strategy::Race,
            Some(Strategy::Race) => Strategy::Pipeline,
            Some(Strategy::Pipeline) if own == Some(Strategy::Plan) => Strategy::Plan,
            Some(Strategy::Pipeline | Strategy::Plan) => Strategy::Consensus,
        });
        self.propose(None);
    }

    pub(super) fn proceed(&mut self) {
        if let Some(open) = &self.open {
            self.order(Order::Proceed(open.selected));
        }
    }
}
