//! The I/O around a turn in the panel.

use std::time::{Duration, Instant};

use perigee_antigravity::panel::{PanelState, Reading};
use perigee_ralph::turn::{Delivery, Failure, Next, Orders, Turn, TurnEnd};
use tokio::time::sleep;

use super::{Flow, Runner, TICK};
use crate::desk::Desk;
use crate::{Result, RunStatus};

const SOON: Duration = Duration::from_millis(40);
const BETWEEN_RECONNECTS: Duration = Duration::from_millis(500);
const BETWEEN_ANSWER_SAVES: Duration = Duration::from_millis(500);

impl Runner {
    pub(super) async fn take_turn(&mut self) -> Flow<TurnEnd> {
        let mut turn = self.turn.take().unwrap_or_else(|| self.new_turn());
        let end = self.attend(&mut turn).await;
        self.turn = Some(turn);
        match end? {
            TurnEnd { failure: Some(Failure::OverBudget(overrun)), .. } => {
                self.stop_turn_in_panel(overrun).await
            }
            end => Ok(end),
        }
    }

    pub(super) fn new_turn(&self) -> Turn {
        Turn::new(&self.id, &self.spec, &self.progress, self.limits, self.acceptor())
    }

    async fn attend(&mut self, turn: &mut Turn) -> Flow<TurnEnd> {
        let mut desk = self.desk()?;
        let (mut saved_answer, mut saved_at) = (None, Instant::now());
        // Whether the turn looks finished, so that it need not be stopped. That is assumed of one
        // that has not been looked at yet.
        let mut is_settling = true;
        loop {
            if !is_settling && let Some(overrun) = self.overrun(None).await? {
                self.set_answer(turn.answer(), &[])?;
                desk.show(None)?;
                return Ok(TurnEnd::new(None, Some(Failure::OverBudget(overrun)), Vec::new()));
            }
            if self.is_paused()? {
                is_settling = false;
                turn.look_away();
                desk.show(None)?;
                sleep(TICK).await;
                continue;
            }
            let sight = self.read().await;
            if self.seat.has_moved() {
                turn.window_was_replaced();
            }
            let next = turn.step(sight.as_ref(), desk.reply()?.as_ref(), self.clock.now());
            self.save_thread(turn).await?;
            let orders = match next {
                Next::Go(orders) => *orders,
                Next::Fail(problem) => return Err(problem.into()),
                Next::End(end) => {
                    self.set_answer(turn.answer(), &end.notes)?;
                    return Ok(end);
                }
            };
            is_settling = orders.status == RunStatus::Running
                && self.progress.thread.delivery == Delivery::Arrived
                && sight.as_ref().is_ok_and(|reading| reading.turn_state() == PanelState::Idle);
            let pause = match (&sight, self.seat.panel()) {
                (Ok(_), Some(_)) if orders.soon => SOON,
                (Ok(_), Some(_)) => TICK,
                _ => BETWEEN_RECONNECTS,
            };
            self.obey(orders, sight.ok(), turn, &mut desk).await?;
            if turn.answer() != saved_answer.as_deref()
                && saved_at.elapsed() >= BETWEEN_ANSWER_SAVES
            {
                self.set_answer(turn.answer(), &[])?;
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
        self.report(orders.status, &orders.activity, orders.problem.as_ref())?;
        if orders.status == RunStatus::Waiting {
            self.seat.stand_back();
            return orders.moves.map_or(Ok(()), |moves| desk.show(moves.ask.as_ref()));
        }
        let in_charge = self.seat.take_charge(&self.perigee, &self.spec).await?;
        let mut declined = orders.action.as_ref();
        if let (true, Some(seen), Some(panel)) = (in_charge, seen, self.seat.panel()) {
            if let Some(moves) = orders.moves
                && let Some(ruling) = desk.carry_out(moves, panel, &seen).await?
            {
                turn.carried_out(&ruling);
            }
            // After an error nothing is assumed: the next reading shows what happened.
            if let Some(action) = declined
                && panel.act(&seen, action).await != Ok(false)
            {
                declined = None;
            }
        }
        if let Some(action) = declined {
            turn.declined(action);
        }
        self.save_thread(turn).await
    }

    pub(super) async fn turn_has_resumed(&mut self) -> bool {
        if self.turn.is_none() {
            return false;
        }
        let reading = self.read().await;
        self.turn
            .as_ref()
            .zip(reading.ok())
            .is_some_and(|(turn, reading)| turn.has_resumed(&reading))
    }

    pub(super) async fn read(&mut self) -> Result<Reading> {
        self.seat.read(&self.perigee, &self.id, &mut self.spec).await
    }

    async fn save_thread(&mut self, turn: &Turn) -> Result<()> {
        if self.progress.thread == *turn.thread() {
            return Ok(());
        }
        if !self.progress.has_sent() && turn.thread().delivery != Delivery::NotYet {
            self.before_turn().await?;
        }
        self.progress.thread = turn.thread().clone();
        self.save()
    }
}
