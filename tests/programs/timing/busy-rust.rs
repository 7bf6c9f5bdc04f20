// Runs for a second in one function.
use std::time::{Duration, Instant};

#[inline(never)]
fn add_up(total: &mut u64) {
    for i in 0..500_000 {
        unsafe { std::ptr::write_volatile(total, i) };
    }
}

#[inline(never)]
fn serve() {
    let start = Instant::now();
    let mut total = 0;
    while start.elapsed() < Duration::from_secs(1) {
        add_up(&mut total);
    }
}

fn main() {
    serve();
}
