//! What is known of each shadow, and what the user should do about it.

use std::path::PathBuf;

use jiff::Timestamp;
use perigee_antigravity::app::Product;
use perigee_antigravity::extension::{BundledFileStamp, Registry};
use perigee_base::Store;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::evidence::Fact;
use super::location::{Occupant, ShadowLocation};
use super::steps::Install;
use super::{Manifest, Shim, copy};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct ShadowStatus {
    /// This and the next three hold if they do for any editor.
    pub installed: bool,
    pub verbose: bool,
    pub stale: bool,
    pub loaded: bool,
    #[ts(as = "Option<String>")]
    pub last_call: Option<Timestamp>,
    /// Mending would change something.
    pub needs_mending: bool,
    /// One for each editor that has our shadow, or the original's.
    pub shadows: Vec<Shadow>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Shadow {
    pub product: Product,
    pub name: String,
    pub folder: PathBuf,
    pub state: ShadowState,
    pub verbose: bool,
    /// When the editor last started the shim.
    #[ts(as = "Option<String>")]
    pub loaded_at: Option<Timestamp>,
    /// When a model call last passed through it.
    #[ts(as = "Option<String>")]
    pub last_call: Option<Timestamp>,
    /// Why something went unrecorded since the shim last started.
    pub gap: Option<String>,
    /// The state in a few words, to follow the editor's name.
    pub summary: String,
    pub advice: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum ShadowState {
    /// The shadow is antigravity-trace's.
    Original,
    /// Antigravity has changed since it was copied.
    Stale,
    /// The IDE has been updated to a version in which no shadow can work.
    Unsupported,
    /// The editor's list of extensions does not name it.
    Unregistered,
    NotLoaded,
    /// Loaded, but no model call has arrived.
    NoCall,
    Recording,
}

/// The least that brings a shadow up to date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repair {
    Rebuild,
    Shim,
    Entry,
}

pub type Finding = (Shadow, Option<(Repair, Install)>);

impl ShadowState {
    fn summary(self) -> &'static str {
        match self {
            Self::Original => "has the shadow of antigravity-trace",
            Self::Stale => "not traced, since Antigravity has changed",
            Self::Unsupported => "has a shadow left from an older version, which cannot work now",
            Self::Unregistered => "not traced, since the shadow is not registered",
            Self::NotLoaded => "installed, but not loaded yet",
            Self::NoCall => "loaded, but no model call seen yet",
            Self::Recording => "traced",
        }
    }

    fn advice(self) -> Option<&'static str> {
        Some(match self {
            Self::Original => "Replace it with `perigee trace install --replace-original`.",
            Self::Stale | Self::Unregistered => {
                "Run `perigee trace install`, then reload Antigravity's windows."
            }
            Self::Unsupported => {
                "Run `perigee trace install`, which removes it and offers a relaunch behind the \
                 recorder, or `perigee trace uninstall`."
            }
            Self::NotLoaded => {
                "Start Antigravity, or run \"Developer: Reload Window\" in each window. If it is \
                 still not loaded then, use `perigee ide relaunch --trace`."
            }
            Self::NoCall => {
                "If you have sent a prompt since, this version's calls bypass the shadow \
                 extension: use \
                 `perigee ide relaunch --trace`."
            }
            Self::Recording => return None,
        })
    }
}

impl ShadowStatus {
    pub(super) fn of(findings: impl Iterator<Item = Finding>) -> Self {
        let mut status = Self::default();
        for (shadow, repair) in findings {
            let is_unsupported = shadow.state == ShadowState::Unsupported;
            let is_stale = shadow.state == ShadowState::Stale || is_unsupported;
            status.installed |= shadow.state != ShadowState::Original;
            status.verbose |= shadow.verbose;
            status.stale |= is_stale;
            status.loaded |= matches!(shadow.state, ShadowState::NoCall | ShadowState::Recording);
            status.last_call = status.last_call.max(shadow.last_call);
            status.needs_mending |= repair.is_some() || is_unsupported;
            status.shadows.push(shadow);
        }
        status
    }
}

/// Finds the state of one editor's shadow, and the repair that it needs. `None` if there is neither
/// our shadow nor the original's.
pub fn inspect(
    store: &Store,
    shim: &Shim,
    product: Product,
    place: ShadowLocation,
) -> Option<Finding> {
    let (occupant, shim_folder) = (place.occupant(), place.shim_folder());
    if matches!(occupant, Occupant::None | Occupant::Foreign) {
        return None;
    }
    let manifest = Manifest::read(&shim_folder);
    let current = manifest.filter(|m| Fact::Stale.time(&shim_folder).is_none() && m.is_current());
    let registry = Registry::read(&place.registry());
    let time = |fact: Fact| Timestamp::try_from(fact.time(&shim_folder)?).ok();
    let (loaded_at, last_call) = (time(Fact::Loaded), time(Fact::Call));
    let state = match &registry {
        _ if occupant == Occupant::Original => ShadowState::Original,
        _ if current.is_none() && place.editor_runs_hub(store.folders()) => {
            ShadowState::Unsupported
        }
        _ if current.is_none() => ShadowState::Stale,
        Err(_) => ShadowState::Unregistered,
        Ok(Some(registry)) if registry.shadow().is_none() => ShadowState::Unregistered,
        _ if loaded_at.is_none() => ShadowState::NotLoaded,
        _ if last_call.is_none() => ShadowState::NoCall,
        _ => ShadowState::Recording,
    };
    let mut shadow = Shadow {
        product,
        name: product.name().to_owned(),
        folder: place.shadow(),
        state,
        verbose: place.shadow().join(copy::ENTRY).exists(),
        loaded_at,
        last_call,
        gap: Fact::Gap.text(&shim_folder),
        summary: state.summary().to_owned(),
        advice: state.advice().map(str::to_owned),
    };

    let shim_stamp = BundledFileStamp::of(&shim.program);
    let entry = registry.as_ref().ok().and_then(|all| all.as_ref()?.shadow());
    let repair = match state {
        ShadowState::Stale => Repair::Rebuild,
        ShadowState::Unsupported => return Some((shadow, None)),
        // The user may have uninstalled it in the editor, so only an install brings it back.
        ShadowState::Original | ShadowState::Unregistered => {
            shadow.advice = registry.err().map(|problem| problem.to_string()).or(shadow.advice);
            return Some((shadow, None));
        }
        _ if current.is_some_and(|manifest| manifest.shim != shim_stamp) => Repair::Shim,
        _ if entry.is_some_and(|entry| !entry.is_in_every_profile()) => Repair::Entry,
        _ => return Some((shadow, None)),
    };
    let Some(source) = place.source(Some(store.folders())) else {
        let advice = "This editor was not found. Name it with `perigee trace install --app`, or \
            run `perigee trace uninstall`.";
        return Some((Shadow { advice: Some(advice.to_owned()), ..shadow }, None));
    };
    match Install::plan(store, place, &source, shim, shadow.verbose) {
        Ok(job) => Some((shadow, shim_stamp.map(|_| (repair, job)))),
        Err(problem) => Some((Shadow { advice: Some(problem.to_string()), ..shadow }, None)),
    }
}
