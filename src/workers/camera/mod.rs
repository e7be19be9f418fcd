//! Screenshots, and the defects measured in them.
//!
//! The caller starts and ends every process. This module describes the browser, talks to it, and
//! finds the pages or pictures that `[shots]` points at.

mod browser;
mod cause;
mod collect;
mod console;
mod devtools;
mod exposure;
mod incident;
mod measure;
mod picture;
mod requests;
mod server;
mod settle;
mod shoot;
mod site;
mod steps;
mod stubs;
mod tab;
mod traffic;

pub use browser::{NO_BROWSER, browser_launch, find_browser};
pub use collect::collect;
pub use server::wait_for_server;
pub use shoot::Camera;
pub use site::StaticSite;

use crate::model::PageStep;

/// The page is at fault and the browser is not, so whoever wrote the page can fix it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BrokenPage {
    Status(u16),
    /// The browser's name for the cause, such as `net::ERR_CONNECTION_REFUSED`.
    Unreachable(String),
    Hung(std::time::Duration),
    Crashed,
    Blank,
    Step {
        step: PageStep,
        why: String,
    },
}

impl std::fmt::Display for BrokenPage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Status(status) => write!(f, "the server answered HTTP {status}"),
            Self::Unreachable(cause) => write!(f, "the page did not load: {cause}"),
            Self::Hung(limit) => {
                write!(f, "the page hangs: it was still loading or busy after {limit:?}")
            }
            Self::Crashed => f.write_str("the page crashed its tab"),
            Self::Blank => f.write_str("the page is blank: every pixel has the same colour"),
            Self::Step { step, why } => write!(f, "could not {step}: {why}"),
        }
    }
}

impl std::error::Error for BrokenPage {}
