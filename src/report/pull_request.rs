//! The title and body of a pull request.
//!
//! Every word that is not ours stands in a code span or block, where GitHub makes no mention,
//! link, image or HTML of it.

use anyhow::{Context, Result};
use regex::Regex;
use url::Url;

use crate::config::Project;
use crate::model::{
    Entry, Evidence, Grounds, Route, Run, SourceKind, Task, closing_nothing, code_span, count,
    fenced, visible,
};
use crate::workers::guards::Mask;

/// GitHub takes 65,536 characters, and none is shorter than a byte.
const MAX_BYTES: usize = 65_000;
/// A list has one item for so many characters of room, and one more.
const CHARS_PER_ITEM: usize = 200;

pub struct Description {
    pub title: String,
    pub body: String,
}

impl Description {
    /// `repository` is the `owner/name` that it goes to.
    pub fn of(
        project: &Project,
        mask: Mask,
        task: &Task,
        entries: &[Entry],
        repository: &str,
    ) -> Result<Self> {
        let at = entries.iter().rposition(|entry| entry.kind == "picked");
        let (pick, after) = entries[at.context("the ledger has no pick")?..].split_at(1);
        let (winner, others) = pick[0].grounds.split_first().context("the pick has no evidence")?;
        let (run, route) = task.route(winner.route)?;
        let facts = Facts {
            task,
            run,
            route,
            evidence: route.evidence.as_ref().filter(|it| Some(&it.tree) == winner.tree.as_ref()),
            pick: &pick[0],
            overridden: after.first().filter(|entry| entry.kind == "override"),
            winner,
            others,
            repository,
        };
        let censor = Censor::new(project, mask)?;
        // Room shrinks for every text alike, so the longest are cut first and no section is lost.
        let rooms =
            std::iter::successors(Some(MAX_BYTES), |room| (*room > 0).then(|| room * 3 / 4));
        let mut bodies = rooms.map(|room| Writer { facts: &facts, censor: &censor, room }.body());
        let body = bodies.find(|body| body.len() <= MAX_BYTES).context("the body is too long")?;
        // A title has no code spans.
        Ok(Self { title: censor.clean(&task.spec.title).replace('@', "＠"), body })
    }
}

struct Facts<'a> {
    task: &'a Task,
    run: &'a Run,
    route: &'a Route,
    /// That of the tree which was picked.
    evidence: Option<&'a Evidence>,
    pick: &'a Entry,
    overridden: Option<&'a Entry>,
    winner: &'a Grounds,
    others: &'a [Grounds],
    repository: &'a str,
}

/// Takes out what must not leave the machine.
struct Censor {
    mask: Mask,
    /// Each local folder, and what stands for it.
    places: Vec<(Regex, &'static str)>,
}

impl Censor {
    fn new(project: &Project, mask: Mask) -> Result<Self> {
        let folder =
            |path: &std::path::Path| regex::escape(path.to_string_lossy().trim_end_matches('/'));
        let state = folder(project.home.folder());
        let home = project.env.get("HOME").map_or_default(|home| folder(home.as_ref()));
        let places = [
            (format!(r"{state}/(?:worktrees|proving)/[\w-]+"), "."),
            (state, "…"),
            (folder(project.repo.checkout()), "."),
            (home, "~"),
        ];
        let places = places.into_iter().filter(|(pattern, _)| !pattern.is_empty());
        let places =
            places.map(|(pattern, short)| Ok((Regex::new(&format!(r"\B{pattern}\b"))?, short)));
        Ok(Self { mask, places: places.collect::<Result<_>>()? })
    }

    fn clean(&self, text: &str) -> String {
        let shorten = |text: String, (place, short): &(Regex, &str)| {
            place.replace_all(&text, *short).into_owned()
        };
        closing_nothing(&self.places.iter().fold(self.mask.hide(&visible(text)), shorten))
    }
}

struct Writer<'a> {
    facts: &'a Facts<'a>,
    censor: &'a Censor,
    /// For each text, in characters.
    room: usize,
}

impl Writer<'_> {
    fn body(&self) -> String {
        let others = self.facts.others.iter().map(|other| self.standing(other));
        let sections = [
            ("Spec", self.spec()),
            ("Why this one", self.choice()),
            ("Gates", self.gates()),
            ("Critics", self.critics()),
            ("Visual findings", self.findings()),
            ("Other routes", self.list(others, "No other route was tried.")),
        ];
        let sections = sections.map(|(heading, text)| format!("## {heading}\n\n{text}\n"));
        Vec::from_iter(self.link().into_iter().chain(sections)).join("\n")
    }

    fn link(&self) -> Option<String> {
        let source = self.facts.task.source.as_ref()?;
        let Some(link) = &source.link else {
            return Some(format!("From {}\n", self.span(&source.to_string())));
        };
        let link = Url::parse(link).ok().filter(|link| link.scheme().starts_with("http"))?;
        let own = source.name.rsplit_once('#').filter(|(repository, _)| {
            source.kind == SourceKind::Github
                && repository.eq_ignore_ascii_case(self.facts.repository)
        });
        Some(match own {
            Some((_, number)) => format!("Closes #{number} (<{link}>)\n"),
            None => format!("From <{link}>\n"),
        })
    }

    fn spec(&self) -> String {
        let mut text = self.block(&self.facts.task.spec.text);
        let later: Vec<_> = self.facts.route.instructions().map(|it| it.text.as_str()).collect();
        if !later.is_empty() {
            text += &format!("\n\nAsked for later:\n\n{}", self.block(&later.join("\n\n")));
        }
        text
    }

    fn choice(&self) -> String {
        let Facts { pick, overridden, winner, run, .. } = self.facts;
        let why = |entry: &Entry| self.span(entry.why.as_deref().unwrap_or_default());
        let mut lines = vec![
            self.standing(winner),
            format!("Picked by {} ({}): {}", self.span(&pick.who()), run.plan.strategy, why(pick)),
        ];
        lines.extend(overridden.map(|entry| {
            format!("**It was {}, and that was overridden:** {}", winner.state, why(entry))
        }));
        lines.iter().map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n")
    }

    fn standing(&self, grounds: &Grounds) -> String {
        let text = grounds.to_string();
        let (_, rest) = text.split_once(' ').unwrap_or_default();
        format!("**{}** {}", grounds.route, self.span(rest))
    }

    fn gates(&self) -> String {
        let Facts { winner, evidence, run, route, .. } = self.facts;
        // Not their commands, which are the user's own and may hold a key.
        let gates = winner.gates.iter().enumerate().map(|(index, stood)| {
            let outcome = evidence.and_then(|evidence| evidence.measures.gates.get(index));
            let tests = outcome.and_then(|outcome| outcome.tests.as_ref());
            let mut line = self.span(&stood.to_string());
            line.extend(tests.map(|tests| format!(", tests {}", tests.counts)));
            line.extend(route.is_flaky(index).then_some(", flaky"));
            line
        });
        let inspection = evidence.and_then(|evidence| evidence.inspection.as_ref());
        let guards = inspection.iter().flat_map(|it| it.reasons());
        let guards = guards.map(|reason| format!("A guard objects: {}", self.span(&reason)));
        let doubts = run.test_doubts(route).into_iter().flat_map(|doubts| doubts.reasons.shown);
        let doubts = doubts.map(|doubt| format!("Existing tests changed: {}", self.span(&doubt)));
        self.list(gates.chain(guards).chain(doubts), "No gate was run.")
    }

    fn critics(&self) -> String {
        let Facts { winner, evidence, .. } = self.facts;
        let reviews = evidence.iter().flat_map(|evidence| &evidence.reviews);
        let reports = winner.critics.iter().zip(reviews).map(|(critic, review)| {
            let (agent, why) = (self.span(&critic.agent), self.span(&critic.why));
            let mut text = format!("{agent}: **{}**. {why}", critic.decision);
            if let Ok(report) = &review.report {
                let mut fields =
                    format!("EVIDENCE: {}\nMISSING: {}", report.evidence, report.missing);
                let open = report
                    .open_concerns()
                    .into_iter()
                    .filter(|it| !report.missing.contains(&it.text));
                fields.extend(open.map(|concern| format!("\nFINDING: {}", concern.text)));
                text += &format!("\n\n{}", self.block(&fields));
            }
            text
        });
        let text = Vec::from_iter(reports).join("\n\n");
        if text.is_empty() { "No critic reviewed it.".into() } else { text }
    }

    fn findings(&self) -> String {
        let Facts { evidence, run, .. } = self.facts;
        let measures = evidence.map(|evidence| &evidence.measures);
        let found =
            measures.iter().flat_map(|measures| measures.findings()).map(|(shot, finding)| {
                let (page, detail) = (self.span(&shot.page), self.span(&finding.detail));
                let old = if run.baseline.has_finding(shot, finding) {
                    " (also on the base)"
                } else {
                    ""
                };
                format!("{page} at {}, {}{old}: {detail}", shot.viewport, finding.kind.word())
            });
        let fault = measures.and_then(|measures| measures.camera_fault.as_ref());
        let fault = fault.map(|fault| format!("The camera failed: {}", self.span(fault.text())));
        let none = match measures.map_or(0, |measures| measures.shots.len()) {
            0 => "No screenshot was taken.".into(),
            shots => format!("None in {}.", count(shots, "screenshot")),
        };
        self.list(fault.into_iter().chain(found), &none)
    }

    fn list(&self, items: impl Iterator<Item = String>, none: &str) -> String {
        let mut lines: Vec<_> = items.map(|item| format!("- {item}")).collect();
        let cut = lines.drain(lines.len().min(self.room / CHARS_PER_ITEM + 1)..).len();
        lines.extend((cut > 0).then(|| format!("- [… {cut} more cut to fit …]")));
        if lines.is_empty() { none.into() } else { lines.join("\n") }
    }

    fn span(&self, text: &str) -> String {
        code_span(&self.fitted(text), usize::MAX)
    }

    fn block(&self, text: &str) -> String {
        fenced(&self.fitted(text))
    }

    fn fitted(&self, text: &str) -> String {
        let text = self.censor.clean(text);
        match text.char_indices().nth(self.room) {
            None => text,
            Some((end, _)) => {
                format!(
                    "{}\n[… {} cut to fit …]",
                    &text[..end],
                    count(text[end..].chars().count(), "character")
                )
            }
        }
    }
}
