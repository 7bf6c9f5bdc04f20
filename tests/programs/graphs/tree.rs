// Makes calls whose tree is known. Without arguments the second request panics, and the panic is caught.
use std::ptr::{read_volatile, write_volatile};

static mut SUM: u64 = 0;

fn add(n: u64) -> u64 {
    unsafe {
        let sum = std::ptr::addr_of_mut!(SUM);
        write_volatile(sum, read_volatile(sum) + n);
        read_volatile(sum)
    }
}

extern "C" {
    fn getppid() -> i32;
}

#[inline(never)]
fn token(n: u64) -> u64 {
    add(n) + 1
}

#[inline(never)]
fn fib(n: u64) -> u64 {
    add(if n < 2 { n } else { fib(n - 1) ^ fib(n - 2) })
}

#[inline(never)]
fn parse(n: u64) -> u64 {
    if n == 1 {
        std::panic::resume_unwind(Box::new(()));
    }
    add(token(n) + token(n + 2))
}

#[inline(never)]
fn handle(n: u64) -> u64 {
    parse(n);
    fib(n + 3);
    add((unsafe { getppid() } > 0) as u64)
}

fn main() {
    let first = std::env::args().count() as u64 - 1;
    handle(first);
    let has_failed = std::panic::catch_unwind(|| handle(first + 1)).is_err();
    println!("{} {}", add(0), has_failed);
}
