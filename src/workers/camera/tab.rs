//! A tab in a browser context of its own, which lasts as long as this value.

use anyhow::{Result, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use chromiumoxide::cdp::browser_protocol::{browser, emulation, network, page, target};
use chromiumoxide::cdp::js_protocol::runtime;
use chromiumoxide::types::{Command, Response};
use serde::de::DeserializeOwned;

use super::BrokenPage;
use super::devtools::{self, DevTools, Event, Incoming};
use super::traffic::Traffic;
use crate::model::Viewport;

pub struct Tab {
    devtools: DevTools,
    session: target::SessionId,
    frame: page::FrameId,
    traffic: Traffic,
}

impl Tab {
    pub async fn open(endpoint: &str, viewport: Viewport) -> Result<Self> {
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
        let mut tab = Self { devtools, session, frame, traffic };
        tab.calibrate(viewport).await?;
        Ok(tab)
    }

    async fn calibrate(&mut self, Viewport { width, height }: Viewport) -> Result<()> {
        self.call(page::EnableParams::default()).await?;
        self.call(network::EnableParams::default()).await?;
        // Not as a phone, which would zoom out to fit the very overflow that is to be seen.
        self.call(emulation::SetDeviceMetricsOverrideParams::new(width, height, 1.0, false))
            .await?;
        // Otherwise only one of several tabs would draw its focus ring.
        self.call(emulation::SetFocusEmulationEnabledParams::new(true)).await?;
        let light = emulation::MediaFeature::new("prefers-color-scheme", "light");
        self.call(emulation::SetEmulatedMediaParams::builder().feature(light).build()).await?;
        let seed = include_str!("seed.js");
        self.call(page::AddScriptToEvaluateOnNewDocumentParams::new(seed)).await?;
        Ok(())
    }

    pub fn traffic(&self) -> &Traffic {
        &self.traffic
    }

    pub async fn navigate(&mut self, url: &str) -> Result<()> {
        self.traffic = Traffic::new(self.frame.inner().clone());
        match self.call(page::NavigateParams::new(url)).await?.error_text {
            Some(cause) => Err(BrokenPage::Unreachable(cause).into()),
            None => Ok(()),
        }
    }

    /// Runs statements in an isolated world, which shares the page's DOM but none of its scripts'
    /// changes to it, and returns what they return.
    pub async fn run<T: DeserializeOwned>(&mut self, script: &str) -> Result<T> {
        let mut world = page::CreateIsolatedWorldParams::new(self.frame.clone());
        world.world_name = Some("photofinish".into());
        let mut evaluate = runtime::EvaluateParams::new(format!("(async () => {{{script}}})()"));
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

    /// The viewport as a PNG.
    pub async fn capture(&mut self) -> Result<Vec<u8>> {
        let picture = self.call(page::CaptureScreenshotParams::default()).await?;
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
            Incoming::Event(event) => self.traffic.note(event)?,
        }
        Ok(None)
    }

    async fn call<C: Command>(&mut self, command: C) -> Result<C::Response> {
        let id = self.devtools.send(Some(&self.session), &command)?;
        loop {
            if let Some(reply) = self.step().await?.filter(|reply| reply.id == id) {
                return devtools::result(&command, reply);
            }
        }
    }
}
