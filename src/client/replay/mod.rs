//! Plays a recording to a dashboard, in place of a supervisor. It has no way to start a process,
//! and opens no file that the recording names.

mod stage;

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::{self, Receiver, Sender};
use tokio::time::{Instant, sleep};

use self::stage::Stage;
use super::link::Message;
use super::{Client, Update, Updates};
use crate::model::{Playhead, Steer, TaskSummary};
use crate::protocol::{Interest, Notice};
use crate::workers::recording::Exported;

const FRAME: Duration = Duration::from_millis(33);
/// More keys than a person presses between two frames.
const STEERS: usize = 64;

struct Player {
    stage: Stage,
    playhead: Playhead,
    interest: Interest,
    updates: Sender<Update>,
}

/// Plays until the client is dropped.
pub fn replay(recording: Exported, speed: i8) -> (Client, Updates, Playhead, Sender<Steer>) {
    let (client, messages, sender, updates) = Client::unwired();
    let (steering, steers) = mpsc::channel(STEERS);
    let stage = Stage::new(recording);
    let (place, length) = (Duration::ZERO, stage.length());
    let playhead = Playhead { place, length, time: stage.time(place), speed, paused: false };
    let player = Player { stage, playhead, interest: Interest::default(), updates: sender };
    tokio::spawn(player.run(messages, steers));
    (client, updates, playhead, steering)
}

impl Player {
    async fn run(
        mut self,
        mut messages: Receiver<Message>,
        mut steers: Receiver<Steer>,
    ) -> Option<()> {
        self.stage.go_to(Duration::ZERO);
        loop {
            let began = Instant::now();
            let (mut steer, mut is_news) = (None, self.playhead.is_running());
            tokio::select! {
                message = messages.recv() => match message? {
                    Message::Call(request, answer) => drop(answer.send(self.stage.answer(*request))),
                    Message::Notice(Notice::Watch(interest)) => (self.interest, is_news) = (interest, true),
                    Message::Notice(_) => {}
                },
                Some(next) = steers.recv() => (steer, is_news) = (Some(next), true),
                () = sleep(FRAME), if self.playhead.is_running() => {}
            }
            self.playhead.run_for(began.elapsed());
            steer.into_iter().for_each(|steer| self.playhead.steer(steer));
            if is_news {
                self.show().await?;
            }
        }
    }

    async fn show(&mut self) -> Option<()> {
        self.stage.go_to(self.playhead.place);
        self.playhead.time = self.stage.time(self.playhead.place);
        let (Interest { terminals, diffs, .. }, task) = (&self.interest, self.stage.task.as_ref()?);
        // What called for a person then rings no bell now.
        let summary = TaskSummary { alerts: Vec::new(), ..task.summary() };
        let mut news = vec![
            Update::Playhead(self.playhead),
            Update::Task(Arc::clone(task)),
            Update::List(vec![summary]),
        ];
        news.extend(diffs.iter().map(|&route| Update::Diff(route, self.stage.diff(route))));
        for (&route, &top) in terminals {
            news.push(Update::Screen(route, self.stage.terminal(route).screen(top)));
        }
        for update in news {
            self.updates.send(update).await.ok()?;
        }
        Some(())
    }
}
