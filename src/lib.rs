//! ptxfmt
