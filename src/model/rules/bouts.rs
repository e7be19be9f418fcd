//! Records a critic's comparison of two routes.

use crate::model::{Answer, Bout, Journal, Preference, RouteId, Run};

pub(super) fn record(
    run: &mut Run,
    [first, second]: [RouteId; 2],
    answer: Result<Answer, String>,
    journal: &mut Journal,
) {
    let tree = |id| run.route(id)?.tree().cloned();
    let Some(trees) = tree(first).zip(tree(second)) else { return };
    let said = match &answer {
        Ok(Answer { prefers: Preference::First, why }) => format!("prefers {first}: {why}"),
        Ok(Answer { prefers: Preference::Second, why }) => format!("prefers {second}: {why}"),
        Ok(Answer { prefers: Preference::Neither, why }) => format!("prefers neither: {why}"),
        Err(why) => format!("gave no answer: {why}"),
    };
    journal.note(None, "compared", format!("shown {first} and then {second}, the critic {said}"));
    run.bouts.push(Bout { first: trees.0, second: trees.1, answer });
}
