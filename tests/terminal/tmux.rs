//! Plays every recording in `recordings/terminals` here and in tmux, and compares the screens.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use photofinish::protocol::screen::{Attributes, Colour, Screen, Size};
use photofinish::workers::pty::Terminal;
use tempfile::TempDir;
use unicode_width::UnicodeWidthStr;

use crate::support::*;

/// How many times, at most, the screens are compared in the course of one recording.
const STOPS: usize = 24;

#[test]
fn recordings_look_as_they_do_in_tmux() {
    let Ok(program) = which::which("tmux") else {
        return crate::skip::skip("tmux is not installed");
    };
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("recordings/terminals");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let casts: Vec<_> = files.filter(|path| path.extension() == Some("cast".as_ref())).collect();
    assert!(!casts.is_empty());
    for cast in casts {
        compare(&program, &cast);
    }
}

fn compare(program: &Path, cast: &Path) {
    let (size, output) = read_cast(cast);
    let (ours, mut tmux) = (Terminal::unrecorded(size), Tmux::start(program, size));
    let mut played = 0;
    for stop in stops(&output) {
        draw(&ours, &output[played..stop]);
        tmux.play(&output[played..stop]);
        played = stop;

        let place = format!("{} after {stop} bytes", cast.display());
        let screen = ours.screen(None);
        let text = tmux.run(&["capture-pane", "-p"]);
        assert_eq!(rows(&screen), text.lines().map(str::trim_end).collect::<Vec<_>>(), "{place}");

        // tmux writes its cells' styles out afresh, as plain SGR sequences.
        let styled = tmux.run(&["capture-pane", "-p", "-e"]);
        let theirs = terminal(size.cols, size.rows, &styled.trim_end().replace('\n', "\r\n"));
        for (ours, theirs) in styles(&screen).into_iter().zip(styles(&theirs.screen(None))) {
            assert_eq!(ours, theirs, "{place}");
        }

        let [alternate, shown, row, col] =
            ["alternate_on", "cursor_flag", "cursor_y", "cursor_x"].map(|name| tmux.number(name));
        // tmux puts a cursor that is about to wrap one past the last column.
        let cursor = (shown == 1).then_some((row, col.min(size.cols - 1)));
        assert_eq!(screen.cursor.map(|cursor| (cursor.row, cursor.col)), cursor, "{place}");
        assert_eq!(screen.alternate, alternate == 1, "{place}");
    }
}

/// The size and all the output of an asciicast, version 2.
fn read_cast(path: &Path) -> (Size, String) {
    let text = fs::read_to_string(path).unwrap();
    let mut lines = text.lines();
    let header: serde_json::Value = serde_json::from_str(lines.next().unwrap()).unwrap();
    assert_eq!(header["version"], 2, "{}", path.display());
    let [cols, rows] = ["width", "height"].map(|name| header[name].as_u64().unwrap() as u16);
    let events = lines.map(|line| serde_json::from_str::<(f64, String, String)>(line).unwrap());
    let output = events.filter(|(_, kind, _)| kind == "o").map(|(_, _, data)| data).collect();
    (Size { cols, rows }, output)
}

/// Evenly spread places between two sequences, and the end.
fn stops(output: &str) -> Vec<usize> {
    let starts: Vec<_> = output.match_indices("\x1b[").map(|(at, _)| at).collect();
    let step = starts.len().div_ceil(STOPS).max(1);
    starts.into_iter().step_by(step).chain([output.len()]).collect()
}

/// Each visible character with its row, column and style.
fn styles(screen: &Screen) -> Vec<(usize, usize, char, Colour, Colour, Attributes)> {
    let mut cells = Vec::new();
    for (row, run) in
        (0..).zip(&screen.rows).flat_map(|(at, row)| std::iter::repeat(at).zip(&row.runs))
    {
        for (at, c) in run.text.char_indices().filter(|&(_, c)| c != ' ') {
            let col = usize::from(run.col) + run.text[..at].width();
            cells.push((row, col, c, run.fg, run.bg, run.attributes));
        }
    }
    cells
}

/// A server of its own, whose one pane shows what is written to a named pipe.
struct Tmux {
    program: PathBuf,
    folder: TempDir,
    pipe: File,
    played: usize,
}

impl Tmux {
    fn start(program: &Path, size: Size) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&path).status().unwrap().success());
        // Opened for reading too, so as not to wait for the pane.
        let pipe = File::options().read(true).write(true).open(path).unwrap();
        let tmux = Self { program: program.into(), folder, pipe, played: 0 };
        let [cols, rows] = [size.cols, size.rows].map(|cells| cells.to_string());
        let pane = "stty raw -echo; exec cat pipe";
        tmux.run(&["set", "-g", "status", "off", ";", "new", "-d", "-x", &cols, "-y", &rows, pane]);
        tmux
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["-u", "-f", "/dev/null", "-S"]).arg(self.folder.path().join("socket"));
        command.current_dir(&self.folder).env_clear().env("HOME", self.folder.path());
        command.envs([("PATH", "/usr/bin:/bin"), ("SHELL", "/bin/sh"), ("LANG", "C.UTF-8")]);
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        let output = self.command().args(arguments).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn variable(&self, name: &str) -> String {
        self.run(&["display", "-p", &format!("#{{{name}}}")]).trim_end().to_owned()
    }

    fn number(&self, name: &str) -> u16 {
        self.variable(name).parse().unwrap()
    }

    /// Returns once tmux has taken the output in, which a title after it shows.
    fn play(&mut self, output: &str) {
        self.played += 1;
        let mark = format!("played {}", self.played);
        write!(self.pipe, "{output}\x1b]2;{mark}\x07").unwrap();
        let started = Instant::now();
        while self.variable("pane_title") != mark {
            assert!(started.elapsed() < DEADLINE, "tmux did not take the output in");
        }
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
