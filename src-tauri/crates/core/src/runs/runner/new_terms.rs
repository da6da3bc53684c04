//! Takes up what the user changes while a run is under way: its terms, and their allow rules.

use jiff::Timestamp;
use perigee_base::Result;
use perigee_ralph::approval::log;
use perigee_ralph::run::terms;

use super::active_run::ActiveRun;
use super::spending_meter::SpendingMeter;

/// Takes the new terms that can hold now. The run may then be at another step.
pub fn take_terms(run: &mut ActiveRun, spending: &mut SpendingMeter) -> Result<()> {
    let asked = terms::requested(run.store(), &run.id)?;
    if asked.is_empty() {
        return Ok(());
    }
    let (mut spec, mut progress, mut rest) =
        (run.spec.clone(), run.progress.clone(), asked.clone());
    progress.take_terms(&mut spec, &mut rest, Timestamp::now());
    if rest == asked {
        return Ok(());
    }
    if asked.max_cost.is_some() {
        *spending = SpendingMeter::new(run.perigee.prices_for(&spec)?);
    }
    terms::save_taken(run.store(), &run.id, &spec, &progress, &asked, &rest)?;
    tracing::info!("Run {} has new terms: {asked:?}", run.id);
    run.spec = spec;
    run.progress = progress;
    Ok(())
}

/// Adds the rules that the user has saved with "Always allow", in this run or elsewhere. No other
/// change to the settings reaches a live run, since its agent might have made it.
pub fn take_saved_rules(run: &ActiveRun) -> Result<()> {
    let saved = log::saved_rules(run.store())?;
    if saved.is_empty() {
        return Ok(());
    }
    let Ok(settings) = run.perigee.settings() else { return Ok(()) };
    for rule in saved {
        let mut with_rule = settings.accept.allow.clone();
        rule.add_to(&mut with_rule);
        if with_rule == settings.accept.allow {
            run.policy.add(&rule)?;
        }
    }
    Ok(())
}
