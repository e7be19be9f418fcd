//! Commands and screens on large inputs, each beside a tenth of that input.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use photofinish::workers::camera::find_browser;
use photofinish::workers::process::Env;

use crate::scratch::{BINARY, Scratch};
use crate::table::{Table, millis};
use crate::window::Window;

const END_OF_FRAME: &str = "\x1b[?2026l";
const FRAME_MILLIS: f64 = 33.0;
const OUTPUT: &str = "casts-output";
const SCROLL: &str = "j \x1b[6~ G k \x1b[5~ \x1b[H";
const SEARCH: &str = "/ q x \r \x1b[27u";

struct Case {
    name: &'static str,
    size: usize,
    /// `$N` is the size, and `$CASTS` a file with the output of real programs.
    agent: &'static str,
    settings: fn(usize) -> String,
}

const CASES: [Case; 6] = [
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
        agent: "echo \"<h1>$PORT</h1>\" >> site/page.html",
        settings: |size| {
            let pages = Vec::from_iter((0..size / 4).map(|page| format!("/page.html?page={page}")));
            format!("{}\nshots = {{ dir = 'site', pages = {pages:?} }}", gate("true"))
        },
    },
    Case {
        name: "20 MB of real agents' output",
        size: 20_000_000,
        agent: "stty -echo; while cat $CASTS; do :; done | head -c $N; echo $PORT > answer",
        settings: |_| gate("true"),
    },
];

fn gate(command: &str) -> String {
    format!("gates = [{{ name = 'test', run = '{command}' }}]")
}

pub fn run(root: &Path, casts: &Path, table: &mut Table) -> Result<()> {
    fs::write(root.join(OUTPUT), output_of(casts)?)?;
    for (number, case) in CASES.iter().enumerate() {
        let measure =
            |size| task(root, &format!("wide-{number}-{size}"), case, size).context(case.name);
        compare(table, case.name, measure(case.size)?, measure(case.size / 10)?);
    }
    compare(table, "500 tasks in the inbox", inbox(root, 500)?, inbox(root, 50)?);
    Ok(())
}

/// All that the programs wrote in a folder of asciicasts.
fn output_of(casts: &Path) -> Result<String> {
    let mut output = String::new();
    for cast in fs::read_dir(casts)? {
        for line in fs::read_to_string(cast?.path())?.lines().skip(1) {
            let (_, kind, data): (f64, char, String) = serde_json::from_str(line)?;
            output += if kind == 'o' { &data } else { "" };
        }
    }
    ensure!(!output.is_empty(), "{} holds no output", casts.display());
    Ok(output)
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
    scratch.env.insert("CASTS", root.join(OUTPUT).into());
    let settings = (case.settings)(size);
    if settings.contains("shots") {
        let browser = find_browser(&Env::current()).context("there is no Chrome or Chromium")?;
        scratch.env.insert("PHOTOFINISH_BROWSER", browser.into());
    }
    // With no `index.html`, so that only the settings call for screenshots.
    let start = "echo node_modules > .gitignore; mkdir site; echo '<h1>Hello</h1>' > site/page.html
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
    let [report, export] =
        ["report.html", "export"].map(|name| scratch.folder.join(name).display().to_string());
    let total = |commands: &[&[&str]]| commands.iter().map(|it| time(it)).sum::<Result<_>>();
    Ok(vec![
        ("slowest key", key),
        ("`run`", run),
        (
            "`status`, `diff`, `log`, `stats`",
            total(&[&["status", "--json"], &["diff", "1a"], &["log", "1"], &["stats"]])?,
        ),
        (
            "`report`, `export`",
            total(&[&["report", "1", "--output", &report], &["export", "1", "--output", &export]])?,
        ),
        ("`check`", total(&[&["check", "1a"], &["wait", "1"]])?),
        ("`kill`, `restore`", total(&[&["kill", "1b"], &["restore", "1b"], &["wait", "1"]])?),
        ("`pick`", time(&["pick", "1a"])?),
        ("`clean`", time(&["clean"])?),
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
