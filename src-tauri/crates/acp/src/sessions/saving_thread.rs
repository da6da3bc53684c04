//! The one thread on which sessions are saved, one after another.
//!
//! A save holds all of agy-acp's file in memory, and the allocator keeps what each thread has
//! freed. On the runtime's pool, every thread would in time keep the file's size.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{OnceLock, mpsc};
use std::thread;

use tokio::sync::oneshot;

type Job = Box<dyn FnOnce() + Send>;

/// Starts with its first job, and ends once it is dropped.
#[derive(Default)]
pub(super) struct SavingThread {
    queue: OnceLock<mpsc::Sender<Job>>,
}

impl SavingThread {
    /// Queues `job`, which runs whether or not anybody waits for the answer.
    pub fn run(&self, job: impl FnOnce() + Send + 'static) -> oneshot::Receiver<()> {
        let (finished, has_finished) = oneshot::channel();
        let job_and_answer = move || {
            job();
            let _ = finished.send(());
        };
        let _ = self.queue.get_or_init(start).send(Box::new(job_and_answer));
        has_finished
    }
}

fn start() -> mpsc::Sender<Job> {
    let (queue, jobs) = mpsc::channel::<Job>();
    thread::spawn(move || {
        for job in jobs {
            // One save's panic must not end all later ones.
            let _ = catch_unwind(AssertUnwindSafe(job));
        }
    });
    queue
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn jobs_run_in_order_on_one_other_thread_also_if_nobody_waits() {
        let (saving_thread, (report, reports)) = (SavingThread::default(), mpsc::channel());
        let queue_job = |number: u32| {
            let report = report.clone();
            saving_thread.run(move || report.send((number, thread::current().id())).unwrap())
        };
        drop(queue_job(1));
        drop(queue_job(2));
        queue_job(3).await.unwrap();

        let (numbers, threads): (Vec<_>, Vec<_>) = reports.try_iter().unzip();
        assert_eq!(numbers, [1, 2, 3]);
        assert_eq!(threads, [threads[0]; 3]);
        assert_ne!(threads[0], thread::current().id());
    }

    #[tokio::test]
    async fn a_job_that_panics_does_not_stop_the_next() {
        let saving_thread = SavingThread::default();
        assert!(saving_thread.run(|| panic!("a broken save")).await.is_err());
        assert!(saving_thread.run(|| {}).await.is_ok());
    }
}
