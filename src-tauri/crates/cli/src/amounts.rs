//! Reads the percentages and sums of money that are typed after a flag.

pub fn percentage(typed: &str) -> Result<f64, &'static str> {
    typed.trim().trim_end_matches('%').parse().map_err(|_| "expected a number, such as 20")
}

pub fn dollars(typed: &str) -> Result<f64, &'static str> {
    let amount = typed.trim().trim_start_matches('$').parse::<f64>().ok();
    amount.filter(|amount| amount.is_finite()).ok_or("expected an amount such as 5 or 2.50")
}
