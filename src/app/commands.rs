//! The one table of commands. Keys, help, the palette and the footer all come from it.

use serde::Serialize;

use crate::model::Steer;

/// Its name in snake case is the one that `[keys]` knows it by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Left,
    Right,
    /// The route at this place, from 0.
    #[serde(rename = "route")]
    Nth(#[serde(skip)] usize),
    NextPane,
    PreviousPane,
    Down,
    Up,
    PageDown,
    PageUp,
    Top,
    Bottom,
    Zoom,
    Open,
    Type,
    StopTyping,
    Attend,
    Search,
    NextMatch,
    PreviousMatch,
    Viewport,
    Page,
    Compare,
    Report,
    Editor,
    Shell,
    Preview,
    Stats,
    Cite,
    Logs,
    Ledger,
    Kill,
    Undo,
    Pick,
    Feedback,
    Check,
    Waive,
    Free,
    Accept,
    Matrix,
    CloseTask,
    Approve,
    EditSpec,
    Triage,
    Proceed,
    Agents,
    Strategy,
    Trust,
    Reread,
    Decline,
    NewTask,
    Back,
    Help,
    Palette,
    Themes,
    Quit,
    #[serde(untagged)]
    Look(Look),
    #[serde(untagged)]
    Steer(Steer),
}

/// What only the compare screen does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Look {
    NextView,
    PreviousView,
    Closer,
    Further,
    PanLeft,
    PanRight,
    Blink,
    Marks,
    Pair,
    PreviousFile,
    NextFile,
    Against,
    Split,
    Comment,
    Take,
}

bitflags::bitflags! {
    /// Where a command applies.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Scope: u16 {
        const LIST = 1;
        const APPROVAL = 1 << 1;
        const ROUTES = 1 << 2;
        const COMPARE = 1 << 3;
        const PAGER = 1 << 4;
        /// Joins another scope while matches are marked.
        const SEARCH = 1 << 5;
        const TYPING = 1 << 6;
        /// One of these two may join `COMPARE`.
        const PICTURES = 1 << 7;
        const CODE = 1 << 8;
        const STATS = 1 << 9;
        /// A plan whose parts are not all merged.
        const PARTS = 1 << 15;
        /// Joins every other scope in a replay, and takes from it all that does more than look.
        const REPLAY = 1 << 14;
    }
}

pub struct Command {
    pub action: Action,
    /// The defaults. [`super::Keymap`] knows those in force.
    pub keys: &'static [&'static str],
    pub scope: Scope,
    /// For the footer.
    pub word: &'static str,
    /// For help and the palette.
    pub about: &'static str,
}

const fn command(
    action: Action,
    keys: &'static [&'static str],
    scope: Scope,
    word: &'static str,
    about: &'static str,
) -> Command {
    Command { action, keys, scope, word, about }
}

const ROUTES: Scope = Scope::ROUTES;
const APPROVAL: Scope = Scope::APPROVAL;
const COLUMNS: Scope = ROUTES.union(Scope::COMPARE);
const SHOTS: Scope = ROUTES.union(Scope::PICTURES);
const TEXT: Scope = ROUTES.union(Scope::PAGER);
const ANY: Scope = COLUMNS
    .union(Scope::LIST)
    .union(APPROVAL)
    .union(Scope::PAGER)
    .union(Scope::STATS)
    .union(Scope::PARTS);
const UNDER_WAY: Scope = COLUMNS.union(Scope::PARTS);
const DIGITS: &[&str] = &["1", "2", "3", "4", "5", "6", "7", "8", "9"];

/// Where two commands share a key, the first one that applies has it.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = {
    use Action::*;
    use self::Look::*;
    use crate::model::Steer::*;
    &[
        command(Steer(Pause), &["Space"], Scope::REPLAY, "pause", "pause or play"),
        command(Steer(SeekBack), &[","], Scope::REPLAY, "seek", "seek back"),
        command(Steer(SeekOn), &["."], Scope::REPLAY, "seek", "seek on"),
        command(Steer(Slower), &["<"], Scope::REPLAY, "speed", "play slower"),
        command(Steer(Faster), &[">"], Scope::REPLAY, "speed", "play faster"),
        command(Steer(SeekStart), &["{"], Scope::REPLAY, "ends", "to the first moment"),
        command(Steer(SeekEnd), &["}"], Scope::REPLAY, "ends", "to the last moment"),
        command(NextMatch, &["n"], Scope::SEARCH, "next", "next match"),
        command(PreviousMatch, &["N"], Scope::SEARCH, "previous", "previous match"),
        command(Left, &["←", "h"], COLUMNS, "route", "previous route"),
        command(Right, &["→", "l"], COLUMNS, "route", "next route"),
        command(Left, &["←", "h"], Scope::PAGER, "log", "previous log"),
        command(Right, &["→", "l"], Scope::PAGER, "log", "next log"),
        command(Nth(0), DIGITS, COLUMNS, "route", "select a route"),
        command(NextPane, &["Tab"], ROUTES, "pane", "next pane"),
        command(PreviousPane, &["Shift+Tab"], ROUTES, "pane", "previous pane"),
        command(Look(NextView), &["Tab"], Scope::COMPARE, "view", "next view"),
        command(Look(PreviousView), &["Shift+Tab"], Scope::COMPARE, "view", "previous view"),
        command(Down, &["↓", "j"], ANY, "scroll", "down a line"),
        command(Up, &["↑", "k"], ANY, "scroll", "up a line"),
        command(PageDown, &["PgDn"], ANY, "scroll", "down a page"),
        command(PageUp, &["PgUp"], ANY, "scroll", "up a page"),
        command(Top, &["Home"], ANY, "top", "to the top"),
        command(Bottom, &["End", "G"], ANY, "live", "to the end"),
        command(Zoom, &["z"], ROUTES, "zoom", "zoom the pane"),
        command(Search, &["/"], TEXT, "search", "search the text"),
        command(Viewport, &["v"], SHOTS, "viewport", "next viewport"),
        command(Page, &["V"], SHOTS, "page", "next page of the site"),
        command(Compare, &["c"], COLUMNS, "compare", "compare the routes"),
        command(Look(Closer), &["+", "="], Scope::PICTURES, "zoom", "zoom in"),
        command(Look(Further), &["-"], Scope::PICTURES, "zoom", "zoom out"),
        command(Look(PanLeft), &["["], Scope::PICTURES, "pan", "pan left"),
        command(Look(PanRight), &["]"], Scope::PICTURES, "pan", "pan right"),
        command(Look(Blink), &["b"], Scope::PICTURES, "blink", "blink against the base"),
        command(Look(Marks), &["d"], Scope::PICTURES, "marks", "hide or show the marks"),
        command(Look(Pair), &["z"], Scope::PICTURES, "pair", "only base and this route"),
        command(Look(PreviousFile), &["["], Scope::CODE, "file", "previous file"),
        command(Look(NextFile), &["]"], Scope::CODE, "file", "next file"),
        command(Look(Against), &["a"], Scope::CODE, "against", "against another route"),
        command(Look(Split), &["s"], Scope::CODE, "split", "split or unified"),
        command(Look(Comment), &["Enter"], Scope::CODE, "comment", "comment on the line"),
        command(Look(Take), &["t"], Scope::CODE, "take", "take the file to a route"),
        command(Report, &["R"], COLUMNS, "report", "open the HTML report"),
        command(Editor, &["e"], COLUMNS, "edit", "open in your editor"),
        command(Shell, &["!"], COLUMNS, "shell", "open a shell there"),
        command(Preview, &["B"], SHOTS, "preview", "preview in the browser"),
        command(Stats, &["s"], Scope::LIST, "stats", "show the statistics"),
        command(Cite, &["i"], ROUTES, "cited line", "open the next cited line"),
        command(Logs, &["o"], COLUMNS, "log", "open the whole log"),
        command(Ledger, &["L"], UNDER_WAY.union(APPROVAL).union(Scope::LIST), "ledger", "open the ledger"),
        command(Open, &["Enter"], Scope::LIST.union(Scope::PARTS), "open", "open the task"),
        command(Type, &["Enter"], ROUTES, "type", "type to the agent"),
        command(StopTyping, &["Ctrl+Q"], Scope::TYPING.union(ROUTES), "leave", "stop typing"),
        command(Feedback, &["f"], COLUMNS, "feedback", "send feedback"),
        command(Check, &["g"], COLUMNS, "check", "run the checks"),
        command(Waive, &["w"], COLUMNS, "waive", "waive a gate red on base"),
        command(Free, &["F"], COLUMNS, "free", "free from the sandbox"),
        command(Accept, &["A"], COLUMNS.union(Scope::PAGER), "accept", "see changed tests; accept"),
        command(Matrix, &["m"], COLUMNS, "matrix", "cross the routes' tests"),
        command(Kill, &["x"], COLUMNS, "kill", "kill the route"),
        command(Kill, &["x"], Scope::PARTS, "kill all", "kill the whole plan"),
        command(Undo, &["u"], UNDER_WAY, "undo", "undo the last kill"),
        command(Pick, &["p"], COLUMNS, "pick", "pick the route, and land"),
        command(CloseTask, &["X"], UNDER_WAY, "close", "close the task"),
        command(Approve, &["a"], APPROVAL, "approve", "approve and start"),
        command(Proceed, &["a"], ROUTES, "approve", "start the next stage"),
        command(EditSpec, &["e"], APPROVAL, "edit", "edit the spec"),
        command(Triage, &["i"], APPROVAL, "triage", "have the writer triage it"),
        command(Agents, &["A"], APPROVAL, "agents", "choose the agents"),
        command(Strategy, &["s"], APPROVAL, "strategy", "change the strategy"),
        command(Trust, &["t"], APPROVAL, "trust", "trust the settings"),
        command(Reread, &["r"], APPROVAL.union(Scope::LIST), "reread", "read the settings again"),
        command(Decline, &["x"], APPROVAL, "decline", "decline the task"),
        command(Attend, &["Space"], ANY, "attend", "go to what needs you"),
        command(NewTask, &["n"], ANY, "new task", "write a new task"),
        command(Back, &["Esc"], ANY, "back", "go back"),
        command(Palette, &[":"], ANY, "commands", "find a command"),
        command(Themes, &["T"], ANY, "theme", "choose a theme"),
        command(Help, &["?"], ANY, "help", "show the keys"),
        command(Quit, &["q", "Ctrl+C"], ANY, "detach", "detach; agents go on"),
    ]
};

impl Scope {
    /// Their names, for the key reference.
    pub fn screens(self) -> Vec<String> {
        if self.contains(ANY) {
            return vec!["all".into()];
        }
        self.iter_names().map(|(name, _)| name.to_lowercase()).collect()
    }

    /// With the scopes that are in force whenever one of its own is.
    pub fn with_companions(self) -> Self {
        if self.intersects(Self::PICTURES | Self::CODE) { self | Self::COMPARE } else { self }
    }
}

pub fn within(scope: Scope) -> impl Iterator<Item = &'static Command> {
    let is_allowed = move |action: Action| !scope.contains(Scope::REPLAY) || action.only_looks();
    COMMANDS.iter().filter(move |it| it.scope.intersects(scope) && is_allowed(it.action))
}

impl Action {
    #[rustfmt::skip]
    fn only_looks(self) -> bool {
        use Action::*;
        match self {
            Look(look) => !matches!(look, self::Look::Comment | self::Look::Take | self::Look::Against),
            Left | Right | Nth(_) | NextPane | PreviousPane | Down | Up | PageDown | PageUp | Top
            | Bottom | Zoom | Search | NextMatch | PreviousMatch | Viewport | Page | Compare | Cite
            | Logs | Ledger | Back | Help | Palette | Quit | Steer(_) => true,
            _ => false,
        }
    }

    pub fn name(self) -> String {
        let name = serde_json::to_value(self).unwrap_or_default();
        name.as_str().unwrap_or_default().into()
    }
}

/// What the palette offers: the commands that hold every word of the query.
pub fn matching(query: &str, scope: Scope) -> Vec<&'static Command> {
    use Action::*;
    let query = query.to_lowercase();
    let only_moves = |action| {
        matches!(action, Left | Right | Nth(_) | Down | Up | PageDown | PageUp | Top | Bottom)
    };
    let holds = |c: &Command, word| {
        c.about.to_lowercase().contains(word) || c.word.contains(word) || c.action.name() == word
    };
    let mut found: Vec<_> = within(scope)
        .filter(|c| !only_moves(c.action) && !matches!(c.action, Palette | StopTyping))
        .filter(|command| query.split_whitespace().all(|word| holds(command, word)))
        .collect();
    found.sort_by_key(|c| (c.action.name() != query.trim(), !c.word.starts_with(query.trim())));
    found
}
