//! The icon as a gauge: a ring that empties with the quota.

use std::f64::consts::TAU;

/// The width and the height, in pixels.
pub const SIZE: u32 = 64;
/// Each pixel is sampled so many times in each direction.
const SAMPLES: u32 = 4;

// Mid-tones, as in `icons/tray`. macOS uses only the opacity.
const USUAL: [u8; 3] = [0x7c, 0x86, 0x9e];
const RUNNING: [u8; 3] = [0x4f, 0x7d, 0xff];
const LOW: [u8; 3] = [0xe5, 0x69, 0x0f];
const SPENT_OPACITY: f64 = 0.3;
const STALE_OPACITY: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gauge {
    pub percent: u8,
    pub low: bool,
    pub stale: bool,
    /// A play sign takes the place of the dot in the middle.
    pub running: bool,
}

impl Gauge {
    /// Rows from the top, as RGBA.
    pub fn pixels(self) -> Vec<u8> {
        let [red, green, blue] = match self {
            Self { low: true, .. } => LOW,
            Self { running: true, .. } => RUNNING,
            _ => USUAL,
        };
        let most = if self.stale { 255.0 * STALE_OPACITY } else { 255.0 };
        let place = |pixel: u32, sample: u32| {
            (f64::from(pixel * SAMPLES + sample) + 0.5) / f64::from(SIZE * SAMPLES) * 2.0 - 1.0
        };
        let pixel = |at: u32| {
            let sample =
                |n: u32| self.opacity(place(at % SIZE, n % SAMPLES), place(at / SIZE, n / SAMPLES));
            let sum: f64 = (0..SAMPLES * SAMPLES).map(sample).sum();
            [red, green, blue, (most * sum / f64::from(SAMPLES * SAMPLES)) as u8]
        };
        (0..SIZE * SIZE).flat_map(pixel).collect()
    }

    /// Both run from -1 to 1, and `y` downwards.
    fn opacity(self, x: f64, y: f64) -> f64 {
        let radius = x.hypot(y);
        if (0.62..0.94).contains(&radius) {
            let from_the_top = x.atan2(-y).rem_euclid(TAU) / TAU;
            return if from_the_top * 100.0 < f64::from(self.percent) {
                1.0
            } else {
                SPENT_OPACITY
            };
        }
        let play = x > -0.24 && y.abs() < (0.44 - x) * 0.56;
        f64::from(if self.running { play } else { radius < 0.27 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HALF: Gauge = Gauge { percent: 50, low: false, stale: false, running: false };

    /// The ring's opacity at three o'clock and at nine.
    fn sides(gauge: Gauge) -> [u8; 2] {
        [57, 6].map(|x| gauge.pixels()[(32 * SIZE as usize + x) * 4 + 3])
    }

    #[test]
    fn the_ring_fills_clockwise_and_dims_when_stale() {
        assert_eq!(sides(Gauge { percent: 100, ..HALF }), [255, 255]);
        assert_eq!(sides(HALF), [255, 76]);
        assert_eq!(sides(Gauge { percent: 0, ..HALF }), [76, 76]);
        assert_eq!(sides(Gauge { stale: true, ..HALF }), [127, 38]);
    }

    #[test]
    fn a_run_shows_in_the_shape_too_since_macos_drops_the_colour() {
        let shape =
            |gauge: Gauge| gauge.pixels().into_iter().skip(3).step_by(4).collect::<Vec<_>>();
        assert_ne!(shape(Gauge { running: true, ..HALF }), shape(HALF));
    }
}
