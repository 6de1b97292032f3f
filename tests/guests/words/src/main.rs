mod count;

fn main() {
    print!("{}", count::words(&std::env::args().nth(1).unwrap_or_default()));
}
