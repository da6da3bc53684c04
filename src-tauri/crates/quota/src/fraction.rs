//! Compares the fractions of quota that different sources report.

/// Whether two fractions are equal but for rounding.
///
/// They are 32-bit floats, which one source prints with 8 digits and another with 16.
pub(crate) fn same_fraction(a: f64, b: f64) -> bool {
    (a - b).abs() < 1e-6
}
