//! The I/O around a turn in the panel.

use std::time::{Duration, Instant};

use perigee_antigravity::panel::{Action, OfferKind, Reading};
use perigee_ralph::approval::Acceptor;
use perigee_ralph::run::{Step, ledger};
use perigee_ralph::turn::{Delivery, Next, Orders, Turn, TurnEnd, is_active};
use tokio::time::sleep;

use super::{Flow, Runner, TICK};
use crate::Result;
use crate::desk::Desk;
use crate::projects::place;

const SOON: Duration = Duration::from_millis(40);
const BETWEEN_RECONNECTS: Duration = Duration::from_millis(500);
const BETWEEN_ANSWER_SAVES: Duration = Duration::from_millis(500);
const STOP_TIME: Duration = Duration::from_secs(8);
const BETWEEN_STOPS: Duration = Duration::from_secs(3);

impl Runner {
    pub(super) async fn take_turn(&mut self) -> Flow<TurnEnd> {
        let mut turn = self.turn.take().unwrap_or_else(|| self.new_turn());
        let end = self.attend(&mut turn).await;
        self.turn = Some(turn);
        end
    }

    fn new_turn(&self) -> Turn {
        let project = self.spec.window.remote.is_none().then(|| self.spec.dir.clone());
        let place = place(self.perigee.folders(), project);
        let acceptor = Acceptor::new(self.policy.clone(), place, Some(self.limits.patience));
        Turn::new(&self.id, &self.spec, &self.progress, self.limits, acceptor)
    }

    async fn attend(&mut self, turn: &mut Turn) -> Flow<TurnEnd> {
        let mut desk = self.desk()?;
        let (mut saved_answer, mut saved_at) = (None, Instant::now());
        loop {
            if self.is_paused()? {
                turn.look_away();
                desk.show(None)?;
                sleep(TICK).await;
                continue;
            }
            let sight = self.read().await;
            let next = turn.step(sight.as_ref(), desk.reply()?.as_ref(), self.started.elapsed());
            self.save_thread(turn)?;
            let orders = match next {
                Next::Go(orders) => *orders,
                Next::Fail(problem) => return Err(problem.into()),
                Next::End(end) => {
                    let note = Some(end.notes.join("\n")).filter(|note| !note.is_empty());
                    self.save_answer(turn, note.as_deref())?;
                    return Ok(end);
                }
            };
            let pause = match (&sight, self.seat.panel()) {
                (Ok(_), Some(_)) if orders.soon => SOON,
                (Ok(_), Some(_)) => TICK,
                _ => BETWEEN_RECONNECTS,
            };
            self.obey(orders, sight.ok(), turn, &mut desk).await?;
            if turn.answer() != saved_answer.as_deref()
                && saved_at.elapsed() >= BETWEEN_ANSWER_SAVES
            {
                self.save_answer(turn, None)?;
                (saved_answer, saved_at) = (turn.answer().map(str::to_owned), Instant::now());
            }
            sleep(pause).await;
        }
    }

    async fn obey(
        &mut self,
        orders: Orders,
        seen: Option<Reading>,
        turn: &mut Turn,
        desk: &mut Desk,
    ) -> Result<()> {
        if let (Some(seen), Some(panel)) = (seen, self.seat.panel()) {
            if let Some(moves) = orders.moves
                && let Some(ruling) = desk.carry_out(moves, panel, &seen).await?
            {
                turn.carried_out(&ruling);
            }
            // After an error nothing is assumed: the next reading shows what happened.
            if let Some(action) = &orders.action
                && panel.act(&seen, action).await == Ok(false)
            {
                turn.declined(action);
            }
            self.save_thread(turn)?;
        }
        self.report(orders.status, &orders.activity, orders.problem.as_ref())
    }

    pub(super) async fn turn_has_resumed(&mut self) -> bool {
        let reading = self.read().await;
        self.turn
            .as_ref()
            .zip(reading.ok())
            .is_some_and(|(turn, reading)| turn.has_resumed(&reading))
    }

    /// Stops the agent if it is working for this run, and says how that went.
    pub(super) async fn stop_agent(&mut self) -> &'static str {
        const NOT_STOPPED: &str =
            "Cancelled. The agent could not be stopped from here: stop it in Antigravity.";
        if self.progress.step != Step::Turn || self.progress.thread.delivery == Delivery::NotYet {
            return "Cancelled.";
        }
        let turn = self.turn.take().unwrap_or_else(|| self.new_turn());
        let began = Instant::now();
        let (mut active_at, mut stopped_at) = (began, None::<Instant>);
        while began.elapsed() < STOP_TIME {
            let reading = self.read().await.ok().filter(|reading| turn.is_ours(reading));
            match (reading, self.seat.panel()) {
                (Some(reading), Some(panel)) if is_active(&reading) => {
                    active_at = Instant::now();
                    if stopped_at.is_none_or(|at| at.elapsed() >= BETWEEN_STOPS) {
                        if panel.act(&reading, &Action::Stop).await != Ok(false) {
                            stopped_at = Some(Instant::now());
                        } else if let Some(offer) = reading
                            .offer(OfferKind::Permission)
                            .or(reading.offer(OfferKind::Question))
                        {
                            // A card can take the place of the editor and its Stop.
                            let _ = panel
                                .act(
                                    &reading,
                                    &Action::Answer { key: offer.key.clone(), allow: false },
                                )
                                .await;
                        } else if !reading.working {
                            return "Cancelled.";
                        }
                    }
                }
                (Some(_), Some(_)) if stopped_at.is_some() => {
                    return "Cancelled, and the agent was stopped.";
                }
                // It may only be between two tools.
                (Some(_), Some(_)) if active_at.elapsed() >= self.limits.settle => {
                    return "Cancelled.";
                }
                (Some(_), Some(_)) => {}
                _ if began.elapsed() >= BETWEEN_STOPS => break,
                _ => {}
            }
            sleep(TICK).await;
        }
        NOT_STOPPED
    }

    async fn read(&mut self) -> Result<Reading> {
        self.seat.read(&self.perigee, &self.id, &mut self.spec).await
    }

    fn save_thread(&mut self, turn: &Turn) -> Result<()> {
        if self.progress.thread == *turn.thread() {
            return Ok(());
        }
        self.progress.thread = turn.thread().clone();
        self.save()
    }

    fn save_answer(&self, turn: &Turn, note: Option<&str>) -> Result<()> {
        ledger::set_answer(
            self.perigee.store(),
            &self.id,
            self.progress.iteration,
            turn.answer(),
            note,
        )
    }
}
