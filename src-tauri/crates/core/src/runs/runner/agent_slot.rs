//! A run's driver, which is made when it is first needed and again after each wait.

use perigee_base::Result;

use super::active_run::ActiveRun;
use crate::runs::agent::{AgentConnection, AgentConnector, DriverContext};

pub struct AgentSlot {
    connector: Box<dyn AgentConnector>,
    pub driver: Option<Box<dyn AgentConnection>>,
}

impl AgentSlot {
    pub fn new(connector: Box<dyn AgentConnector>) -> Self {
        Self { connector, driver: None }
    }

    pub async fn connected(&mut self, run: &ActiveRun) -> Result<&mut dyn AgentConnection> {
        let driver = match self.driver.take() {
            Some(driver) => driver,
            None => {
                let context = DriverContext {
                    spec: &run.spec,
                    limits: run.limits(),
                    acceptor: run.acceptor(),
                };
                self.connector.connect(context).await?
            }
        };
        Ok(self.driver.insert(driver).as_mut())
    }

    /// The driver of an agent that may have worked for the run. `None` if that died with an earlier
    /// process.
    pub async fn surviving(&mut self, run: &ActiveRun) -> Result<Option<&mut dyn AgentConnection>> {
        if self.driver.is_none() && !run.spec.agent.outlives_run() {
            return Ok(None);
        }
        self.connected(run).await.map(Some)
    }
}
