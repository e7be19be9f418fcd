//! The user's own server, running in a proving checkout on a port of its own.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Error, Result, anyhow};

use super::proving::{Proving, tail};
use crate::model::{Exit, SHOTS};
use crate::workers::camera::wait_for_server;
use crate::workers::guards::Mask;
use crate::workers::process::channel::Wiring;
use crate::workers::process::{Captured, Launch};
use crate::workers::sandbox::Sandbox;

/// Dropping it ends the server.
pub struct Server {
    process: Captured,
    port: u16,
    pub sandbox: Option<Sandbox>,
    mask: Arc<Mask>,
}

impl Server {
    pub async fn start(proving: &Proving<'_>, command: &str) -> Result<Self> {
        let (env, port) = proving.env()?;
        // Some dev servers would open a tab on the user's desktop.
        let launch = Launch::shell(command, &proving.path, env.with("BROWSER", "none"));
        let launch = proving.context.confine(SHOTS, launch).await?;
        let sandbox = launch.sandbox.clone();
        Ok(Self {
            process: proving.context.capture(launch, Wiring::Merged)?,
            port,
            sandbox,
            mask: proving.context.mask(),
        })
    }

    /// With its origin. An error ends with the server's last output.
    pub async fn listening(self, limit: Duration) -> Result<(Self, String)> {
        let origin = tokio::select! {
            origin = wait_for_server(self.port, limit) => origin,
            error = self.failure() => Err(error),
        };
        match origin {
            Ok(origin) => Ok((self, origin)),
            Err(error) => Err(anyhow!("{error:#}\n{}", tail(&self.stop().await))),
        }
    }

    /// Ends it, and returns what it printed.
    pub async fn stop(self) -> String {
        self.mask.hide(&self.process.stop().await.concat())
    }

    pub async fn failure(&self) -> Error {
        match self.process.exited().await {
            // It may have left the server running in the background.
            Ok(Exit::Code(0)) => std::future::pending().await,
            Ok(exit) => anyhow!("the server ended with {exit}"),
            Err(error) => error,
        }
    }
}
