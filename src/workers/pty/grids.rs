//! Makes alacritty's terminals, on the grids of closed ones where they fit.
//!
//! Each row is an allocation of its own. Were they freed, small allocations would settle between
//! them, and the heap would creep up for as long as routes come and go.

use std::collections::VecDeque;
use std::mem;
use std::sync::Mutex;

use alacritty_terminal::Term;
use alacritty_terminal::event::VoidListener;
use alacritty_terminal::grid::{Dimensions, Grid};
use alacritty_terminal::term::Config;
use alacritty_terminal::term::cell::Cell;

use super::terminal::lock;
use crate::protocol::screen::Size;

/// About 1 MB: a task of eight routes at the default size.
const MAX_SPARE_CELLS: usize = 40_000;

/// Blank, and oldest first.
static SPARES: Mutex<VecDeque<Grid<Cell>>> = Mutex::new(VecDeque::new());

/// A terminal that is never resized: alacritty allocates 1,000 spare rows as soon as a grid grows.
pub fn blank_term(size: Size) -> Term<VoidListener> {
    let config = Config { scrolling_history: 0, ..Config::default() };
    let mut term = Term::new(config, &size, VoidListener);
    // The covered screen is kept as a page, so alacritty's second grid can shrink to nothing.
    term.swap_alt();
    take_grid(&mut term);
    term.swap_alt();
    let mut spares = lock(&SPARES);
    let fitting = spares.iter().rposition(|spare| shape(spare) == shape(&size));
    if let Some(spare) = fitting.and_then(|at| spares.remove(at)) {
        *term.grid_mut() = spare;
    }
    term
}

/// Keeps the grid of a terminal that is done with.
pub fn recycle(term: &mut Term<VoidListener>) {
    let mut grid = take_grid(term);
    grid.reset();
    let mut spares = lock(&SPARES);
    spares.push_back(grid);
    while spares.iter().map(shape).map(|(cols, rows)| cols * rows).sum::<usize>() > MAX_SPARE_CELLS
    {
        spares.pop_front();
    }
}

fn take_grid(term: &mut Term<VoidListener>) -> Grid<Cell> {
    mem::replace(term.grid_mut(), Grid::new(1, 1, 0))
}

fn shape(grid: &impl Dimensions) -> (usize, usize) {
    (grid.columns(), grid.screen_lines())
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.screen_lines()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.cols.into()
    }
}
