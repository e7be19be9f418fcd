//! Waits for anything to happen, takes in all that has, and draws if it changed something.

use std::io::{self, IsTerminal};
use std::os::unix::process::CommandExt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result, bail};
use terminput::MouseEventKind;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::background;
use super::calls::Caller;
use super::graphics::Probe;
use super::keyboard::{Heard, Keyboard};
use super::tty::Tty;
use super::visits;
use crate::app::commands::Scope;
use crate::app::{Answer, App, Effect, Opening, Taste};
use crate::client::{self, Update, Updates};
use crate::config::{Project, user_file};
use crate::model::{Problem, Steer, Timestamp};
use crate::protocol::screen::Input;
use crate::protocol::{Notice, OtherVersion};
use crate::workers::process::{Env, Launch};
use crate::workers::recording::Exported;

/// At most 30 frames a second, but for those that answer a key.
const FRAME: Duration = Duration::from_micros(33_334);
/// On a busy machine, the signal that ended an editor can be noticed this long after that end.
const LATE_SIGNAL: Duration = Duration::from_secs(2);
/// The longest that detaching waits for calls under way.
const LAST_ORDERS: Duration = Duration::from_millis(500);
/// Inputs taken in before the supervisor's socket gets a turn, so that its outbox never fills.
const INPUT_BATCH: usize = 256;

/// Shows the dashboard until the person detaches, or their terminal closes.
pub async fn run(project: Project, opening: Opening) -> Result<()> {
    ensure_terminal()?;
    let Taste { keys, themes } = Taste::read(&project.user_file, &project.env)?;
    let (client, updates) = client::connect(&project).await?;
    let mut app = App::new(project.name(), now());
    let probe = Probe::new(&project.env);
    let project = Arc::new(project);
    let caller = Caller { client, project: Some(Arc::clone(&project)) };
    (app.graphics, app.keys, app.themes) = (probe.graphics(), keys, themes);
    caller.client.tell(Notice::Colours(app.theme().default_colours()));

    // The first frame is whole, so that the first keys act on what it shows.
    if let Opening::Task(id) | Opening::Approval(id, _) = opening {
        app.open_task(id);
        if let (Opening::Approval(_, choices), Some(open)) = (opening, &mut app.open) {
            open.approval.choices = choices;
        }
        for task in caller.client.status(Some(id)).await?.tasks {
            app.update(Update::Task(task));
        }
        for effect in app.take_effects() {
            if let Effect::Call(call) = effect {
                app.answer(caller.clone().perform(call).await);
            }
        }
    }
    let mut dashboard = Dashboard {
        app,
        caller,
        steering: None,
        probe,
        calls: JoinSet::new(),
        due: None,
        patch: None,
    };
    match dashboard.run(updates).await {
        Err(error) if is_hang_up(&error) => Ok(()),
        // After an upgrade, the new program takes this one's place, on the same task.
        Err(error) if error.is::<OtherVersion>() => {
            let task = dashboard.app.open.map(|open| open.selected.task.to_string());
            let launch =
                Launch::new(project.home.program(), project.repo.checkout(), project.env.clone());
            let launch = launch.args(task.into_iter().flat_map(|task| ["open".into(), task]));
            Err(launch.in_foreground().exec()).context(error)
        }
        ended => ended,
    }
}

/// Shows a recording in the same way.
pub async fn replay(recording: Exported, speed: i8) -> Result<()> {
    ensure_terminal()?;
    let env = Env::current();
    let Taste { keys, themes } = Taste::read(&user_file()?, &env)?;
    let (mut app, probe) = (App::new(recording.repository.clone(), now()), Probe::new(&env));
    (app.graphics, app.keys, app.themes) = (probe.graphics(), keys, themes);
    app.open_task(recording.tasks().next().context("it holds no task")?.id);
    let (client, updates, playhead, steering) = client::replay(recording, speed);
    app.playhead = Some(playhead);
    let (caller, steering) = (Caller { client, project: None }, Some(steering));
    let mut dashboard =
        Dashboard { app, caller, steering, probe, calls: JoinSet::new(), due: None, patch: None };
    dashboard
        .run(updates)
        .await
        .or_else(|error| if is_hang_up(&error) { Ok(()) } else { Err(error) })
}

fn ensure_terminal() -> Result<()> {
    if !io::stdin().is_terminal() || !io::stdout().is_terminal() {
        bail!(
            Problem::usage("the dashboard needs a terminal")
                .hint("`photofinish status` prints how things stand")
        );
    }
    Ok(())
}

fn is_hang_up(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().and_then(io::Error::raw_os_error) == Some(libc::EIO)
}

fn now() -> Timestamp {
    Timestamp(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
}

struct Dashboard {
    app: App,
    caller: Caller,
    steering: Option<mpsc::Sender<Steer>>,
    probe: Probe,
    calls: JoinSet<Answer>,
    /// Set when something has changed since the last frame.
    due: Option<Due>,
    /// Set when a few rows have. They are drawn at once: the supervisor has paced the output.
    patch: Option<Patch>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Patch {
    Terminals,
    ClockToo,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    NextFrame,
    Now,
}

impl Dashboard {
    async fn run(&mut self, mut updates: Updates) -> Result<()> {
        let mut resized = signal(SignalKind::window_change())?;
        let mut terminated = signal(SignalKind::terminate())?;
        let mut interrupted = signal(SignalKind::interrupt())?;
        let mut hung_up = signal(SignalKind::hangup())?;
        let mut quit = signal(SignalKind::quit())?;
        let questions = [background::QUESTION, self.probe.questions(), background::LAST].concat();
        let mut tty = Tty::take(&questions).context("cannot set up the terminal")?;
        let mut keys = Keyboard::listen()?;
        let mut reconnecting = JoinSet::new();
        let mut heeded_from = Instant::now();
        let mut next_frame = Instant::now() + background::PATIENCE;
        self.changed(Due::NextFrame);
        loop {
            if let Some(patch) = self.patch.take() {
                self.draw_patch(&mut tty, patch)?;
            }
            if self.due.is_some_and(|due| due == Due::Now || Instant::now() >= next_frame) {
                self.app.now = now();
                let drawn = tty.draw(&self.app)?;
                self.app.shown(drawn);
                (self.due, next_frame) = (None, Instant::now() + FRAME);
            }
            let effects = self.app.take_effects();
            let has_told = !effects.is_empty();
            for effect in effects {
                match effect {
                    Effect::Tell(notice) => drop(self.caller.client.tell(notice)),
                    Effect::Copy(text) => tty.copy(&text)?,
                    Effect::Alert(text) => tty.alert(&text, &Env::current())?,
                    Effect::Steer(steer) => {
                        let _ = self.steering.as_ref().map(|it| it.try_send(steer));
                    }
                    Effect::Call(call) => drop(self.calls.spawn(self.caller.clone().perform(call))),
                    Effect::Visit(visit) => {
                        keys.release();
                        drop(tty);
                        let result = visits::visit(visit, &self.caller).await;
                        // A Ctrl+C that was typed meanwhile was meant for that program.
                        interrupted = signal(SignalKind::interrupt())?;
                        quit = signal(SignalKind::quit())?;
                        heeded_from = Instant::now() + LATE_SIGNAL;
                        (tty, keys) = (Tty::take("")?, Keyboard::listen()?);
                        self.app.returned(result.map_err(Problem::from));
                        self.changed(Due::Now);
                    }
                    Effect::Quit => return self.finish().await,
                }
            }
            if has_told {
                tokio::task::yield_now().await;
            }
            let tick = self.app.next_tick(now());
            tokio::select! {
                heard = keys.heard.recv() => {
                    let Some(heard) = heard else { return Ok(()) };
                    let more = std::iter::from_fn(|| keys.heard.try_recv().ok()).take(INPUT_BATCH);
                    for heard in std::iter::once(heard).chain(more) {
                        // It may have turned light or dark while the person was elsewhere.
                        if heard == Heard::Input(Input::FocusGained) {
                            tty.ask(background::QUESTION)?;
                        }
                        self.hear(heard);
                    }
                }
                update = updates.recv(), if self.app.connected => {
                    if update.is_none() {
                        self.app.connected = false;
                        self.changed(Due::NextFrame);
                        let project = self.caller.project.clone().context("the replay has failed")?;
                        reconnecting.spawn(async move { client::reconnect(&project).await });
                    }
                    let more = std::iter::from_fn(|| updates.try_recv().ok());
                    self.app.now = now();
                    update.into_iter().chain(more).for_each(|update| self.take(update));
                }
                Some(answer) = self.calls.join_next() => {
                    self.app.answer(answer?);
                    self.changed(Due::NextFrame);
                }
                Some(connection) = reconnecting.join_next() => {
                    (self.caller.client, updates) = connection??;
                    self.caller.client.tell(Notice::Colours(self.app.theme().default_colours()));
                    self.app.reconnected();
                    self.changed(Due::Now);
                }
                _ = resized.recv() => {
                    self.follow_graphics();
                    self.changed(Due::NextFrame);
                }
                () = sleep_until(next_frame), if self.due.is_some() => {}
                () = sleep(tick.unwrap_or_default()), if tick.is_some() => self.patch = Some(Patch::ClockToo),
                _ = terminated.recv() => return Ok(()),
                _ = interrupted.recv() => if Instant::now() >= heeded_from { return Ok(()) },
                _ = hung_up.recv() => return Ok(()),
                _ = quit.recv() => if Instant::now() >= heeded_from { return Ok(()) },
            }
        }
    }

    fn changed(&mut self, due: Due) {
        self.due = self.due.max(Some(due));
    }

    fn take(&mut self, update: Update) {
        match update {
            Update::Screen(..) => self.patch = self.patch.max(Some(Patch::Terminals)),
            _ => self.changed(Due::NextFrame),
        }
        self.app.update(update);
    }

    /// Or has a whole frame drawn, at once if it may show an echo.
    fn draw_patch(&mut self, tty: &mut Tty, patch: Patch) -> io::Result<()> {
        self.app.now = now();
        if self.due.is_none()
            && let Some((rows, drawn)) = self.app.patch(patch == Patch::ClockToo)
        {
            return tty.patch(&rows, drawn);
        }
        self.changed(if self.app.scope() == Scope::TYPING { Due::Now } else { Due::NextFrame });
        Ok(())
    }

    fn hear(&mut self, heard: Heard) {
        crate::trip::wire("key");
        match heard {
            Heard::Answer(answer) => {
                self.probe.hear(&answer);
                self.follow_graphics();
            }
            Heard::Background(colour) => {
                self.app.dress(|themes| themes.follow(colour));
                self.changed(Due::Now);
            }
            Heard::Answered => self.changed(Due::Now),
            Heard::Input(input) => {
                let due = match &input {
                    Input::Mouse(event) if event.kind == MouseEventKind::Moved => None,
                    Input::Mouse(_) => Some(Due::NextFrame),
                    Input::Key(_) | Input::Paste(_) => Some(Due::Now),
                    _ => None,
                };
                let was_typing = due == Some(Due::Now) && self.app.is_just_typing();
                self.app.now = now();
                self.app.input(input);
                // A key for an agent shows as its echo, which a frame now would only hold up.
                if !(was_typing && self.app.is_just_typing()) {
                    self.due = self.due.max(due);
                }
            }
        }
    }

    fn follow_graphics(&mut self) {
        let graphics = self.probe.graphics();
        if std::mem::replace(&mut self.app.graphics, graphics) != graphics {
            self.changed(Due::NextFrame);
        }
    }

    /// Gives an order that was typed just before detaching the time to reach the supervisor.
    async fn finish(&mut self) -> Result<()> {
        tokio::task::yield_now().await;
        let _ = timeout(LAST_ORDERS, std::mem::take(&mut self.calls).join_all()).await;
        Ok(())
    }
}
