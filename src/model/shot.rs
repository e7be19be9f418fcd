//! Screenshots: what to shoot, and what was measured.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ColourScheme, Finding, PageState};

/// Larger pictures cost more memory than they are worth.
const MAX_VIEWPORT_SIDE: u32 = 8192;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
pub struct Viewport {
    pub width: u32,
    pub height: u32,
}

impl fmt::Display for Viewport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Viewport {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let side = |n: &str| n.trim().parse().ok().filter(|n| (1..=MAX_VIEWPORT_SIDE).contains(n));
        text.split_once(['x', 'X', '×'])
            .and_then(|(width, height)| Some(Self { width: side(width)?, height: side(height)? }))
            .ok_or_else(|| {
                format!("`{text}` is not a viewport such as 390x844, with sides up to {MAX_VIEWPORT_SIDE}")
            })
    }
}

impl TryFrom<String> for Viewport {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Viewport> for String {
    fn from(viewport: Viewport) -> Self {
        viewport.to_string()
    }
}

/// One page at one viewport.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shot {
    /// A [`Take::label`](super::Take::label), or the name of a picture that the user's own tool wrote.
    pub page: String,
    pub viewport: Viewport,
    /// A PNG as wide as the viewport. That of a full page can be taller.
    pub file: PathBuf,
    pub findings: Vec<Finding>,
}

/// A box on the picture, in its pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Area {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shots {
    pub source: ShotSource,
    pub pages: Vec<String>,
    #[serde(default)]
    pub states: Vec<PageState>,
    pub viewports: Vec<Viewport>,
    /// With none, pages are shot in the light scheme.
    #[serde(default)]
    pub schemes: Vec<ColourScheme>,
    #[serde(default)]
    pub full_page: bool,
    /// For the server to start, or for the user's tool to finish.
    pub timeout: Duration,
    /// A route whose pictures could not be taken is flagged.
    pub required: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ShotSource {
    /// A command that serves the site on `$PORT`.
    Serve(String),
    /// A folder of static files.
    Dir(String),
    /// A command that writes PNGs into `$PHOTOFINISH_SHOTS_DIR`.
    Run(String),
}
