//! Input while a dialog is open: Enter accepts it, Escape leaves it, and the rest edits it.

use terminput::{KeyCode, KeyModifiers};

use crate::app::layer::{Blank, Confirm, Field, Layer, Prompt, Purpose};
use crate::app::{App, Call, Search};
use crate::model::{Graft, Order, Pick, Problem, RouteId, Spec};
use crate::protocol::screen::Input;

impl App {
    pub(super) fn prompt(&mut self, purpose: Purpose, field: Field) {
        let draft = self.draft.take_if(|draft| draft.purpose == purpose);
        let fresh = || Box::new(Prompt { purpose, field, sent: false, problem: None });
        self.layers.push(Layer::Prompt(draft.unwrap_or_else(fresh)));
    }

    pub(super) fn dialog(&mut self, input: &Input) {
        let key = match input {
            Input::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Char('c'), KeyModifiers::CTRL) => Some(KeyCode::Esc),
                (KeyCode::Enter, held) if !held.is_empty() => None,
                (code, _) => Some(code),
            },
            Input::Paste(_) => None,
            _ => return,
        };
        let Some(mut layer) = self.layers.pop() else { return };
        match (&mut layer, key) {
            (_, Some(KeyCode::Esc)) => return self.dismiss(layer),
            (Layer::Help { top }, _) => match self.scrolled_help(*top, input) {
                Some(scrolled) => *top = scrolled,
                None => return,
            },
            (Layer::Prompt(prompt), _) if prompt.sent => {}
            (Layer::Prompt(prompt), Some(KeyCode::Enter)) => {
                if self.submit(prompt) {
                    return;
                }
            }
            (Layer::Prompt(prompt), _) => prompt.field.edit(input),
            (Layer::Confirm(confirm), Some(KeyCode::Enter)) => match self.filled_in(confirm) {
                Ok(pick) => return self.land(pick, confirm.pull_request),
                Err((blank, what)) => {
                    (confirm.focus, confirm.problem) = (Some(blank), Some(Problem::new(what)));
                }
            },
            (Layer::Confirm(confirm), Some(KeyCode::Char('p'))) if matches!(input, Input::Key(key) if key.modifiers == KeyModifiers::CTRL) =>
            {
                confirm.pull_request ^= true;
            }
            (Layer::Confirm(confirm), Some(KeyCode::Tab)) => {
                let to_reason = confirm.focus == Some(Blank::Branch) && self.needs_reason(confirm);
                confirm.focus = Some(if to_reason { Blank::Reason } else { Blank::Branch });
            }
            (Layer::Confirm(confirm), _) => match confirm.focus {
                Some(Blank::Reason) => confirm.reason.edit(input),
                Some(Blank::Branch) => confirm.branch.edit(input),
                None => {}
            },
            (Layer::Palette(palette), Some(KeyCode::Enter)) => {
                if let Some(offer) = palette.selected_offer(self) {
                    return self.take_offer(offer);
                }
            }
            (Layer::Palette(palette), _) => self.browse_palette(palette, key, input),
            (Layer::Compare | Layer::Pager(_) | Layer::Stats { .. }, _) => {}
        }
        self.layers.push(layer);
    }

    fn dismiss(&mut self, layer: Layer) {
        self.dress(|themes| themes.try_on(None));
        if let Layer::Prompt(prompt) = layer
            && matches!(
                prompt.purpose,
                Purpose::NewTask | Purpose::Feedback(_) | Purpose::Comment(_)
            )
            && !prompt.sent
            && !prompt.field.editor.is_empty()
        {
            self.draft = Some(prompt);
        }
    }

    /// True if the prompt has done its job.
    fn submit(&mut self, prompt: &mut Prompt) -> bool {
        let text = prompt.field.text();
        match prompt.purpose {
            Purpose::NewTask => match Spec::new(&text) {
                Ok(spec) => {
                    prompt.sent = true;
                    self.call(Call::Add(spec));
                }
                Err(problem) => prompt.problem = Some(problem),
            },
            Purpose::Comment(ref spot) => self.keep_comment(spot, text),
            Purpose::Graft(ref graft) => match text.trim().parse() {
                Ok(into) => {
                    prompt.sent = true;
                    self.order(Order::Graft(Graft { into, ..graft.clone() }));
                }
                Err(why) => prompt.problem = Some(Problem::usage(why)),
            },
            Purpose::Feedback(route) | Purpose::Comments(route) => {
                prompt.sent = true;
                self.order(Order::Send(route, text));
            }
            Purpose::Agents => {
                let names = text.split([',', ' ']).filter(|name| !name.is_empty());
                if let Some(approval) = self.approval() {
                    approval.choices.agents = names.map(String::from).collect();
                }
                self.propose(None);
            }
            Purpose::Decline => self.order(Order::Close(Some(text))),
            Purpose::Search => {
                self.search = (!text.is_empty()).then_some(Search { needle: text, found: None });
                self.find(true);
            }
        }
        matches!(
            prompt.purpose,
            Purpose::Agents | Purpose::Decline | Purpose::Search | Purpose::Comment(_)
        )
    }

    fn needs_reason(&self, confirm: &Confirm) -> bool {
        let route = self.run().and_then(|run| run.route(confirm.route));
        route.is_some_and(|route| route.is_judged() && !route.is_ready())
    }

    /// The error names the blank that must still be filled.
    fn filled_in(&self, confirm: &Confirm) -> Result<Pick, (Blank, &'static str)> {
        let text = |field: &Field| Some(field.text().trim().to_owned()).filter(|t| !t.is_empty());
        let (overridden, branch) = (text(&confirm.reason), text(&confirm.branch));
        let target = self.run().and_then(|run| run.plan.origin.target.as_ref());
        if overridden.is_none() && self.needs_reason(confirm) {
            return Err((Blank::Reason, "say why it should land anyway"));
        }
        if branch.is_none() && target.is_none() && !confirm.pull_request {
            return Err((Blank::Branch, "the task did not start from a branch, so name a new one"));
        }
        let branch = branch.filter(|branch| Some(branch) != target);
        Ok(Pick { route: confirm.route, branch, overridden })
    }

    fn land(&mut self, pick: Pick, pull_request: bool) {
        self.layers.clear();
        if pull_request {
            // GitHub is asked first, and until then a key would reach the agent.
            (self.publishing, self.warned) = (Some(pick.route), false);
            self.call(Call::PullRequest(pick));
        } else {
            self.type_to_commit(pick.route);
            self.order(Order::Pick(pick));
        }
    }

    /// The commit may ask for a passphrase, whose letters must not be taken for commands.
    pub(in crate::app) fn type_to_commit(&mut self, route: RouteId) {
        self.select(route.index.into());
        self.set_typing(true);
    }
}
