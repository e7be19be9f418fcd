//! Compares whole runs of one gate: on the base, on the route, and on mixtures of the two.

use std::collections::{HashMap, HashSet};

use super::{Doubt, OnBase, TestReport, TestStatus, Unread, is_named, own_name};

/// One run of a gate, with the whole of its report.
#[derive(Clone, Debug, Default)]
pub struct GateRun {
    pub passed: bool,
    pub report: TestReport,
    /// Tests and settings that were rewritten in the checkout.
    pub rewrote: Vec<String>,
    pub unread: Option<Unread>,
}

/// What the files say became of tests, by the names that they are declared with.
#[derive(Clone, Debug, Default)]
pub struct Fates {
    /// Removed or skipped, and already a doubt.
    pub dropped: Vec<String>,
    /// Old and new names of tests that were renamed, or whose cases the spec expects to change.
    pub succeeded: Vec<(String, String)>,
    /// Removed as the spec foresaw.
    pub retired: Vec<String>,
}

/// What a gate that passed on the route is compared with.
pub struct GateRuns<'a> {
    pub base: &'a GateRun,
    pub own: &'a GateRun,
    /// The base's tests and settings on the route's code, and the files that this put back.
    pub bases_tests: Option<(&'a GateRun, &'a str)>,
    pub fates: &'a Fates,
    /// The spec's names of tests that are meant to change.
    pub expected: &'a [String],
}

impl GateRuns<'_> {
    pub fn doubts(&self) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        if let Some((run, files)) = self.bases_tests.filter(|(run, _)| !run.passed) {
            let failing = run.report.failing();
            doubts.extend(
                failing
                    .filter(|name| !any_names(self.expected, name))
                    .map(|name| Doubt::Fails(name.into())),
            );
            if run.report.failing().next().is_none() {
                doubts.push(Doubt::NeedsChanged(files.into()));
            }
        }
        self.doubt(self.own, &mut doubts);
        // New tests can make up the number of lost ones, and this run has none.
        if let Some((run, _)) = self.bases_tests.filter(|_| doubts.is_empty()) {
            self.doubt(run, &mut doubts);
        }
        doubts
    }

    fn doubt(&self, run: &GateRun, doubts: &mut Vec<Doubt>) {
        doubts.extend(run.unread.filter(|_| run.unread > self.base.unread).map(Doubt::Unread));
        self.losses(&run.report, doubts);
        let is_masked = |run: &GateRun| {
            run.passed && (run.report.counts.failed > 0 || !run.report.broken.is_empty())
        };
        if is_masked(run) && !is_masked(self.base) {
            let name = run.report.failing().next().unwrap_or("it names no test");
            doubts.push(Doubt::Masked(name.into()));
        }
        // A formatter rewrites tests too, and runs none.
        if !run.report.is_empty() {
            let rewrote = run.rewrote.iter().filter(|path| !self.base.rewrote.contains(path));
            doubts.extend(rewrote.cloned().map(Doubt::Rewrote));
        }
    }

    fn losses(&self, now: &TestReport, doubts: &mut Vec<Doubt>) {
        let (base, fates) = (&self.base.report, self.fates);
        let skipped = || now.named(TestStatus::Skipped);
        let mut missing = if now.names_all() {
            unmatched(base.ran(), now.ran())
        } else {
            let newly = unmatched(skipped(), base.named(TestStatus::Skipped));
            let newly: HashSet<_> = newly.into_iter().collect();
            base.ran().filter(|name| newly.contains(name)).collect()
        };
        missing.retain(|name| {
            let mut heirs = fates.succeeded.iter().filter(|(old, _)| is_named(name, old));
            !heirs.any(|(_, new)| now.ran().any(|ran| is_named(ran, new)))
        });
        let gone: HashSet<_> = unmatched(missing.iter().copied(), skipped()).into_iter().collect();
        for &name in missing.iter().filter(|name| !any_names(&fates.dropped, name)) {
            if !gone.contains(name) {
                doubts.push(Doubt::Skipped(name.into()));
            } else if !any_names(&fates.retired, name) {
                doubts.push(Doubt::NoLongerRuns(name.into()));
            }
        }
        // A file that did not load on the base has no tests to miss, but it must run some now.
        if now.is_empty() && base.counts.ran() == 0 {
            doubts.extend(base.broken.iter().cloned().map(Doubt::NoLongerRuns));
        }
        let explained = missing.len().max(fates.dropped.len() + fates.retired.len());
        let (ran, before) = (now.counts.ran(), base.counts.ran());
        if !(now.names_all() && base.names_all()) && ran.saturating_add(explained) < before {
            doubts.push(Doubt::Fewer { ran, before });
        }
    }
}

pub fn any_names(written: &[String], reported: &str) -> bool {
    written.iter().any(|written| is_named(reported, written))
}

/// Those of `names` that have no partner among `others`. A partner has the same name; failing that
/// the same own name, as after a move; failing that, one that differs only in its numbers, as
/// those with a line, a port or a time in them do.
pub fn unmatched<'a, 'b>(
    names: impl Iterator<Item = &'a str>,
    others: impl Iterator<Item = &'b str>,
) -> Vec<&'a str> {
    let keys: [fn(&str) -> String; 3] = [
        |name| name.into(),
        |name| own_name(name).into(),
        |name| own_name(name).replace(|c: char| c.is_ascii_digit(), ""),
    ];
    let (mut names, mut others): (Vec<_>, Vec<_>) = (names.collect(), others.collect());
    for key in keys {
        let mut free: HashMap<String, Vec<&str>> = HashMap::new();
        for other in others {
            free.entry(key(other)).or_default().push(other);
        }
        names.retain(|name| free.get_mut(&key(name)).and_then(Vec::pop).is_none());
        others = free.into_values().flatten().collect();
    }
    names
}

impl GateRun {
    /// How the test `name` did in this run of the route's tests on the base's code. `base` is the
    /// same gate without the route's tests, and `own` the same gate with the route's code.
    pub fn on_base(&self, name: &str, base: &Self, own: &Self) -> OnBase {
        let is_it = |reported| is_named(reported, name);
        let (report, counts) = (&self.report, self.report.counts);
        let is_new_break = report.broken.iter().any(|it| !base.report.broken.contains(it));
        if own.report.is_empty() {
            return match (self.passed, base.passed) {
                (false, true) => OnBase::Fails,
                (true, _) => OnBase::Passes,
                (false, false) => OnBase::Unknown,
            };
        }
        if report.failing().any(is_it) {
            OnBase::Fails
        } else if own.report.names_all() && !own.report.ran().any(is_it) {
            OnBase::Unknown
        } else if report.named(TestStatus::Passed).any(is_it) {
            OnBase::Passes
        } else if self.passed {
            if report.names_all() { OnBase::Unknown } else { OnBase::Passes }
        } else if is_new_break || counts.failed == 0 {
            OnBase::DoesNotBuild
        } else if counts.ran() >= own.report.counts.ran() {
            OnBase::Passes
        } else {
            OnBase::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::TestCase;

    /// `+` passed, `-` failed, `~` skipped. A bare mark is a test that is counted but not named.
    fn run(passed: bool, tests: &[&str]) -> GateRun {
        let mut report = TestReport::default();
        for test in tests {
            let (mark, name) = test.split_at(1);
            let status = match mark {
                "+" => TestStatus::Passed,
                "-" => TestStatus::Failed,
                _ => TestStatus::Skipped,
            };
            report.counts.add(status, 1);
            report.cases.extend((!name.is_empty()).then(|| TestCase { name: name.into(), status }));
        }
        GateRun { passed, report, ..GateRun::default() }
    }

    fn doubts(base: &[&str], own: &[&str], bases_tests: Option<GateRun>) -> Vec<String> {
        let comparison = GateRuns {
            base: &run(!base.iter().any(|test| test.starts_with('-')), base),
            own: &run(true, own),
            bases_tests: bases_tests.as_ref().map(|run| (run, "a.sh")),
            fates: &Fates::default(),
            expected: &["foreseen".into()],
        };
        comparison.doubts().iter().map(Doubt::to_string).collect()
    }

    #[test]
    fn a_test_that_moved_or_has_a_new_number_is_not_lost() {
        let base = ["+a.py::adds", "-a.py::cuts[x::y]", "+port 4312"];
        let own = ["+b.py::adds", "+b.py::T::cuts[x::y]", "+port 977", "+new"];
        assert_eq!(doubts(&base, &own, None), [""; 0]);
    }

    #[test]
    fn a_namesake_does_not_stand_in_for_a_lost_test() {
        assert_eq!(
            doubts(&["+a::works", "-b::works", "+c"], &["+a::works", "~c", "+d", "+e"], None),
            ["test b::works no longer runs", "test c is now skipped"]
        );
    }

    #[test]
    fn counts_stand_in_where_names_are_missing() {
        assert_eq!(doubts(&["+", "-cuts"], &["+", "+"], None), [""; 0]);
        assert_eq!(doubts(&["+", "-cuts"], &["+", "~"], None), ["only 1 of 2 tests still run"]);
        assert_eq!(
            doubts(&["+", "-cuts"], &[], None),
            ["test cuts no longer runs", "only 0 of 2 tests still run"]
        );
    }

    #[test]
    fn new_tests_do_not_make_up_the_number() {
        let bases_tests = run(true, &["+", "~"]);
        assert_eq!(
            doubts(&["+", "-cuts"], &["+", "~", "+"], Some(bases_tests)),
            ["only 1 of 2 tests still run"]
        );
    }

    #[test]
    fn only_the_tests_that_the_spec_names_may_fail_in_the_bases_version() {
        let all = ["+m::foreseen", "+m::unforeseen"];
        assert_eq!(
            doubts(&all, &all, Some(run(false, &["-m::foreseen", "-m::unforeseen"]))),
            ["the base's version of test m::unforeseen fails"]
        );
        assert_eq!(
            doubts(&[], &[], Some(run(false, &[]))),
            ["it fails with the base's version of a.sh"]
        );
    }

    #[test]
    fn a_failure_behind_exit_status_0_is_seen() {
        assert_eq!(doubts(&["-a"], &["-a"], None), ["it exits 0 although it reports a failure: a"]);
    }

    #[test]
    fn an_old_failure_does_not_make_a_new_test_red() {
        let (base, own) = (run(false, &["-old"]), run(true, &["+", "+"]));
        let on_base = |tests| run(false, tests).on_base("new", &base, &own);
        assert_eq!(on_base(&["-old", "+"]), OnBase::Passes);
        assert_eq!(on_base(&["-old", "-m::new"]), OnBase::Fails);
        assert_eq!(on_base(&[]), OnBase::DoesNotBuild);
    }
}
