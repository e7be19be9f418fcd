//! The real agent CLIs, through the real binary, against a scripted model server.
//!
//! `.ci/install-agents` installs them. Each test runs in a network namespace of its own.

mod building;
mod choosing;
mod faults;
mod limits;
mod model;
mod people;
mod reviewing;
mod rig;
mod stand_ins;
#[path = "../support/mod.rs"]
mod support;
mod wire;

/// Makes a test of each of these functions for each CLI.
macro_rules! for_each_cli {
    ($($case:ident),+ $(,)?) => {
        crate::for_each_cli!(@ claude Claude [$($case)+] cfg(test));
        crate::for_each_cli!(@ codex Codex [$($case)+] cfg(test));
        crate::for_each_cli!(@ gemini Gemini [$($case)+] ignore = "slow");
        crate::for_each_cli!(@ opencode Opencode [$($case)+] ignore = "slow");
        crate::for_each_cli!(@ kimi Kimi [$($case)+] ignore = "slow");
    };
    (@ $module:ident $cli:ident [$($case:ident)+] $attribute:meta) => {
        mod $module {
            $(
                #[test]
                #[$attribute]
                fn $case() {
                    let name = concat!(module_path!(), "::", stringify!($case));
                    crate::rig::isolated(name, &[crate::rig::Cli::$cli], super::$case);
                }
            )+
        }
    };
}
use for_each_cli;
