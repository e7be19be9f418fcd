//! Brings a route in line with what its agent is doing.

use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context as _, Result};

use super::courier::Courier;
use super::vigil::Vigil;
use super::{Alarm, screen, start, tell};
use crate::model::{
    AgentEvent, Cli, Delivery, Exit, Fault, FaultKind, Phase, Route, RouteId, one_line,
};
use crate::supervisor::jobs::Context;
use crate::workers::agents::builder::Records;
use crate::workers::agents::{Activity, Draft, Listener};
use crate::workers::pty::{Signal, Terminal};

/// After it signals, a program still draws its error and writes its figures.
const SETTLE: Duration = Duration::from_millis(700);
/// How often its figures are read while it works, and once more after it has stopped.
const COUNT_EVERY: Duration = Duration::from_secs(5);
/// A program at work keeps a spinner going. One that says nothing for this long is in doubt.
const SILENCE: Duration = Duration::from_secs(30);
/// An agent at rest holds hundreds of megabytes, and its conversation can be resumed.
const FORGOTTEN: Duration = Duration::from_mins(30);
/// A `command` that failed names its cause in its last words, if at all.
const LAST_WORDS: usize = 3;
/// A CLI's input and status lines stand below what it said last.
const LAST_WORDS_OF_A_CLI: usize = 8;
const MAX_LINE_CHARS: usize = 200;

const TYPING: &str = "its next prompt waits for what you typed: send that, or clear it with Ctrl+C";
const INTERRUPTED: &str = "its turn was cut short: type to it, or run the checks";
const UNSURE: &str = "it is quiet and has not said why: answer it, or run the checks if it is done";
const NOT_TAKEN: &str = "it has not taken its prompt: look at its terminal";

pub struct Attendant<'a> {
    context: &'a Context,
    id: RouteId,
    /// `None` for a `command`.
    cli: Option<Cli>,
    terminal: Terminal,
    listener: Listener,
    draft: Draft,
    courier: Courier,
    vigil: Vigil,
    /// It has gone to work, and the route has yet to hear of it.
    began: bool,
    attended: Instant,
    /// It has said what it does.
    has_spoken: bool,
    typed: Instant,
    counted: Instant,
}

impl<'a> Attendant<'a> {
    pub fn new(context: &'a Context, id: RouteId, terminal: Terminal) -> Result<Self> {
        let task = context.task()?;
        let (run, route) = task.route(id)?;
        let (cli, now) = (run.plan.agent(route).cli().cloned(), Instant::now());
        let titles = cli.as_ref().map_or_default(|cli| cli.builder.titles.clone());
        let was_working = route.phase == Phase::Working && route.talk.delivery == Delivery::Taken;
        let mut listener = Listener::new(titles, was_working);
        // The supervisor before us may have died between reading these and acting on them.
        listener.hear(&Signal::Title(terminal.title()));
        terminal.statuses().into_iter().for_each(|status| listener.hear(&Signal::Status(status)));
        let has_worked = matches!(listener.activity(), Activity::Done | Activity::Failed(_))
            && route.talk.delivery == Delivery::Given;
        let has_draft = route.session.is_some_and(|session| session.draft);
        Ok(Self {
            began: route.is_in_turn() & (listener.take_began() || has_worked),
            draft: if has_draft { Draft::Unknown } else { Draft::EMPTY },
            courier: Courier::default(),
            vigil: Vigil::default(),
            attended: now,
            has_spoken: false,
            typed: now,
            counted: now,
            context,
            id,
            cli,
            terminal,
            listener,
        })
    }

    pub fn hear(&mut self, signal: &Signal) {
        if let Signal::Typed(key) = signal {
            self.draft = self.draft.after(*key, &self.listener.activity());
            self.typed = Instant::now();
        }
        self.listener.hear(signal);
        if self.listener.take_began() {
            (self.began, self.draft) = (true, self.draft.after_work_began());
        }
    }

    fn route(&self) -> Result<Route> {
        Ok(self.context.task()?.route(self.id)?.1.clone())
    }

    /// The slow things that [`Self::act`] needs.
    pub async fn prepare(&mut self) -> Result<()> {
        if self.next_count().is_some_and(|time| time <= Instant::now()) {
            self.count().await?;
        }
        let task = self.context.task()?;
        let (_, route) = task.route(self.id)?;
        let is_due = route.is_in_turn() && route.talk.delivery == Delivery::Due;
        if is_due && self.courier.prompt.as_ref().is_none_or(|(round, _)| *round != route.round) {
            let folder = format!("{}-{}", start::BANNER, route.round);
            let (prompt, _) = start::prompt(self.context, self.id, &folder).await?;
            self.courier.prompt = Some((route.round, prompt));
        }
        Ok(())
    }

    fn next_count(&self) -> Option<Instant> {
        self.cli.as_ref()?;
        let (settled, regular) = (self.listener.since + SETTLE, self.counted + COUNT_EVERY);
        let is_moving = matches!(self.listener.activity(), Activity::Working | Activity::Unknown);
        if self.counted < settled {
            return Some(settled.min(regular));
        }
        (is_moving || self.counted < settled + COUNT_EVERY).then_some(regular)
    }

    /// Reads the conversation's id and usage from the agent's own records.
    pub async fn count(&mut self) -> Result<()> {
        let (Some(cli), task) = (self.cli.clone(), self.context.task()?) else { return Ok(()) };
        let (run, route) = task.route(self.id)?;
        let ids = route.talk.conversations.iter().filter_map(|it| it.id.clone());
        let records = Records {
            cli,
            cwd: route.place.clone().context("it has no worktree")?.worktree,
            files: start::files(self.context, route),
            id: route.conversation().and_then(|conversation| conversation.id.clone()),
            others: ids.collect(),
            since: SystemTime::UNIX_EPOCH + run.started.since(Default::default()),
        };
        self.counted = Instant::now();
        let (id, usage) = self.context.blocking(move || records.read()).await?;
        tell(self.context, AgentEvent::Counted { id, usage });
        Ok(())
    }

    /// Nobody has used it for long, and nothing of theirs would be lost with it.
    pub fn is_forgotten(&self, alarm: &mut Alarm) -> Result<bool> {
        Ok(self.context.task()?.route(self.id)?.1.is_at_rest()
            && self.cli.as_ref().is_some_and(|cli| !cli.builder.resume.is_empty())
            && self.draft == Draft::EMPTY
            && matches!(self.listener.activity(), Activity::Done | Activity::Idle)
            && alarm.passed(self.listener.since.max(self.typed), FORGOTTEN))
    }

    pub fn act(&mut self, alarm: &mut Alarm) -> Result<()> {
        self.note_beginning()?;
        let task = self.context.task()?;
        let (run, route) = task.route(self.id)?;
        let has_draft = self.draft != Draft::EMPTY && self.cli.is_some();
        if route.session.is_some_and(|session| session.draft != has_draft) {
            tell(self.context, AgentEvent::Draft(has_draft));
        }
        self.vigil.keep(self.context, &run.plan.limits, route, alarm);
        self.next_count().into_iter().for_each(|time| alarm.set(time));
        let event = route.is_in_turn().then(|| self.conclude(route, alarm)).flatten();
        match (event, &route.phase) {
            (None, _) | (Some(AgentEvent::Works), Phase::Working) => {}
            (Some(AgentEvent::Asks(new)), Phase::Asking(old))
                if self.context.mask().hide(&new) == *old => {}
            (Some(AgentEvent::Rests), _) => {
                self.quote();
                tell(self.context, AgentEvent::Rests);
            }
            (Some(event), _) => tell(self.context, event),
        }
        Ok(())
    }

    /// Reports the end of its screen, without rules and frames.
    fn quote(&self) {
        let text = self.context.mask().hide(&screen::last_lines(&self.terminal).join("\n"));
        let lines = Vec::from_iter(text.lines().filter(|it| it.contains(char::is_alphanumeric)));
        let count = if self.cli.is_some() { LAST_WORDS_OF_A_CLI } else { LAST_WORDS };
        let last = lines[lines.len().saturating_sub(count)..].iter();
        tell(self.context, AgentEvent::Said(last.map(|it| one_line(it, MAX_LINE_CHARS)).collect()));
    }

    fn note_beginning(&mut self) -> Result<()> {
        if std::mem::take(&mut self.began) {
            tell(self.context, AgentEvent::Works);
            let was_sent =
                matches!(self.route()?.talk.delivery, Delivery::Given | Delivery::Pasted);
            if was_sent && self.cli.is_some() {
                tell(self.context, AgentEvent::Delivery(Delivery::Taken));
            }
        }
        Ok(())
    }

    /// What the agent's activity means for a route that is in its turn.
    fn conclude(&mut self, route: &Route, alarm: &mut Alarm) -> Option<AgentEvent> {
        let (activity, asks) = (self.listener.activity(), |why: &str| AgentEvent::Asks(why.into()));
        self.has_spoken |= activity != Activity::Unknown;
        let Some(mode) = self.cli.as_ref().map(|cli| &cli.builder) else {
            return match activity {
                Activity::Unknown | Activity::Idle => None,
                Activity::Working => Some(AgentEvent::Works),
                Activity::Blocked(question) => Some(AgentEvent::Asks(question)),
                Activity::Done => Some(AgentEvent::Rests),
                Activity::LoggedOut(_) | Activity::Failed(_) => self.fault().map(AgentEvent::Fault),
            };
        };
        if activity == Activity::Working && self.listener.is_sure() {
            return Some(AgentEvent::Works);
        }
        if activity != Activity::Unknown && self.counted < self.listener.since + SETTLE {
            return None;
        }
        let last_output = self.terminal.last_output().unwrap_or(self.attended);
        let dialog = || screen::fatal_dialog(mode, &self.terminal).map(AgentEvent::Fault);
        Some(match (activity, route.talk.delivery) {
            (Activity::LoggedOut(_), _)
            | (Activity::Failed(_), Delivery::Taken | Delivery::Given) => {
                AgentEvent::Fault(self.fault()?)
            }
            (Activity::Blocked(question), _) => dialog().unwrap_or(AgentEvent::Asks(question)),
            (Activity::Done, Delivery::Taken) => {
                let error =
                    mode.reply_line.as_ref().and_then(|_| screen::error(mode, &self.terminal));
                let fault = error.map(|said| Fault::from_error(&self.context.mask().hide(&said)));
                fault.map_or(AgentEvent::Rests, AgentEvent::Fault)
            }
            (Activity::Idle, Delivery::Taken) => asks(INTERRUPTED),
            (Activity::Unknown | Activity::Working, _) | (_, Delivery::Given) => {
                if !alarm.passed(last_output, COUNT_EVERY) {
                    return Some(AgentEvent::Works);
                }
                // Output does not wake this job, and would mean that the agent has gone on.
                alarm.set(Instant::now() + COUNT_EVERY);
                let is_silent = alarm.passed(last_output, SILENCE);
                dialog().unwrap_or(if is_silent { asks(UNSURE) } else { AgentEvent::Works })
            }
            _ if self.draft != Draft::EMPTY => asks(TYPING),
            (_, Delivery::Due) => dialog().unwrap_or_else(|| self.paste(route, alarm)),
            _ if self.courier.submit(&self.terminal, self.attended, alarm) => AgentEvent::Works,
            _ => dialog().unwrap_or(undelivered(route)),
        })
    }

    fn paste(&mut self, route: &Route, alarm: &mut Alarm) -> AgentEvent {
        if !route.session.is_some_and(|session| session.responsive) {
            match self.courier.knock(&self.terminal, alarm) {
                Some(true) => {}
                Some(false) => return AgentEvent::Works,
                None => return undelivered(route),
            }
        }
        if Courier::can_paste(&self.terminal, self.listener.since.max(self.typed), alarm)
            && let Some((_, prompt)) =
                self.courier.prompt.take_if(|(round, _)| *round == route.round)
        {
            tell(self.context, AgentEvent::Delivery(Delivery::Pasted));
            self.courier.paste(&self.terminal, prompt);
        }
        AgentEvent::Works
    }

    /// The failure that the agent has signalled, if any.
    fn fault(&self) -> Option<Fault> {
        match self.listener.activity() {
            Activity::LoggedOut(said) => {
                Some(Fault::new(FaultKind::Login, &self.context.mask().hide(&said)))
            }
            Activity::Failed(said) => {
                let drawn =
                    self.cli.as_ref().and_then(|cli| screen::error(&cli.builder, &self.terminal));
                let said = drawn.into_iter().chain(Some(said).filter(|said| !said.is_empty()));
                let mut faults: Vec<_> =
                    said.map(|said| Fault::from_error(&self.context.mask().hide(&said))).collect();
                faults.sort_by_key(|fault| fault.kind != FaultKind::Error);
                Some(faults.pop().unwrap_or(Fault::new(FaultKind::Error, "see its terminal")))
            }
            _ => None,
        }
    }

    /// Reports the end of the process. `None` if it could not be started.
    pub fn part(mut self, exit: Option<Exit>) -> Result<()> {
        if self.route()?.is_in_turn() {
            self.note_beginning()?;
            self.quote();
        }
        let (route, lines) = (self.route()?, screen::last_lines(&self.terminal));
        let exit = exit.unwrap_or(Exit::Code(127));
        let mask = self.context.mask();
        let said = |count: usize| mask.hide(&lines[lines.len().saturating_sub(count)..].join("\n"));
        let crash = || {
            let detail = format!("it ended with {exit}: {}", said(LAST_WORDS));
            AgentEvent::Fault(Fault::new(FaultKind::Error, &detail))
        };
        let is_untaken = self.cli.is_some() && route.talk.delivery != Delivery::Taken;
        let session = route.session.unwrap_or_default();
        let named = Fault::from_exit(exit, &said(LAST_WORDS));
        let event = match self.fault().map(|fault| fault.ending_with(exit)).or(named) {
            _ if !route.is_in_turn() => AgentEvent::Exited(exit),
            Some(fault) => AgentEvent::Fault(fault),
            None if self.cli.is_none() => AgentEvent::Exited(exit),
            // It died between turns, or could not find the conversation that it was to resume.
            None if is_untaken
                && !route.talk.restarted
                && (session.responsive || session.resumed) =>
            {
                AgentEvent::Restart { forget: !self.has_spoken && !session.responsive }
            }
            None if exit != Exit::Code(0) || is_untaken && self.has_spoken => crash(),
            None => AgentEvent::Exited(exit),
        };
        tell(self.context, event);
        Ok(())
    }
}

/// A new process has an empty input, so the prompt cannot arrive twice.
fn undelivered(route: &Route) -> AgentEvent {
    match route.talk.restarted {
        false => AgentEvent::Restart { forget: false },
        true => AgentEvent::Asks(NOT_TAKEN.into()),
    }
}
