//! Runs a future that uses the store without holding up the bridge's one thread.

use std::panic::resume_unwind;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};

use tokio::sync::Notify;
use tokio::task::spawn_blocking;

struct Wakeup(Notify);

impl Wake for Wakeup {
    fn wake(self: Arc<Self>) {
        self.0.notify_one();
    }
}

/// Polls `job` on the runtime's blocking threads. While it waits it takes no thread, and it can be
/// dropped like any future, which a second runtime or a `block_on` would not allow.
pub async fn on_blocking_pool<T: Send + 'static>(
    job: impl Future<Output = T> + Send + 'static,
) -> T {
    let wakeup = Arc::new(Wakeup(Notify::new()));
    let mut job = Box::pin(job);
    loop {
        let waker = Waker::from(wakeup.clone());
        let polling =
            spawn_blocking(move || (job.as_mut().poll(&mut Context::from_waker(&waker)), job));
        match polling.await {
            Ok((Poll::Ready(output), _)) => return output,
            Ok((Poll::Pending, unfinished)) => job = unfinished,
            Err(error) if error.is_panic() => resume_unwind(error.into_panic()),
            // The runtime is shutting down.
            Err(_) => return std::future::pending().await,
        }
        wakeup.0.notified().await;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use tokio::sync::oneshot;

    use super::*;

    #[tokio::test]
    async fn the_thread_goes_on_while_the_job_blocks() {
        let (begun, has_begun) = oneshot::channel();
        let (send, receive) = mpsc::channel();
        let job = on_blocking_pool(async move {
            tokio::time::sleep(Duration::from_millis(1)).await;
            begun.send(()).unwrap();
            receive.recv_timeout(Duration::from_secs(60))
        });
        let other_task = async {
            has_begun.await.unwrap();
            send.send(7)
        };
        assert_eq!(tokio::join!(job, other_task).0, Ok(7));
    }
}
