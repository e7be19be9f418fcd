//! Starts 32 stand-ins under each host, in eight groups of four, with the first group in view.

use std::fs;

use anyhow::{Context, Result, ensure};
use photofinish::client;
use photofinish::model::{RouteId, TaskId};

use crate::scratch::{AGENTS, BINARY, Scratch, names};
use crate::window::Window;

const IN_VIEW: usize = 4;
const FIRST_LINE: &str = "line 00000";

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Photofinish,
    Tmux,
    Zellij,
}

impl Host {
    pub fn name(self) -> &'static str {
        match self {
            Self::Photofinish => "photofinish",
            Self::Tmux => "tmux",
            Self::Zellij => "zellij",
        }
    }

    pub fn program(self) -> Result<String> {
        if self == Self::Photofinish {
            return Ok(BINARY.into());
        }
        let missing = || format!("{} is not on PATH; `--alone` does without it", self.name());
        Ok(which::which(self.name()).with_context(missing)?.display().to_string())
    }

    /// The peers keep their defaults, but for the length of their history, and zellij goes without
    /// its bars, tips and saved sessions.
    pub fn start(self, scratch: &Scratch) -> Result<Window> {
        let (program, groups) = (self.program()?, (0..AGENTS).step_by(IN_VIEW));
        match self {
            Self::Photofinish => {
                for first in groups {
                    let agents = names(first..first + IN_VIEW);
                    scratch.run(BINARY, &["run", "Work", "--detach", "--agents", &agents])?;
                }
                Window::open(scratch, BINARY, &["open", "1"])
            }
            Self::Tmux => {
                let mut settings = "set -g history-limit 10000\n".to_owned();
                for number in 0..AGENTS {
                    let make = match number {
                        0 => "new-session -d -x 200 -y 50",
                        _ if number % IN_VIEW == 0 => "new-window",
                        _ => "split-window -h",
                    };
                    let command =
                        scratch.stand_in(number)?.map(|word| format!("'{word}'")).join(" ");
                    settings += &format!("{make} {command}\nselect-layout even-horizontal\n");
                }
                fs::write(
                    scratch.repo.join("tmux.conf"),
                    settings + "select-window -t 0\nselect-pane -t 0\n",
                )?;
                scratch.run(&program, &["-S", "socket", "-f", "tmux.conf", "start-server"])?;
                Window::open(scratch, &program, &["-S", "socket", "attach"])
            }
            Self::Zellij => {
                let mut layout = "layout {\n".to_owned();
                for first in groups {
                    layout +=
                        &format!("tab focus={} split_direction=\"vertical\" {{\n", first == 0);
                    for number in first..first + IN_VIEW {
                        let [program, role, folder, name] = scratch.stand_in(number)?;
                        layout += &format!(
                            "pane name={name:?} command={program:?} focus={} {{ args {role:?} {folder:?} {name:?}; }}\n",
                            number == first
                        );
                    }
                    layout += "}\n";
                }
                fs::write(scratch.repo.join("layout.kdl"), layout + "}\n")?;
                let settings = "scroll_buffer_size 10000\nshow_startup_tips false\n\
                    show_release_notes false\nsession_serialization false\n";
                fs::write(scratch.repo.join("zellij.kdl"), settings)?;
                Window::open(
                    scratch,
                    &program,
                    &["-c", "zellij.kdl", "-s", "bench", "-n", "./layout.kdl"],
                )
            }
        }
    }

    /// Fails unless the oldest line is still there: in every pane, or for zellij in the focused one.
    pub fn check_history(self, scratch: &Scratch, window: &mut Window) -> Result<()> {
        let program = self.program()?;
        match self {
            Self::Photofinish => {
                let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
                let (client, _) = runtime.block_on(client::connect(&scratch.project()?))?;
                for number in 0..AGENTS {
                    let task = TaskId((1 + number / IN_VIEW) as u32);
                    let route = RouteId { task, index: (number % IN_VIEW) as u8 };
                    let found =
                        runtime.block_on(client.search(route, FIRST_LINE.into(), None, false))?;
                    ensure!(found.is_some(), "{route} has lost its first line");
                }
                window.press("\x1b[H")?;
                window.sees(FIRST_LINE)?;
                window.press("G")?;
                window.until("the live screen", |text| !text.contains(FIRST_LINE))?;
            }
            Self::Tmux => {
                for pane in (0..AGENTS).map(|number| format!("%{number}")) {
                    let capture = ["-S", "socket", "capture-pane", "-p", "-S", "-", "-t", &pane];
                    ensure!(
                        scratch.run(&program, &capture)?.contains(FIRST_LINE),
                        "{pane} has lost it"
                    );
                }
            }
            Self::Zellij => {
                let dump = scratch.folder.join("dump").display().to_string();
                scratch
                    .run(&program, &["-s", "bench", "action", "dump-screen", "--full", &dump])?;
                ensure!(
                    fs::read_to_string(dump)?.contains(FIRST_LINE),
                    "zellij has lost its first line"
                );
            }
        }
        Ok(())
    }

    /// Has keys go to the first pane.
    pub fn begin_typing(self, window: &mut Window) -> Result<()> {
        if self == Self::Photofinish {
            window.press("\r")?;
            window.sees("TYPING TO")?;
        }
        Ok(())
    }
}
