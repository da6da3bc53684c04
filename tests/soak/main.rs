//! Everything at once, with kills, a full disk and a locked store. `scripts/soak` runs it in a mount
//! namespace of its own, for as many minutes as its argument says.

#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod soak;
#[cfg(target_os = "linux")]
mod users;

fn main() {
    #[cfg(target_os = "linux")]
    soak::run(std::env::args().nth(1).map_or(20, |minutes| minutes.parse().expect("minutes")));
}
