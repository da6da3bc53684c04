//! What can be said of a headless run's agent before the run begins.

use perigee_acp::agent::{Agent, Program, Setting};
pub use perigee_antigravity::agy::Model as AgyModel;
use perigee_antigravity::agy::print::{ensure_usable, permission_fix};
use perigee_antigravity::agy::{self, Agy, Version};
use perigee_ralph::run::{Limits, RunSpec};
use serde::Serialize;
use ts_rs::TS;

use crate::{AgentSpec, Perigee, Result};

/// The installed `agy`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
pub struct AgentInfo {
    pub version: String,
    pub models: Vec<AgyModel>,
    /// What a run with it cannot do.
    pub warnings: Vec<String>,
}

impl Perigee {
    /// Takes a few seconds, and fails if `agy` is missing or signed out.
    pub async fn agy(&self) -> Result<AgentInfo> {
        let (agy, version) = self.find_agy().await?;
        ensure_usable(&version, false)?;
        let models = match ensure_usable(&version, true) {
            Ok(()) => agy.models().await?,
            Err(_) => Vec::new(),
        };
        let mut warnings = Vec::new();
        if !Program::Agy(agy, version.clone()).speaks_acp() {
            warnings.push(format!(
                "agy {version} cannot ask for permission, so it denies each tool that needs one. {}",
                permission_fix()
            ));
        }
        if agy::may_ignore_model(&version) {
            warnings.push("This version may use another model than the one that is chosen.".into());
        }
        Ok(AgentInfo { version: version.to_string(), models, warnings })
    }

    pub(crate) async fn find_agy(&self) -> Result<(Agy, Version)> {
        let agy = Agy::find_as_user(self.folders(), &self.settings()?.antigravity).await?;
        agy.version().await.map(|version| (agy, version))
    }

    /// Checks the agent and its models, gives those their ids, and adds the warnings.
    pub(crate) async fn prepare_agent(&self, spec: &mut RunSpec) -> Result<()> {
        if spec.agent != AgentSpec::Agy {
            let mut agent = Agent::new(self.agent_setting(spec).await?);
            agent.open(None, spec.model.as_deref()).await?;
            if let Some(fallback) = &spec.fallback_model {
                agent.open(None, Some(fallback)).await?;
            }
            return Ok(());
        }
        let info = self.agy().await?;
        for name in [&mut spec.model, &mut spec.fallback_model].into_iter().flatten() {
            let found = AgyModel::find(&info.models, name)
                .ok_or_else(|| agy::unknown_model(name, &info.models))?;
            name.clone_from(&found.id);
        }
        spec.warnings.extend(info.warnings);
        Ok(())
    }

    pub(crate) async fn agent_setting(&self, spec: &RunSpec) -> Result<Setting> {
        let program = match &spec.agent {
            AgentSpec::Command(line) => Program::Command(line.clone()),
            _ => self.find_agy().await.map(|(agy, version)| Program::Agy(agy, version))?,
        };
        let Limits { stall, background, .. } = Limits::from(&self.settings()?.ralph);
        Ok(Setting {
            program,
            folders: self.folders().clone(),
            dir: spec.dir.clone(),
            stall,
            background,
        })
    }
}
