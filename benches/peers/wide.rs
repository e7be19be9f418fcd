//! Commands and screens on large inputs, each beside a tenth of that input.

use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result};
use photofinish::workers::camera::find_browser;
use photofinish::workers::process::Env;

use crate::scratch::{BINARY, Scratch};
use crate::table::{Table, millis};
use crate::window::Window;

const END_OF_FRAME: &str = "\x1b[?2026l";
const FRAME_MILLIS: f64 = 33.0;
const SCROLL: &str = "j \x1b[6~ G k \x1b[5~ \x1b[H";
const SEARCH: &str = "/ q x \r \x1b[27u";

struct Case {
    name: &'static str,
    size: usize,
    /// `$N` is the size.
    agent: &'static str,
    settings: fn(usize) -> String,
}

const CASES: [Case; 5] = [
    Case {
        name: "A diff of 100,000 lines",
        size: 100_000,
        agent: r#"for f in 1 2 3 4 5 6 7 8 9 10; do seq -f "let n$f = $PORT + %g;" $((N / 10)) > f$f.rs; done"#,
        settings: |_| gate("true"),
    },
    Case {
        name: "5,000 changed files",
        size: 5000,
        agent: "find src -type f | head -n $N | xargs sed -i 1i//$PORT",
        settings: |_| gate("true"),
    },
    Case {
        name: "A gate's log of 50 MB",
        size: 50_000_000,
        agent: "echo $PORT > answer",
        settings: |size| {
            gate(&format!("seq -f \"step %g of the build went well\" 9999999 | head -c {size}"))
        },
    },
    Case {
        name: "30,000 files in `node_modules`",
        size: 30_000,
        agent: "echo $PORT > answer",
        settings: |size| {
            let folders = format!("seq -f node_modules/p%g {}", size / 10);
            let fill =
                "while read p; do for f in 0 1 2 3 4 5 6 7 8 9; do echo $p > $p/$f.js; done; done";
            format!(
                "{}\nworktree.setup = '{folders} | xargs mkdir -p; {folders} | {fill}'",
                gate("true")
            )
        },
    },
    Case {
        name: "40 screenshots",
        size: 40,
        agent: "echo \"<h1>$PORT</h1>\" >> public/index.html",
        settings: |size| {
            let pages = Vec::from_iter((0..size / 4).map(|page| format!("/?page={page}")));
            format!("{}\nshots = {{ dir = 'public', pages = {pages:?} }}", gate("true"))
        },
    },
];

fn gate(command: &str) -> String {
    format!("gates = [{{ name = 'test', run = '{command}' }}]")
}

pub fn run(root: &Path, table: &mut Table) -> Result<()> {
    for (number, case) in CASES.iter().enumerate() {
        let measure =
            |size| task(root, &format!("wide-{number}-{size}"), case, size).context(case.name);
        compare(table, case.name, measure(case.size)?, measure(case.size / 10)?);
    }
    compare(table, "500 tasks in the inbox", inbox(root, 500)?, inbox(root, 50)?);
    Ok(())
}

/// The slowest key comes first.
type Times = Vec<(&'static str, Duration)>;

fn compare(table: &mut Table, case: &str, large: Times, small: Times) {
    for (at, ((step, large), (_, small))) in large.into_iter().zip(small).enumerate() {
        let figures = vec![("", millis(large)), ("a tenth", millis(small))];
        let row = table.row(&format!("{case}: {step}"), "ms", figures);
        if at == 0 { row.at_most(FRAME_MILLIS) } else { row.times(10.0, "a tenth") }
    }
}

/// Two routes, from `run` to `pick`.
fn task(root: &Path, name: &str, case: &Case, size: usize) -> Result<Times> {
    let mut scratch = Scratch::new(root, name, if case.agent.contains("src") { 5000 } else { 20 })?;
    scratch.env.insert("N", size.to_string().into());
    let settings = (case.settings)(size);
    if settings.contains("shots") {
        let browser = find_browser(&Env::current()).context("there is no Chrome or Chromium")?;
        scratch.env.insert("PHOTOFINISH_BROWSER", browser.into());
    }
    let start =
        "echo node_modules > .gitignore; mkdir public; echo '<h1>Hello</h1>' > public/index.html
        git add --all; git commit --quiet --message Start";
    scratch.run("sh", &["-c", start])?;
    scratch
        .configure(&format!("{settings}\nagents.quick.command = ['sh', '-c', '{}']", case.agent))?;
    let time = |args: &[&str]| scratch.time(BINARY, args);
    let run = time(&["run", "Work", "--agents", "quick,quick"])?;

    let mut window = Window::open(&scratch, BINARY, &["open", "1"])?;
    window.sees("READY")?;
    // Every pane, the log, the ledger and the three views of the comparison.
    let panes = format!(
        "\t {SCROLL} z {SCROLL} {SEARCH} z l h \t o {SCROLL} {SEARCH} \x1b[27u \t \t z v v z"
    );
    let view = format!("{SCROLL} v + b b - s {SCROLL} ] l h \t");
    let screens = format!("L {SCROLL} \x1b[27u c {view} {view} {view} \x1b[27u");
    let key = slowest_key(&mut window, &format!("{panes} {screens}"))?;
    let report = scratch.folder.join("report.html").display().to_string();
    let commands = [
        &["status", "--json"][..],
        &["diff", "1a"],
        &["report", "1", "--output", &report],
        &["stats"],
    ];
    let reading = commands.into_iter().map(time).sum::<Result<_>>()?;
    let pick = time(&["pick", "1a"])?;
    Ok(vec![
        ("slowest key", key),
        ("`run`", run),
        ("`status`, `diff`, `report`, `stats`", reading),
        ("`pick`", pick),
    ])
}

fn inbox(root: &Path, tasks: usize) -> Result<Times> {
    let scratch = Scratch::new(root, &format!("inbox-{tasks}"), 20)?;
    scratch.configure("roles.builders = ['a0']")?;
    let mut window = Window::open(&scratch, BINARY, &[])?;
    let add = |number| scratch.time(BINARY, &["add", &format!("Mend fault {number}")]);
    let adding = (0..tasks).map(add).collect::<Result<Vec<_>>>()?;
    window.sees(&format!("Inbox  {tasks}"))?;
    let key = slowest_key(&mut window, &format!("{SCROLL} \r \x1b[27u ? \x1b[27u"))?;
    let status = scratch.time(BINARY, &["status"])?;
    Ok(vec![("slowest key", key), ("the last `add`", adding[tasks - 1]), ("`status`", status)])
}

/// From a key to the end of the next frame. The keys are parted by spaces.
fn slowest_key(window: &mut Window, keys: &str) -> Result<Duration> {
    let mut slowest = Duration::ZERO;
    for key in keys.split(' ') {
        sleep(Duration::from_millis(60));
        slowest = slowest.max(window.time(key, END_OF_FRAME)?);
    }
    Ok(slowest)
}
