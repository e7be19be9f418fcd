//! The dashboard's state and panes, with this file in the place of the terminal and the supervisor.

use std::io::Cursor;
use std::sync::Arc;

use image::{ImageFormat, Rgb, RgbImage};

use photofinish::app::{Answer, App, Call, Effect, Theme, Visit};
use photofinish::client::Update;
use photofinish::config::{Choices, Proposal, Untrusted};
use photofinish::model::{Order, Plan, Timestamp};
use photofinish::panes;
use photofinish::protocol::screen::{Input, Size};
use photofinish::protocol::{Interest, Notice};
use photofinish::workers::process::Environment;
use photofinish::workers::pty::{TapeEvent, Terminal};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use terminput::{KeyCode, KeyModifiers, MouseEvent, MouseEventKind};

use crate::story::{self, EMAIL, PHONE, Story, TASK};

pub struct Rig {
    pub app: App,
    pub theme: Theme,

    pub cells: Buffer,
    /// One for each route.
    pub terminals: Vec<Terminal>,
    pub interest: Interest,
    /// What the dashboard asked for that the rig does not answer by itself.
    pub calls: Vec<Call>,
    pub notices: Vec<Notice>,
    pub copied: Vec<String>,
    pub alerts: Vec<String>,
    pub visits: Vec<Visit>,
}

/// A white phone page, with a black bar where the e-mail address is.
pub fn page() -> Vec<u8> {
    let page = RgbImage::from_fn(PHONE.width, PHONE.height, |x, y| {
        let (x, y) = (x.wrapping_sub(EMAIL.x as u32), y.wrapping_sub(EMAIL.y as u32));
        Rgb(if x < EMAIL.width && y < EMAIL.height { [0; 3] } else { [255; 3] })
    });
    let mut png = Cursor::new(Vec::new());
    page.write_to(&mut png, ImageFormat::Png).unwrap();
    png.into_inner()
}

impl Rig {
    pub fn new((width, height): (u16, u16)) -> Self {
        let app = App::new("site".into(), Timestamp(252_000));
        Self {
            theme: app.theme().clone(),
            app,

            cells: Buffer::empty(Rect::new(0, 0, width, height)),
            terminals: Vec::new(),
            interest: Interest::default(),
            calls: Vec::new(),
            notices: Vec::new(),
            copied: Vec::new(),
            alerts: Vec::new(),
            visits: Vec::new(),
        }
    }

    pub fn on(size: (u16, u16), story: &Story) -> Self {
        let mut rig = Self::new(size);
        rig.app.open_task(TASK);
        for route in story.task.routes() {
            rig.terminals.push(Terminal::unrecorded(Size::default()));
            rig.print(
                route.id.index,
                "\x1b[1mRead\x1b[m public/style.css\r\nEdit public/style.css\r\n",
            );
            if route.snapshot.is_some() {
                let diff = story::diff("public/style.css", "  white-space: normal;");
                rig.app.update(Update::Diff(route.id, diff));
            }
        }
        rig.follow(story);
        rig
    }

    pub fn follow(&mut self, story: &Story) {
        self.app.update(Update::List(vec![story.task.summary()]));
        self.app.update(Update::Task(Arc::new(story.task.clone())));
        self.settle();
    }

    pub fn print(&mut self, route: u8, output: &str) {
        self.terminals[usize::from(route)].play(TapeEvent::Output(output.into()));
    }

    pub fn propose(&mut self, plan: Plan, untrusted: Option<Untrusted>) {
        let proposal = Proposal { plan, environment: Environment::default(), untrusted };
        self.proposed(Ok(Box::new(proposal)));
    }

    pub fn proposed(&mut self, outcome: Result<Box<Proposal>, photofinish::model::Problem>) {
        let task = self.app.open.as_ref().and_then(|open| open.task.clone()).unwrap();
        self.answer(Answer::Proposed(task, Choices::default(), outcome));
    }

    pub fn answer(&mut self, answer: Answer) {
        self.app.answer(answer);
        self.settle();
    }

    pub fn input(&mut self, input: Input) {
        self.app.input(input);
        self.settle();
    }

    /// Each character is a key; `\r`, `\t`, `\x1b` and control characters are what they are typed as.
    pub fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let parsed = Input::parse_from(key.to_string().as_bytes()).unwrap();
            self.input(parsed.unwrap_or(Input::Key(KeyCode::Esc.into())));
        }
        self
    }

    pub fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) {
        self.input(Input::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
    }

    /// Draws until the dashboard asks for nothing more.
    pub fn settle(&mut self) {
        loop {
            for (&route, &top) in &self.interest.terminals {
                let screen = self.terminals[usize::from(route.index)].screen(top);
                self.app.update(Update::Screen(route, screen));
            }
            self.cells.reset();
            let drawn = panes::draw(&self.app, &mut self.cells);
            self.app.shown(drawn);
            let effects = self.app.take_effects();
            if effects.is_empty() {
                return;
            }
            effects.into_iter().for_each(|effect| self.carry_out(effect));
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        let terminal = |index: u8| &self.terminals[usize::from(index)];
        let answer = match effect {
            Effect::Tell(Notice::Watch(interest)) => return self.interest = interest,
            Effect::Tell(notice) => {
                if let Notice::Resize(route, size) = notice {
                    terminal(route.index).resize(size);
                }
                return self.notices.push(notice);
            }
            Effect::Copy(text) => return self.copied.push(text),
            Effect::Alert(text) => return self.alerts.push(text),
            Effect::Steer(_) => panic!("only a replay is steered"),
            Effect::Visit(visit) => return self.visits.push(visit),
            Effect::Call(Call::Fetch(wanted)) => Answer::Fetched(crate::compare::fetch(wanted)),
            Effect::Quit => panic!("the dashboard quit"),
            Effect::Call(Call::Picture(framing)) => {
                static PAGE: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(page);
                let picture = framing.develop(&PAGE).unwrap();
                Answer::Picture(framing, Ok(picture))
            }
            Effect::Call(Call::Colour(excerpt)) => {
                Answer::Coloured(excerpt.clone(), excerpt.colour())
            }
            Effect::Call(Call::Search { route, needle, from, older }) => {
                Answer::Found(route, terminal(route.index).search(&needle, from, older))
            }
            Effect::Call(Call::Selection(route, from, to)) => {
                Answer::Selected(terminal(route.index).text(from, to))
            }
            Effect::Call(call) => return self.calls.push(call),
        };
        self.app.answer(answer);
    }

    /// The orders given since the last look.
    pub fn orders(&mut self) -> Vec<Order> {
        let order = |call| if let Call::Order(_, order, _) = call { Some(order) } else { None };
        self.calls.drain(..).filter_map(order).collect()
    }

    pub fn text(&self) -> String {
        let rows = self.cells.content.chunks(self.cells.area.width.max(1).into());
        let rows = rows.map(|row| row.iter().map(|cell| cell.symbol()).collect::<String>());
        rows.map(|row| format!("{}\n", row.trim_end())).collect()
    }

    /// The first cell of the text.
    #[track_caller]
    pub fn find(&self, wanted: &str) -> (u16, u16) {
        let text = self.text();
        let found = (0..)
            .zip(text.lines())
            .find_map(|(y, row)| Some((row[..row.find(wanted)?].chars().count() as u16, y)));
        found.unwrap_or_else(|| panic!("{wanted:?} is not on the screen:\n{text}"))
    }

    #[track_caller]
    pub fn lacks(&self, unwanted: &str) {
        assert!(!self.text().contains(unwanted), "{unwanted:?} is on the screen:\n{}", self.text());
    }
}
