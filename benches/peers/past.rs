//! The rows on a long history: the same commands with one past task and with a thousand.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use photofinish::model::{Stage, Task, TaskId};
use rusqlite::{Connection, params};

use crate::census;
use crate::scratch::{BINARY, Scratch};
use crate::table::{Table, median, millis};
use crate::window::Window;

const TASKS: u32 = 1000;
const TRIES: usize = 21;
const SETTINGS: &str = "
    gates = [{ name = 'lint', run = 'true' }, { name = 'test', run = 'test -d src' }]
    agents.quick.command = ['sh', '-c', 'echo $PHOTOFINISH_ROUTE > answer']";

pub fn run(root: &Path, table: &mut Table) -> Result<()> {
    let scratch = Scratch::new(root, "past", 20)?;
    scratch.configure(SETTINGS)?;
    scratch.run(BINARY, &["run", "Find the answer", "--agents", "quick,quick,quick"])?;
    scratch.run(BINARY, &["pick", "1a"])?;
    let few = measure(&scratch, 1)?;
    multiply(&scratch)?;
    let many = measure(&scratch, TASKS)?;
    for (at, work) in ["`status --json`", "The first frame"].into_iter().enumerate() {
        let figures = vec![("", millis(many[at])), ("with one", millis(few[at]))];
        table.row(&format!("{work}, 1,000 past tasks"), "ms", figures).times(2.0, "with one");
    }
    Ok(())
}

/// Copies the landed task in the ledger, since running a thousand would take ten minutes.
fn multiply(scratch: &Scratch) -> Result<()> {
    let mut ledger = Connection::open(scratch.project()?.home.ledger())?;
    let ledger = ledger.transaction()?;
    let state: String = ledger.query_row("SELECT state FROM tasks", [], |row| row.get(0))?;
    let mut task: Task = serde_json::from_str(&state)?;
    for id in 2..=TASKS {
        task.id = TaskId(id);
        if let Stage::Approved(run) = &mut task.stage {
            run.routes.iter_mut().for_each(|route| route.id.task = TaskId(id));
        }
        let (summary, state) =
            (serde_json::to_string(&task.summary())?, serde_json::to_string(&task)?);
        let insert = "INSERT INTO tasks (id, open, summary, state) VALUES (?, 0, ?, ?)";
        ledger.execute(insert, params![id, summary, state])?;
        ledger.execute(
            "INSERT INTO entries (task, entry) SELECT ?, entry FROM entries WHERE task = 1",
            [id],
        )?;
    }
    Ok(ledger.commit()?)
}

/// With the supervisor running, since its start would be added to both sides of the ratio.
fn measure(scratch: &Scratch, tasks: u32) -> Result<[Duration; 2]> {
    let status: serde_json::Value =
        serde_json::from_str(&scratch.run(BINARY, &["status", "--json"])?)?;
    let listed = status["tasks"].as_array().context("no tasks")?;
    let is_whole = listed.iter().all(|task| task["routes"][2]["gates"][1]["name"] == "test");
    ensure!(listed.len() == tasks as usize && is_whole, "`status` left something out");
    let status =
        (0..TRIES).map(|_| scratch.time(BINARY, &["status", "--json"])).collect::<Result<_>>()?;
    let frame = |_| {
        let began = Instant::now();
        let mut window = Window::open(scratch, BINARY, &[])?;
        window.sees(&format!("Finished  {tasks}"))?;
        let time = began.elapsed();
        window.time("q", "\x1b[?1049l").map(|_| time)
    };
    let frames = (0..TRIES).map(frame).collect::<Result<_>>()?;
    scratch.run(BINARY, &["stop"])?;
    census::end_all();
    Ok([median(status), median(frames)])
}
