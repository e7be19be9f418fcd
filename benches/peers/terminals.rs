//! The rows on terminals. Each host in turn gets the same agents, window and orders.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use crate::Group;
use crate::agent::{self, FLOOD_BYTES, HISTORY_LINES, Prose, echo_of};
use crate::census::{self, Census};
use crate::hosts::Host;
use crate::scratch::{AGENTS, Agent, Scratch};
use crate::table::{Table, median, millis, percentile};
use crate::window::Window;

const IDLE: Duration = Duration::from_secs(10);
const REDRAW_FRAMES: usize = 300;
const FLOODS: usize = 3;
const KEYS: usize = 200;
/// A frame is lost whenever two fall into one of the host's. This allows for one in twenty.
const FULL_RATE: f64 = 28.5;

#[derive(Default)]
struct Figures {
    memory: f64,
    idle: f64,
    started_a_child: bool,
    redraw: f64,
    frame_rate: f64,
    flood_cpu: f64,
    flood_time: f64,
    echo: f64,
    flooded_echo: f64,
    /// What the three floods got through meanwhile, in MB a second.
    poured: f64,
}

struct Trial {
    window: Window,
    agents: Vec<Agent>,
    figures: Figures,
}

pub fn run(
    root: &Path,
    wants: &dyn Fn(Group) -> bool,
    alone: bool,
    table: &mut Table,
) -> Result<()> {
    if ![Group::Memory, Group::Idle, Group::Redraw, Group::Flood, Group::Echo]
        .into_iter()
        .any(wants)
    {
        return Ok(());
    }
    let hosts = &[Host::Photofinish, Host::Tmux, Host::Zellij][..if alone { 1 } else { 3 }];
    hosts.iter().try_for_each(|host| host.program().map(drop))?;
    let measured = hosts.iter().map(|host| measure(root, *host, wants).context(host.name()));
    let all = measured.collect::<Result<Vec<_>>>()?;
    let each = |figure: fn(&Figures) -> f64| {
        Vec::from_iter(hosts.iter().zip(&all).map(|(host, figures)| (host.name(), figure(figures))))
    };
    if wants(Group::Memory) {
        table
            .row("Memory: 32 agents, 10,000 lines each", "MiB", each(|it| it.memory))
            .times(0.5, "tmux");
    }
    if wants(Group::Redraw) {
        table.row("CPU: 32 agents redrawing", "%", each(|it| it.redraw)).times(0.5, "tmux");
        table
            .row("Frames shown meanwhile", "a second", each(|it| it.frame_rate))
            .at_least(FULL_RATE);
    }
    if wants(Group::Flood) {
        table.row("CPU: 32 MB of log", "s", each(|it| it.flood_cpu)).times_the_best(0.5);
        table.row("Time: 32 MB of log", "s", each(|it| it.flood_time)).times_the_best(0.5);
    }
    if wants(Group::Idle) {
        table.row("CPU: 32 idle agents", "%", each(|it| it.idle)).at_most(0.1);
        let started = each(|it| it.started_a_child.into());
        table.row("Started a child meanwhile", "(1 is yes)", started).at_most(0.0);
    }
    if wants(Group::Echo) {
        table.row("Key to echo, 95th percentile", "ms", each(|it| it.echo)).times(0.2, "zellij");
        table
            .row("The same beside three floods", "ms", each(|it| it.flooded_echo))
            .times(1.0, "tmux");
        table.row("What the floods got through", "MB/s", each(|it| it.poured));
    }
    Ok(())
}

fn measure(root: &Path, host: Host, wants: &dyn Fn(Group) -> bool) -> Result<Figures> {
    let scratch = Scratch::new(root, host.name(), 20)?;
    eprintln!("{}", scratch.run(&host.program()?, &["-V"])?.trim());
    std::fs::write(scratch.folder.join("log"), agent::log(FLOOD_BYTES))?;
    let window = host.start(&scratch)?;
    let agents = (0..AGENTS).map(|_| scratch.greet()).collect::<Result<BTreeMap<_, _>>>()?;
    let mut trial =
        Trial { window, agents: agents.into_values().collect(), figures: Figures::default() };
    // The panes take their sizes.
    sleep(Duration::from_secs(1));

    trial.agents.iter_mut().try_for_each(|agent| agent.tell("history", ""))?;
    trial.agents.iter_mut().try_for_each(|agent| agent.answer().map(drop))?;
    let last = format!("line {:05}", HISTORY_LINES - 1);
    trial.window.until("four histories", |text| text.matches(&last).count() == 4)?;
    sleep(Duration::from_secs(2));
    if wants(Group::Memory) {
        trial.figures.memory = census::memory()?;
        host.check_history(&scratch, &mut trial.window)?;
    }
    if wants(Group::Redraw) {
        trial.redraw()?;
    }
    if wants(Group::Idle) {
        sleep(Duration::from_secs(1));
        let census = Census::take();
        sleep(IDLE);
        let spent = census.spent();
        (trial.figures.idle, trial.figures.started_a_child) =
            (spent.percent(), spent.started_a_child);
    }
    if wants(Group::Flood) {
        trial.flood()?;
    }
    if wants(Group::Echo) {
        host.begin_typing(&mut trial.window)?;
        trial.echoes()?;
    }
    Ok(trial.figures)
}

impl Trial {
    fn redraw(&mut self) -> Result<()> {
        let census = Census::take();
        self.agents.iter_mut().try_for_each(|agent| agent.tell("redraw", REDRAW_FRAMES))?;
        let mut seen = BTreeSet::new();
        self.window.until("the last frame", |text| {
            let stamps = ["f0:", "f1:", "f2:", "f3:"]
                .map(|it| text.find(it).and_then(|at| text.get(at..at + 7)));
            seen.extend(stamps.iter().flatten().map(|stamp| stamp.to_string()));
            stamps
                .iter()
                .all(|it| it.is_some_and(|it| it.ends_with(&format!("{:04}", REDRAW_FRAMES - 1))))
        })?;
        self.agents.iter_mut().try_for_each(|agent| agent.answer().map(drop))?;
        let spent = census.spent();
        self.figures.redraw = spent.percent();
        self.figures.frame_rate = seen.len() as f64 / 4.0 / spent.time.as_secs_f64();
        Ok(())
    }

    fn flood(&mut self) -> Result<()> {
        let (mut cpu, mut time) = (Vec::new(), Vec::new());
        for round in 0..FLOODS {
            let (last_line, census) = (format!("The end of flood {round}."), Census::take());
            self.agents[0].tell("flood", &last_line)?;
            self.agents[0].answer()?;
            self.window.sees(&last_line)?;
            let spent = census.spent();
            cpu.push(spent.cpu);
            time.push(spent.time);
        }
        self.figures.flood_cpu = median(cpu).as_secs_f64();
        self.figures.flood_time = median(time).as_secs_f64();
        Ok(())
    }

    fn echoes(&mut self) -> Result<()> {
        self.figures.echo = self.echo()?;
        self.agents[1..4]
            .iter_mut()
            .try_for_each(|it| it.tell("pour", "on").and_then(|()| it.answer().map(drop)))?;
        let began = Instant::now();
        self.figures.flooded_echo = self.echo()?;
        self.agents[1..4].iter_mut().try_for_each(|agent| agent.tell("pour", "off"))?;
        let poured = self.agents[1..4].iter_mut().map(Agent::answer).sum::<Result<usize>>()?;
        ensure!(poured > 0, "the floods never flowed");
        self.figures.poured = poured as f64 / 1e6 / began.elapsed().as_secs_f64();
        Ok(())
    }

    /// Keys come at uneven times, so that they fall anywhere between two frames.
    fn echo(&mut self) -> Result<f64> {
        let (mut prose, mut times) = (Prose::new(0), Vec::new());
        for key in (b'a'..b'u').cycle().take(KEYS) {
            sleep(Duration::from_micros(20_000 + prose.number(30_000) as u64));
            times.push(self.window.time(&char::from(key).to_string(), &echo_of(key).to_string())?);
        }
        Ok(millis(percentile(times, 95)))
    }
}
