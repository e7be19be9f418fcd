//! A route's agent: its process, its conversation, and what it reports.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Exit, Fault, Phase, Route, Run, Ticket, Timestamp, Usage};

/// One process of the agent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub ticket: Ticket,
    pub started: bool,
    /// It was started on a conversation that an earlier process began.
    pub resumed: bool,
    /// It has been seen to take a prompt, so it can be handed the next one.
    pub responsive: bool,
    /// A person has typed something into it and not sent it.
    pub draft: bool,
    /// Its first process has ended so, and what that left running is being stopped.
    #[serde(default)]
    pub ended: Option<Exit>,
}

/// What is known of a route's agent beyond one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Talk {
    /// Oldest first.
    pub conversations: Vec<Conversation>,
    pub delivery: Delivery,
    /// The process was started again because this round's prompt did not reach it.
    pub restarted: bool,
    /// The rung on which the fallback agent has taken over.
    pub fell_back: Option<usize>,
    pub critics_usage: Usage,
    pub fault: Option<Fault>,
    /// The last lines on its screen when its turn ended. They are shown, and decide nothing.
    pub last_lines: Vec<String>,
    pub stalled: bool,
    /// Time spent `working`, up to `working_since`.
    pub worked: Duration,
    pub working_since: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Conversation {
    pub seat: Seat,
    /// The agent's own name for it, once that is known.
    pub id: Option<String>,
    /// It has been handed a prompt, so there should be something to resume.
    pub begun: bool,
    /// The last round that it is known to have the whole prompt of.
    pub heard: Option<u32>,
    pub usage: Usage,
}

/// Who has the route. Each has a conversation of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Seat {
    #[serde(default)]
    pub leg: usize,
    pub rung: usize,
    pub fallback: bool,
}

/// How far this round's prompt has got. Each step is stored before it is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    #[default]
    Due,
    /// Handed to the process as it started.
    Given,
    Pasted,
    /// The agent was seen to begin on it.
    Taken,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AgentEvent {
    /// The process that is about to start begins a conversation, under this id if we choose it.
    Opens(Option<String>),
    Delivery(Delivery),
    Started,
    Asks(String),
    Works,
    /// The last lines on its screen, masked, as its turn is about to end.
    Said(Vec<String>),
    /// The agent says that its turn is over, and stays.
    Rests,
    /// Its first process has ended. What that means for the route is reported next.
    Ended(Exit),
    Exited(Exit),
    /// The agent had started, but its process is gone, as after a reboot.
    Lost,
    /// The prompt did not reach this process. With `forget`, its conversation is gone too.
    Restart {
        forget: bool,
    },
    Fault(Fault),
    Draft(bool),
    Stalled(bool),
    /// What the agent's own records say of its conversation so far.
    Counted {
        id: Option<String>,
        usage: Usage,
    },
    /// One run of a critic, or of its fallback, has ended.
    Judged(Usage),
    /// Time has passed, which may have reached a limit.
    Tick,
}

impl Route {
    /// The agent is on a round, or waits for a person in the middle of one.
    pub fn is_in_turn(&self) -> bool {
        self.ending.is_none() && matches!(self.phase, Phase::Working | Phase::Asking(_))
    }

    pub fn seat(&self) -> Seat {
        Seat { leg: self.leg, rung: self.rung, fallback: self.talk.fell_back == Some(self.rung) }
    }

    /// That of the agent who has the route now.
    pub fn conversation(&self) -> Option<&Conversation> {
        self.talk.conversations.last().filter(|conversation| conversation.seat == self.seat())
    }

    /// What stopped the agent, while that is why the route has failed.
    pub fn fault(&self) -> Option<&Fault> {
        let fault = self.talk.fault.as_ref()?;
        matches!(&self.phase, Phase::Failed(why) if *why == fault.to_string()).then_some(fault)
    }

    /// A later stage may find nothing to mend, but not by crashing.
    pub(super) fn did_nothing(&self) -> bool {
        let crashed = self.last_exit.is_some_and(|exit| exit != Exit::Code(0));
        self.snapshot.as_ref().is_some_and(|it| {
            it.stat.files == 0 || crashed && self.inherited.as_ref() == Some(&it.tree)
        })
    }

    /// What the agent said last, if that is all there is to show for its turn.
    pub fn last_output(&self) -> &[String] {
        if self.did_nothing() && !self.is_in_agents_hands() { &self.talk.last_lines } else { &[] }
    }

    /// It is working, and has changed no file for `[limits] stall`.
    pub fn is_stalled(&self) -> bool {
        self.talk.stalled && self.phase == Phase::Working
    }

    /// Time spent `working`, over all rounds.
    pub fn worked(&self, now: Timestamp) -> Duration {
        self.talk.worked + self.talk.working_since.map_or(Duration::ZERO, |since| now.since(since))
    }

    /// Of its builders and its critics.
    pub fn usage(&self) -> Usage {
        let builders = self.talk.conversations.iter().filter(|conversation| conversation.begun);
        builders.map(|it| it.usage.of_one_agent()).sum::<Usage>() + self.talk.critics_usage
    }
}

impl Run {
    pub fn usage(&self) -> Usage {
        self.routes.iter().map(Route::usage).sum()
    }
}
