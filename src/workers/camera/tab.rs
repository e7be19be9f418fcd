//! A tab in a browser context of its own, which lasts as long as this value.

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::{browser, emulation, log, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use chromiumoxide::types::{Command, Response};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::BrokenPage;
use super::console::Console;
use super::devtools::{self, DevTools, Event, Incoming};
use super::incident::Incident;
use super::requests::Requests;
use super::stubs::{Answer, Stubs};
use super::traffic::Traffic;
use crate::model::{ColourScheme, Take, Viewport};

pub struct Tab {
    devtools: DevTools,
    session: target::SessionId,
    frame: page::FrameId,
    traffic: Traffic,
    stubs: Stubs,
    console: Console,
    requests: Requests,
}

impl Tab {
    pub async fn open(endpoint: &str, origin: &str, take: &Take) -> Result<Self> {
        let mut devtools = DevTools::connect(endpoint).await?;
        let context = target::CreateBrowserContextParams::builder().dispose_on_detach(true).build();
        let context = Some(devtools.call(context).await?.browser_context_id);
        let deny = browser::SetDownloadBehaviorBehavior::Deny;
        let mut downloads = browser::SetDownloadBehaviorParams::new(deny);
        downloads.browser_context_id.clone_from(&context);
        devtools.call(downloads).await?;

        let mut blank = target::CreateTargetParams::new("about:blank");
        blank.browser_context_id = context;
        let target = devtools.call(blank).await?.target_id;
        // A tab's main frame has the tab's id.
        let frame = page::FrameId::new(target.inner());
        let mut attach = target::AttachToTargetParams::new(target);
        attach.flatten = Some(true);
        let session = devtools.call(attach).await?.session_id;

        let traffic = Traffic::new(frame.inner().clone());
        let stubs = Stubs::new(origin, &take.state.stubs)?;
        let (console, requests) = Default::default();
        let mut tab = Self { devtools, session, frame, traffic, stubs, console, requests };
        tab.calibrate(take).await?;
        Ok(tab)
    }

    async fn calibrate(&mut self, take: &Take) -> Result<()> {
        let Viewport { width, height } = take.viewport;
        self.call(runtime::EnableParams::default()).await?;
        self.call(log::EnableParams::default()).await?;
        if let Some(intercept) = self.stubs.interception() {
            self.call(intercept).await?;
        }
        self.call(page::EnableParams::default()).await?;
        self.call(network::EnableParams::default()).await?;
        // Not as a phone, which would zoom out to fit the very overflow that is to be seen.
        self.call(emulation::SetDeviceMetricsOverrideParams::new(width, height, 1.0, false))
            .await?;
        // Otherwise only one of several tabs would draw its focus ring.
        self.call(emulation::SetFocusEmulationEnabledParams::new(true)).await?;
        let scheme = if take.scheme == ColourScheme::Dark { "dark" } else { "light" };
        let scheme = emulation::MediaFeature::new("prefers-color-scheme", scheme);
        self.call(emulation::SetEmulatedMediaParams::builder().feature(scheme).build()).await?;
        let freeze = include_str!("page/freeze.js");
        self.call(page::AddScriptToEvaluateOnNewDocumentParams::new(freeze)).await?;
        Ok(())
    }

    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    /// What went wrong in the console and on the network, since the present document began.
    pub fn incidents(&self) -> Vec<Incident> {
        let errors = self.console.errors(self.stubs.stage_a_failure());
        let repeats = self.requests.duplicates(self.console.is_react_in_development());
        [errors, self.requests.failures(), repeats].concat()
    }

    /// Says that a visitor is about to click or type.
    pub fn note_action(&mut self) {
        self.traffic.stir();
        self.requests.note_action();
    }

    /// Lets the page's slow timers run, or holds them again.
    pub async fn release_timers(&mut self, released: bool) -> Result<()> {
        let event = if released { "photofinish:release" } else { "photofinish:hold" };
        self.run("dispatchEvent(new Event(input))", event).await
    }

    pub async fn navigate(&mut self, url: &str) -> Result<()> {
        self.traffic = Traffic::new(self.frame.inner().clone());
        match self.call(page::NavigateParams::new(url)).await?.error_text {
            Some(cause) => Err(BrokenPage::Unreachable(cause).into()),
            None => Ok(()),
        }
    }

    /// Runs statements in an isolated world, which shares the page's DOM but none of its scripts'
    /// changes to it, and returns what they return. They read their argument as `input`.
    pub async fn run<T: DeserializeOwned>(
        &mut self,
        script: &str,
        input: impl Serialize,
    ) -> Result<T> {
        let call = format!("(async (input) => {{{script}}})({})", serde_json::to_string(&input)?);
        let mut world = page::CreateIsolatedWorldParams::new(self.frame.clone());
        world.world_name = Some("photofinish".into());
        let mut evaluate = runtime::EvaluateParams::new(call);
        evaluate.context_id = Some(self.call(world).await?.execution_context_id);
        evaluate.await_promise = Some(true);
        evaluate.return_by_value = Some(true);
        let outcome = self.call(evaluate).await?;
        if let Some(thrown) = outcome.exception_details {
            let cause = thrown.exception.and_then(|error| error.description);
            bail!("the camera's script failed: {}", cause.unwrap_or(thrown.text));
        }
        Ok(serde_json::from_value(outcome.result.value.unwrap_or_default())?)
    }

    /// Runs statements among the page's own, with the helpers of the DevTools console. The page
    /// can make them throw, which is passed over.
    pub async fn run_in_page(&mut self, script: &str) -> Result<()> {
        let mut evaluate = runtime::EvaluateParams::new(script);
        evaluate.include_command_line_api = Some(true);
        evaluate.silent = Some(true);
        self.call(evaluate).await.map(drop)
    }

    /// A PNG.
    pub async fn capture(&mut self, capture: page::CaptureScreenshotParams) -> Result<Vec<u8>> {
        let picture = self.call(capture).await?;
        Ok(STANDARD.decode(&picture.data)?)
    }

    /// Succeeds if the browser itself answers, whatever the page is doing.
    pub async fn ping_browser(&mut self) -> Result<()> {
        self.devtools.call(browser::GetVersionParams::default()).await.map(drop)
    }

    /// Handles one message, and returns it if it is a reply. Cancel-safe.
    pub async fn step(&mut self) -> Result<Option<Response>> {
        match self.devtools.receive().await? {
            Incoming::Reply(reply) => return Ok(Some(reply)),
            Incoming::Event(Event::Dialog {}) => {
                let dismiss = page::HandleJavaScriptDialogParams::new(false);
                self.devtools.send(Some(&self.session), &dismiss)?;
            }
            Incoming::Event(Event::Paused { request_id, resource_type, request }) => {
                let session = Some(&self.session);
                match self.stubs.answer(request_id, &resource_type, &request) {
                    Answer::Pass(command) => drop(self.devtools.send(session, &command)?),
                    Answer::Reply(command) => drop(self.devtools.send(session, &command)?),
                    Answer::Hold => {}
                }
            }
            // It is neither waited for nor held against the page.
            Incoming::Event(Event::Request { r#type: Some(kind), request, .. })
                if self.stubs.find(&kind, &request.url).is_some() => {}
            Incoming::Event(event) => self.note(event)?,
        }
        Ok(None)
    }

    fn note(&mut self, event: Event) -> Result<(), BrokenPage> {
        let document = self.traffic.documents();
        self.traffic.note(&event)?;
        // A dev server fails requests while it optimises a page, and then reloads it.
        if self.traffic.documents() != document {
            (self.console, self.requests) = Default::default();
        }
        self.console.note(&event);
        self.requests.note(event);
        Ok(())
    }

    pub async fn call<C: Command>(&mut self, command: C) -> Result<C::Response> {
        let id = self.devtools.send(Some(&self.session), &command)?;
        loop {
            if let Some(reply) = self.step().await?.filter(|reply| reply.id == id) {
                return devtools::result(&command, reply);
            }
        }
    }
}
