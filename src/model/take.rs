//! The ways in which a page is shot: in a state, in a colour scheme, at a viewport.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Shots, Viewport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColourScheme {
    Light,
    Dark,
}

/// A page, and how to bring it into the state to be shot.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PageState {
    pub path: String,
    /// `None` for the page as it loads.
    pub name: Option<String>,
    pub stubs: Vec<RequestStub>,
    pub steps: Vec<PageStep>,
}

/// Requests that the camera answers in the server's place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RequestStub {
    /// A path or a whole URL, in which `*` stands for anything.
    pub url: String,
    pub answer: StubAnswer,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StubAnswer {
    /// None ever comes, so the page stays in its loading state.
    Hold,
    Reply {
        status: u16,
        body: String,
    },
}

/// What a visitor does. Elements are named by CSS selectors.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PageStep {
    Click(String),
    Type { text: String, into: String },
    WaitFor(String),
    Pause(Duration),
}

impl fmt::Display for PageStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Click(element) => write!(f, "click `{element}`"),
            Self::Type { into, .. } => write!(f, "type into `{into}`"),
            Self::WaitFor(element) => write!(f, "wait for `{element}`"),
            Self::Pause(time) => write!(f, "wait {time:?}"),
        }
    }
}

/// All that decides one shot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Take {
    pub state: PageState,
    pub scheme: ColourScheme,
    pub viewport: Viewport,
    pub full_page: bool,
}

impl Take {
    /// Such as `/contact` or `/contact · error · dark`.
    pub fn label(&self) -> String {
        let scheme = (self.scheme == ColourScheme::Dark).then_some("dark");
        let parts = [Some(self.state.path.as_str()), self.state.name.as_deref(), scheme];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }
}

impl Shots {
    /// Every shot to be taken, in the order in which they are shown.
    pub fn takes(&self) -> Vec<Take> {
        let plain = |path: &String| PageState { path: path.clone(), ..PageState::default() };
        let schemes = if self.schemes.is_empty() { &[ColourScheme::Light] } else { &*self.schemes };
        let mut takes = Vec::new();
        for state in self.pages.iter().map(plain).chain(self.states.iter().cloned()) {
            for &scheme in schemes {
                takes.extend(self.viewports.iter().map(|&viewport| Take {
                    state: state.clone(),
                    scheme,
                    viewport,
                    full_page: self.full_page,
                }));
            }
        }
        takes
    }
}
