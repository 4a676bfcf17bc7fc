use std::hint::black_box;
use std::panic;

mod stage {
    #[inline(never)]
    pub fn inner(n: u64) -> u64 {
        assert!(matches!(n % 3, 1 | 2), "a multiple of three");
        n * 1000
    }

    #[inline(never)]
    pub fn outer(n: u64) -> u64 {
        let text = std::hint::black_box(n.to_string());
        inner(n) + text.len() as u64
    }
}

fn main() {
    panic::set_hook(Box::new(|_| {}));
    for n in 0..30 {
        let result = panic::catch_unwind(|| stage::outer(black_box(n)));
        println!("{:?}", result.ok());
    }
}
