//! Compares ptxfmt with `ptxas` on statements made from the ISA description; see docs/ptxas.md.
//!
//! The tests that run `ptxas` are ignored by default. `.ci/oracle` runs them.

mod agreement;
mod case;
mod full_compile;
mod instance;
mod machine_code;
mod modules;
mod near_miss;
mod operand;
mod ptxas;
mod recorded;
mod verdict;

use std::env;
use std::fmt::Debug;
use std::str::FromStr;

/// The value of the environment variable `ORACLE_{name}`.
fn setting<T: FromStr<Err: Debug>>(name: &str) -> Option<T> {
    let name = format!("ORACLE_{name}");
    env::var(&name).ok().map(|value| value.parse().expect(&name))
}
