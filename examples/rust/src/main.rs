//! Calls the module of ../apply with Rust's own memory and a closure.

mod ferrule;

use ferrule::{Error, Function};
use std::{env, ffi::CString, process::ExitCode};

fn root(x: f64) -> Result<f64, String> {
    if x < 0.0 {
        return Err(format!("{x} has no square root"));
    }
    Ok(x.sqrt())
}

fn run(path: String) -> Result<(), Error> {
    let path = CString::new(path).expect("an argument holds no NUL");
    let apply = Function::load(&path, c"apply")?;

    let mut values = [1.0, 4.0, 9.0];
    apply.call(&mut values, root)?;
    println!("{values:?}"); // [1.0, 2.0, 3.0]

    let shift = 2.0;
    if let Err(error) = apply.call(&mut values, move |x| root(x - shift)) {
        println!("{error}"); // value error: -1 has no square root
    }
    Ok(())
}

fn main() -> ExitCode {
    let Some(path) = env::args().nth(1) else {
        eprintln!("usage: apply MODULE");
        return ExitCode::from(2);
    };
    if let Err(error) = run(path) {
        eprintln!("{error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
