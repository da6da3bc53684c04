//! Chooses the driver for a run's agent.

use async_trait::async_trait;
use perigee_base::Result;
use perigee_ralph::approval::Acceptor;
use perigee_ralph::run::{AgentSpec, Limits, RunSpec};

use super::acp::AcpDriver;
use super::connection::AgentConnection;
use super::panel::PanelDriver;
use super::print::PrintDriver;
use super::window_connection::WindowConnection;
use crate::Perigee;
use crate::runs::agent_choice::HeadlessAgent;

/// What every driver begins with.
pub struct DriverContext<'a> {
    pub spec: &'a RunSpec,
    pub limits: Limits,
    /// Decides on requests. Each turn takes a copy.
    pub acceptor: Acceptor,
}

/// Makes a driver. A run asks again after each wait, in which `agy` may have been updated.
#[async_trait]
pub trait AgentConnector: Send + Sync {
    async fn connect(&self, context: DriverContext<'_>) -> Result<Box<dyn AgentConnection>>;
}

/// The agents on the user's machine.
pub struct InstalledAgents(pub Perigee);

#[async_trait]
impl AgentConnector for InstalledAgents {
    async fn connect(&self, context: DriverContext<'_>) -> Result<Box<dyn AgentConnection>> {
        let Self(perigee) = self;
        let DriverContext { spec, limits, acceptor } = context;
        if let AgentSpec::Ide { window, port } = &spec.agent {
            let window = WindowConnection::new(perigee, window, *port, &spec.dir);
            return Ok(Box::new(PanelDriver::new(perigee, window, limits, acceptor)));
        }
        Ok(match perigee.headless_agent(spec).await? {
            HeadlessAgent::Acp(config) => Box::new(AcpDriver::new(config, limits, acceptor)),
            HeadlessAgent::Print(agy) => Box::new(PrintDriver::new(perigee, agy, limits)),
        })
    }
}
