//! The results, each against its target, as a Markdown table.

use std::fmt;
use std::time::Duration;

#[derive(Default)]
pub struct Table(Vec<Row>);

pub struct Row {
    work: String,
    unit: &'static str,
    /// Ours first.
    figures: Vec<(&'static str, f64)>,
    target: String,
    result: String,
}

impl Table {
    pub fn row(
        &mut self,
        work: &str,
        unit: &'static str,
        figures: Vec<(&'static str, f64)>,
    ) -> &mut Row {
        self.0.push_mut(Row {
            work: work.into(),
            unit,
            figures,
            target: String::new(),
            result: String::new(),
        })
    }
}

impl Row {
    pub fn times(&mut self, factor: f64, peer: &str) {
        self.target = format!("≤ {factor} × {peer}");
        if let Some((_, theirs)) = self.figures[1..].iter().find(|(name, _)| *name == peer) {
            let ratio = self.figures[0].1 / theirs;
            self.result = format!("{ratio:.2} ×, {}", verdict(ratio <= factor));
        }
    }

    pub fn times_the_best(&mut self, factor: f64) {
        let best = self.figures[1..].iter().min_by(|a, b| a.1.total_cmp(&b.1));
        self.times(factor, best.map_or("the best peer", |best| best.0));
    }

    pub fn at_most(&mut self, limit: f64) {
        (self.target, self.result) =
            (format!("≤ {limit}"), verdict(self.figures[0].1 <= limit).into());
    }

    pub fn at_least(&mut self, limit: f64) {
        (self.target, self.result) =
            (format!("≥ {limit}"), verdict(self.figures[0].1 >= limit).into());
    }
}

fn verdict(met: bool) -> &'static str {
    if met { "met" } else { "**missed**" }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Work | Unit | photofinish | Beside it | Target | Result |\n|---|---|---|---|---|---|"
        )?;
        for Row { work, unit, figures, target, result } in &self.0 {
            let others =
                figures[1..].iter().map(|(name, figure)| format!("{name} {}", rounded(*figure)));
            let (ours, others) = (rounded(figures[0].1), Vec::from_iter(others).join(", "));
            writeln!(f, "| {work} | {unit} | {ours} | {others} | {target} | {result} |")?;
        }
        Ok(())
    }
}

fn rounded(figure: f64) -> String {
    let decimals = match figure {
        _ if figure.fract() == 0.0 => 0,
        ..0.1 => 3,
        ..10.0 => 2,
        ..100.0 => 1,
        _ => 0,
    };
    format!("{figure:.decimals$}")
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

pub fn median(times: Vec<Duration>) -> Duration {
    percentile(times, 50)
}

pub fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}
