//! The properties and inputs that the fuzz targets share with the seeded tests.

#[path = "../../tests/suite/invariants.rs"]
pub mod invariants;
#[path = "../../tests/suite/programs.rs"]
pub mod programs;
