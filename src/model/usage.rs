//! Tokens and money, as the agents' own programs report them.

use std::fmt;
use std::iter::Sum;
use std::ops::Add;

use serde::{Deserialize, Serialize};

/// Millionths of a US dollar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Cost(pub u64);

impl Cost {
    pub fn from_dollars(dollars: f64) -> Self {
        Self((dollars * 1e6).round() as u64)
    }

    pub fn dollars(self) -> f64 {
        self.0 as f64 / 1e6
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = if (1..10_000).contains(&self.0) { 4 } else { 2 };
        write!(f, "${:.digits$}", self.dollars())
    }
}

/// A figure that was not reported is `None`, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Cached tokens included.
    pub input: Option<u64>,
    pub output: Option<u64>,
    pub cost: Option<Cost>,
    /// Some agent in this sum reported no cost.
    pub unpriced: bool,
}

impl Usage {
    /// This as all that one agent reported.
    #[must_use]
    pub fn of_one_agent(self) -> Self {
        Self { unpriced: self.cost.is_none(), ..self }
    }

    /// Totals only grow, so a reading that is lower or missing is out of date.
    #[must_use]
    pub fn max(self, other: Self) -> Self {
        Self {
            input: self.input.max(other.input),
            output: self.output.max(other.output),
            cost: self.cost.max(other.cost),
            unpriced: false,
        }
    }

    /// "$0.42", or "at least $0.42" when some agent reported no cost.
    pub fn price(&self) -> Option<String> {
        self.cost.map(|cost| format!("{}{cost}", if self.unpriced { "at least " } else { "" }))
    }
}

impl Add for Usage {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let add = |a: Option<u64>, b| a.into_iter().chain(b).reduce(u64::saturating_add);
        Self {
            input: add(self.input, other.input),
            output: add(self.output, other.output),
            cost: add(self.cost.map(|cost| cost.0), other.cost.map(|cost| cost.0)).map(Cost),
            unpriced: self.unpriced || other.unpriced,
        }
    }
}

impl Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), Add::add)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = self.input.zip(self.output).map(|(i, o)| format!("{i} tokens in, {o} out"));
        match (tokens, self.price()) {
            (None, None) => f.write_str("not reported"),
            (tokens, price) => write!(
                f,
                "{}, {}",
                tokens.as_deref().unwrap_or("tokens not reported"),
                price.as_deref().unwrap_or("cost not reported")
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_says_what_it_leaves_out() {
        let tokens = Usage { input: Some(1000), output: Some(50), ..Usage::default() };
        let priced = Usage { cost: Some(Cost::from_dollars(0.25)), ..tokens };
        assert_eq!(Usage::default().to_string(), "not reported");
        assert_eq!(tokens.to_string(), "1000 tokens in, 50 out, cost not reported");
        let sum = tokens.of_one_agent() + priced.of_one_agent();
        assert_eq!(sum.to_string(), "2000 tokens in, 100 out, at least $0.25");
    }
}
