//! Holds a route's green gates against the base: its tests on the route's code, and the reverse.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use sha2::Digest;

use super::baseline;
use super::proving::Proving;
use crate::model::{
    Audit, CommitId, Doubt, Few, GateAudit, GateRun, GateRuns, MAX_NAME_CHARS, NewTest, OnBase,
    Outcome, any_names, one_line, unmatched,
};
use crate::workers::gates::{Edits, Record, Survey, is_linter, survey};
use crate::workers::git::Edit;
use crate::workers::guards::Mask;

/// How many files a reason names.
const NAMED_FILES: usize = 3;

/// One gate that passed on the route.
struct Green {
    index: usize,
    base: GateRun,
    own: GateRun,
    runs_tests: bool,
    /// With the base's tests or settings, and the files that this put back.
    bases_tests: Option<(Outcome, GateRun, String)>,
}

struct Auditor<'a> {
    proving: &'a Proving<'a>,
    fork: &'a CommitId,
    commit: &'a CommitId,
    survey: Survey,
}

/// `outcomes` are those of the gates on `commit`.
pub async fn audit(
    proving: &Proving<'_>,
    fork: &CommitId,
    commit: &CommitId,
    outcomes: &[Outcome],
) -> Result<Audit> {
    let (run, from, to) = (proving.run.clone(), fork.clone(), commit.clone());
    let mask = proving.context.mask();
    let survey = proving.git(move |repo, _| survey(repo, &run, &from, &to, &mask)).await?;
    let auditor = Auditor { proving, fork, commit, survey };
    let mut greens = auditor.greens(outcomes).await?;
    auditor.run_bases_tests(&mut greens).await?;
    let new_tests = auditor.run_new_tests(&greens).await?;
    let (survey, plan) = (auditor.survey, &proving.run.plan);
    let names: Vec<_> = plan.gates.iter().map(|gate| gate.name.clone()).collect();
    let (mask, records) = (proving.context.mask(), proving.records.clone());
    let expected = Vec::from_iter(proving.run.expected_to_change.iter().map(|it| mask.hide(it)));
    let conclude = move || conclude(survey, greens, &names, &expected, new_tests, &records, &mask);
    proving.context.blocking(conclude).await
}

impl Auditor<'_> {
    async fn greens(&self, outcomes: &[Outcome]) -> Result<Vec<Green>> {
        let mut greens = Vec::new();
        if !outcomes.iter().any(Outcome::passed) {
            return Ok(greens);
        }
        let on_base = baseline::gates(self.proving, self.fork).await?;
        for (index, outcome) in outcomes.iter().enumerate().filter(|(_, it)| it.passed()) {
            let own = self.load(outcome, &[]).await?;
            let base = match on_base.get(index) {
                Some(outcome) => self.load(outcome, &self.survey.tests_back).await?,
                None => GateRun::default(),
            };
            let runs_tests = !own.report.is_empty()
                || !base.report.is_empty()
                || !is_linter(&self.proving.run.plan.gates[index].name);
            greens.push(Green { index, base, own, runs_tests, bases_tests: None });
        }
        Ok(greens)
    }

    /// `put_back` are the files that this run had from the base.
    async fn load(&self, outcome: &Outcome, put_back: &[(PathBuf, Edit)]) -> Result<GateRun> {
        let of = outcome.clone();
        let Record { report, mut written } =
            self.proving.context.blocking(move || Record::of(&of)).await?;
        if !written.is_empty() {
            let taken = put_back.iter().filter(|(_, edit)| *edit == Edit::Take).map(|it| &it.0);
            let (checks, mask) =
                (self.survey.untouched_checks.iter().chain(taken), self.proving.context.mask());
            let checks = BTreeSet::from_iter(checks.map(|it| mask.hide(&it.to_string_lossy())));
            written.retain(|path| checks.contains(path));
        }
        Ok(GateRun { passed: outcome.passed(), report, rewrote: written, unread: outcome.unread })
    }

    async fn run_bases_tests(&self, greens: &mut [Green]) -> Result<()> {
        let Survey { settings_back, tests_back, changes, .. } = &self.survey;
        // Where a route brings the first tests, the base has none to run.
        let takes_tests = |green: &Green| {
            let are_first = green.base.report.is_empty() && !green.own.report.is_empty();
            green.runs_tests && !tests_back.is_empty() && !(are_first && changes.is_empty())
        };
        let (with_tests, others): (Vec<_>, Vec<_>) =
            greens.iter_mut().partition(|it| takes_tests(it));
        let all = [settings_back.as_slice(), tests_back].concat();
        for (name, edits, greens) in
            [("bases-tests", all, with_tests), ("bases-settings", settings_back.clone(), others)]
        {
            let Some(last) = greens.last().filter(|_| !edits.is_empty()) else { continue };
            let files = self.proving.context.mask().hide(&name_files(&edits));
            let outcomes =
                self.run_mixed(name, [self.commit, self.fork], edits.clone(), last.index).await?;
            for green in greens {
                let outcome = outcomes[green.index].clone();
                let run = self.load(&outcome, &edits).await?;
                green.bases_tests = Some((outcome, run, files.clone()));
            }
        }
        Ok(())
    }

    async fn run_new_tests(&self, greens: &[Green]) -> Result<Few<NewTest>> {
        let survey = &self.survey;
        let reports = greens.iter().any(|green| !green.own.report.is_empty());
        let is_fit = |green: &&Green| green.runs_tests && reports != green.own.report.is_empty();
        let greens: Vec<_> = greens.iter().filter(is_fit).collect();
        let mut names = survey.new_tests.clone();
        // Where declarations cannot be read, the runner's names, or else the files, stand in.
        for green in greens.iter().filter(|_| !survey.unread_tests.is_empty()) {
            let (own, base) = (&green.own.report, &green.base.report);
            if own.is_empty() {
                names.extend(survey.unread_tests.iter().cloned());
            } else if base.names_all() {
                let new = unmatched(own.ran(), base.ran()).into_iter();
                names.extend(new.filter(|it| !any_names(&survey.new_tests, it)).map(String::from));
            }
        }
        let unbuilt = survey.tests_of_new_code.iter().map(|it| (OnBase::DoesNotBuild, it.clone()));
        let mut tests: BTreeSet<_> = unbuilt.filter(|_| !greens.is_empty()).collect();
        if let Some(last) = greens.last().filter(|_| !names.is_empty()) {
            // A new test may run only because the route named it in a script or a setting.
            let wiring = survey.settings_back.iter().filter(|(_, edit)| matches!(edit, Edit::Take));
            let edits = survey.tests_forward.iter().chain(wiring).cloned().collect();
            let trees = [self.fork, self.commit];
            let outcomes = self.run_mixed("new-tests", trees, edits, last.index).await?;
            let mut runs = Vec::new();
            for green in greens {
                let run = self.load(&outcomes[green.index], &[]).await?;
                runs.push((run, green.base.clone(), green.own.clone()));
            }
            let judge = move |name: String| {
                let results = runs.iter().map(|(run, base, own)| run.on_base(&name, base, own));
                (results.min().unwrap_or(OnBase::Unknown), name)
            };
            let judged = move || Ok(Vec::from_iter(names.into_iter().map(judge)));
            tests.extend(self.proving.context.blocking(judged).await?);
        }
        let shown = |(on_base, name): (_, String)| NewTest {
            name: one_line(&name, MAX_NAME_CHARS),
            on_base,
        };
        Ok(tests.into_iter().map(shown).collect())
    }

    /// Runs the gates up to `last`, since one may build what the next needs, on the first of `trees`
    /// with edits from the second. A setup that fails there is the outcome of each.
    async fn run_mixed(
        &self,
        name: &str,
        trees: [&CommitId; 2],
        edits: Edits,
        last: usize,
    ) -> Result<Vec<Outcome>> {
        let ([own, other], fork) = (trees.map(Clone::clone), self.fork.clone());
        let proving = self.proving.aside(name)?;
        let mixed = proving.git(move |repo, _| repo.mix([&own, &other], &edits, &fork)).await?;
        if let Some(failed) = proving.check_out(&mixed).await? {
            return Ok(vec![failed; last + 1]);
        }
        let mut outcomes = Vec::new();
        for (index, gate) in proving.run.plan.gates[..=last].iter().enumerate() {
            outcomes.push(proving.gate(index, gate, &mixed).await?);
        }
        Ok(outcomes)
    }
}

fn name_files(edits: &Edits) -> String {
    let named = edits.iter().take(NAMED_FILES).map(|(path, _)| path.display().to_string());
    let more = if edits.len() > NAMED_FILES { " and others" } else { "" };
    Vec::from_iter(named).join(", ") + more
}

/// Compares the runs, writes all that was found to a file, and keeps the first of it.
fn conclude(
    survey: Survey,
    greens: Vec<Green>,
    gate_names: &[String],
    expected: &[String],
    new_tests: Few<NewTest>,
    records: &Path,
    mask: &Mask,
) -> Result<Audit> {
    let Survey { changes, mut digest, mut doubts, fates, unread_removals, .. } = survey;
    if greens.iter().all(|green| green.base.report.is_empty()) {
        doubts.extend(unread_removals);
    }
    let mut gates = vec![GateAudit::default(); gate_names.len()];
    let mut lines: BTreeSet<_> = doubts.iter().map(Doubt::to_string).collect();
    for Green { index, base, own, bases_tests, .. } in greens {
        let other = bases_tests.as_ref().map(|(_, run, files)| (run, files.as_str()));
        let comparison =
            GateRuns { base: &base, own: &own, bases_tests: other, fates: &fates, expected };
        let found = comparison.doubts();
        lines.extend(found.iter().map(|it| format!("gate {}: {it}", gate_names[index])));
        let bases_tests = bases_tests.map(|(outcome, ..)| outcome);
        gates[index] =
            GateAudit { bases_tests, doubts: found.into_iter().map(Doubt::shortened).collect() };
    }
    let mut text = Vec::from_iter(lines).join("\n");
    digest.update(&text);
    for change in &changes {
        write!(text, "\n\n{}\n--- old\n{}\n+++ new\n{}", change.title(), change.old, change.new)?;
    }
    let record = records.join("tests.txt");
    std::fs::write(&record, mask.hide(&text) + "\n")?;
    Ok(Audit {
        changes: changes.into_iter().collect(),
        doubts: doubts.into_iter().map(Doubt::shortened).collect(),
        digest: hex::encode(digest.finalize()),
        gates,
        new_tests,
        record,
    })
}
