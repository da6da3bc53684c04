//! Decides, for one window, what to do about each offer in its panel.

use std::time::Duration;

use perigee_antigravity::Request;
use perigee_antigravity::panel::{Action, Offer, OfferKind, PanelSnapshot, PanelState};
use perigee_base::settings::AllowRule;
use perigee_policy::{AgentLocation, Decision, Policy, Verdict};

use super::{ApprovalKind, Decider};

const MAX_RETRIES: u32 = 5;
const FIRST_BACK_OFF: Duration = Duration::from_secs(2);
/// A panel idle for this long has put its errors behind it.
const RECOVERED_AFTER: Duration = Duration::from_secs(10);
const BLOCKED_KEY: &str = "blocked subagent";

/// How long a run waits for a person.
#[derive(Clone, Copy, Debug)]
pub struct ApprovalTimeouts {
    pub approval: Duration,
    pub question: Duration,
}

/// One request for permission.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermissionRequest {
    pub key: String,
    pub requests: Vec<Request>,
    /// Whether it can be allowed for this once.
    pub can_allow: bool,
}

/// What a decision is about, and why it goes the way it does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ApprovalSubject {
    pub key: String,
    pub kind: ApprovalKind,
    pub subject: String,
    pub reason: String,
}

/// A matter that is before a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PendingApproval {
    pub about: ApprovalSubject,
    pub answerable: bool,
    pub patience: Option<Duration>,
    /// What "Always allow" would save, if a narrow rule covers it.
    pub rule: Option<AllowRule>,
}

/// A person's answer to the ask with this key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reply {
    pub key: String,
    pub allow: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruling {
    pub about: ApprovalSubject,
    pub allow: bool,
    pub by: Decider,
    /// The click that carries it out, if one is needed.
    pub action: Option<Action>,
}

/// `ask` is repeated for as long as it stands, so its absence withdraws it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ApprovalEffects {
    pub ruling: Option<Ruling>,
    pub ask: Option<PendingApproval>,
}

/// What the policy says of a request for permission.
#[derive(Clone)]
struct Judgement {
    /// The part of it that is judged most strictly.
    request: Request,
    verdict: Verdict,
    rule: Option<AllowRule>,
}

#[derive(Clone)]
pub struct Acceptor {
    policy: Policy,
    place: AgentLocation,
    /// `None` outside a run, where plans and questions are the user's and nothing times out.
    patience: Option<ApprovalTimeouts>,
    asked: Option<(String, Duration)>,
    /// The request that is before a person, with its verdict. Judging may read many files, so it is
    /// not done again at each look.
    judged: Option<(PermissionRequest, Judgement)>,
    retries: u32,
    error_since: Option<Duration>,
    idle_since: Option<Duration>,
    /// The blocked subagent was refused or outwaited, and stays in the panel.
    pub left_blocked: bool,
}

impl Acceptor {
    pub fn new(policy: Policy, place: AgentLocation, patience: Option<ApprovalTimeouts>) -> Self {
        Self {
            policy,
            place,
            patience,
            asked: None,
            judged: None,
            retries: 0,
            error_since: None,
            idle_since: None,
            left_blocked: false,
        }
    }

    pub fn step(
        &mut self,
        reading: &PanelSnapshot,
        reply: Option<&Reply>,
        now: Duration,
    ) -> ApprovalEffects {
        self.left_blocked &= reading.background.blocked;
        let found = self.consider(reading);
        let mut approval = self.approval(found, reply, now);
        let retry = self.retry(reading, now);
        let edits = reading.offer(OfferKind::Edits).map(|offer| {
            let reason = "Pending edits are always accepted.";
            by_policy(about(offer, ApprovalKind::Edits, reason), true)
        });
        approval.ruling = approval.ruling.or(retry).or(edits);
        approval
    }

    /// Decides requests.
    ///
    /// For an agent with no panel, which asks for all of `requests` at once.
    pub fn decide(
        &mut self,
        asked: &PermissionRequest,
        reply: Option<&Reply>,
        now: Duration,
    ) -> ApprovalEffects {
        let found = self.judge(asked);
        self.approval(found, reply, now)
    }

    /// Waits for a person to answer.
    ///
    /// For a question of an agent with no panel. It is skipped unless it is answered in time.
    pub fn wait_for_answer(
        &mut self,
        question: ApprovalSubject,
        reply: Option<&Reply>,
        now: Duration,
    ) -> ApprovalEffects {
        let patience = self.patience.map(|patience| patience.question);
        self.put_to_person(
            PendingApproval { about: question, answerable: false, patience, rule: None },
            reply,
            now,
        )
    }

    fn approval(
        &mut self,
        found: Option<Result<Ruling, PendingApproval>>,
        reply: Option<&Reply>,
        now: Duration,
    ) -> ApprovalEffects {
        let approval = match found {
            Some(Ok(ruling)) => ApprovalEffects { ruling: Some(ruling), ask: None },
            Some(Err(ask)) => self.put_to_person(ask, reply, now),
            None => ApprovalEffects::default(),
        };
        if approval.ask.is_none() {
            self.asked = None;
            self.judged = None;
        }
        approval
    }

    /// Notes that a ruling was carried out.
    ///
    /// To be told of each ruling that took effect.
    pub fn carried_out(&mut self, ruling: &Ruling) {
        self.asked.take_if(|(key, _)| *key == ruling.about.key);
        self.left_blocked |= ruling.about.key == BLOCKED_KEY;
        if ruling.about.kind == ApprovalKind::Retry {
            self.retries += 1;
            self.error_since = None;
        }
    }

    /// Whether the error in `reading` is going to be retried.
    pub fn will_retry(&self, reading: &PanelSnapshot) -> bool {
        reading.turn_state() == PanelState::Error
            && reading.suspension.is_none()
            && reading.offer(OfferKind::Retry).is_some()
            && !self.retries_are_spent()
    }

    pub fn retries_are_spent(&self) -> bool {
        self.retries >= MAX_RETRIES
    }

    /// Starts the wait for a person anew, as after a pause.
    pub fn forget_pending_approval(&mut self) {
        self.asked = None;
    }

    /// The most pressing thing in the panel: ruled on, or in need of a person.
    fn consider(&mut self, reading: &PanelSnapshot) -> Option<Result<Ruling, PendingApproval>> {
        if let Some(offer) = reading.offer(OfferKind::Permission) {
            let (key, requests) = (offer.key.clone(), vec![offer.request()]);
            return self.judge(&PermissionRequest { key, requests, can_allow: offer.can_allow });
        }
        if let Some(patience) = self.patience {
            if let Some(offer) = reading.offer(OfferKind::Question) {
                let reason = "The agent has a question. Answer it in Antigravity.";
                let about = about(offer, ApprovalKind::Question, reason);
                return Some(Err(PendingApproval {
                    about,
                    answerable: false,
                    patience: Some(patience.question),
                    rule: None,
                }));
            }
            if let Some(offer) = reading.offer(OfferKind::Plan) {
                let reason = "A run proceeds with the agent's plan.";
                return Some(Ok(by_policy(about(offer, ApprovalKind::Plan, reason), true)));
            }
        }
        if !reading.background.blocked || self.left_blocked {
            return None;
        }
        let about = ApprovalSubject {
            key: BLOCKED_KEY.into(),
            kind: ApprovalKind::Other,
            subject: "A subagent or a folded step is blocked".into(),
            reason: "Its request is not showing. Open it in Antigravity.".into(),
        };
        let patience = self.patience.map(|p| p.approval);
        Some(Err(PendingApproval { about, answerable: false, patience, rule: None }))
    }

    fn strictest_verdict(&self, offer: &PermissionRequest) -> Option<Judgement> {
        let judge = |request: &Request| (request.clone(), self.policy.judge(request, &self.place));
        let (request, verdict) =
            offer.requests.iter().map(judge).max_by_key(|(_, verdict)| verdict.decision)?;
        let mut rule = None;
        if verdict.decision == Decision::Ask && offer.can_allow {
            rule = self.policy.narrow_rule(&request, &offer.requests, &self.place);
        }
        Some(Judgement { request, verdict, rule })
    }

    fn judge(&mut self, offer: &PermissionRequest) -> Option<Result<Ruling, PendingApproval>> {
        let judgement = match self.judged.take() {
            Some((judged, judgement)) if judged == *offer => judgement,
            _ => self.strictest_verdict(offer)?,
        };
        self.judged = Some((offer.clone(), judgement.clone()));
        let Judgement { request, verdict, rule } = judgement;
        let kind = match request {
            Request::Command { .. } => ApprovalKind::Command,
            Request::File { .. } => ApprovalKind::File,
            Request::Url { .. } => ApprovalKind::Url,
            Request::Mcp { .. } => ApprovalKind::Mcp,
            Request::Other { .. } => ApprovalKind::Other,
        };
        let subject = request.subject().to_owned();
        let mut about =
            ApprovalSubject { key: offer.key.clone(), kind, subject, reason: verdict.reason };
        match verdict.decision {
            Decision::Deny => return Some(Ok(by_policy(about, false))),
            Decision::Allow if offer.can_allow => return Some(Ok(by_policy(about, true))),
            Decision::Allow => about.reason = "It offers no way to allow it just this once.".into(),
            Decision::Ask => {}
        }
        let patience = self.patience.map(|patience| patience.approval);
        Some(Err(PendingApproval { about, answerable: offer.can_allow, patience, rule }))
    }

    fn put_to_person(
        &mut self,
        ask: PendingApproval,
        reply: Option<&Reply>,
        now: Duration,
    ) -> ApprovalEffects {
        let key = &ask.about.key;
        let since = self.asked.take().filter(|(asked, _)| asked == key).map_or(now, |(_, at)| at);
        self.asked = Some((key.clone(), since));
        let decided = match reply.filter(|reply| reply.key == *key) {
            Some(reply) => Some((reply.allow && ask.answerable, Decider::Person)),
            None => ask
                .patience
                .filter(|limit| now - since >= *limit)
                .map(|_| (false, Decider::Timeout)),
        };
        let ruling = decided.map(|(allow, by)| ruling(ask.about.clone(), allow, by));
        ApprovalEffects { ruling, ask: Some(ask) }
    }

    fn retry(&mut self, reading: &PanelSnapshot, now: Duration) -> Option<Ruling> {
        let is_idle = reading.turn_state() == PanelState::Idle;
        self.idle_since = is_idle.then(|| self.idle_since.unwrap_or(now));
        if self.patience.is_none() && self.idle_since.is_some_and(|at| now - at >= RECOVERED_AFTER)
        {
            self.retries = 0;
        }
        self.error_since = self.will_retry(reading).then(|| self.error_since.unwrap_or(now));
        if now - self.error_since? < FIRST_BACK_OFF * 2u32.pow(self.retries) {
            return None;
        }
        let reason = format!("Retry {} of {MAX_RETRIES} after an agent error.", self.retries + 1);
        let offer = reading.offer(OfferKind::Retry)?;
        Some(by_policy(about(offer, ApprovalKind::Retry, &reason), true))
    }
}

fn about(offer: &Offer, kind: ApprovalKind, reason: &str) -> ApprovalSubject {
    ApprovalSubject {
        key: offer.key.clone(),
        kind,
        subject: offer.title.clone(),
        reason: reason.into(),
    }
}

fn by_policy(about: ApprovalSubject, allow: bool) -> Ruling {
    ruling(about, allow, Decider::Policy)
}

fn ruling(about: ApprovalSubject, allow: bool, by: Decider) -> Ruling {
    let action =
        (about.key != BLOCKED_KEY).then(|| Action::Answer { key: about.key.clone(), allow });
    Ruling { about, allow, by, action }
}
