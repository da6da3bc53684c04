//! Keeps a process that runs for days from holding on to memory that it has freed.

/// Has all threads allocate from one heap. It must be called before a second thread starts.
///
/// glibc gives threads heaps of their own, and each keeps the most that it ever held. Jobs move
/// between a pool's threads, so in time every heap is as large as the largest job.
pub fn share_between_threads() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: the call takes two numbers, and only sets a limit inside the allocator.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
