//! How many findings each rule has.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::{Format, severity_name};
use crate::diagnostic::{Finding, Severity};

#[derive(Clone, Copy, Default, Serialize)]
struct Counts {
    count: usize,
    fixable: usize,
}

#[derive(Serialize)]
struct Row {
    rule: &'static str,
    severity: &'static str,
    #[serde(flatten)]
    counts: Counts,
}

#[derive(Default)]
pub(crate) struct Statistics(BTreeMap<(&'static str, Severity), Counts>);

impl Statistics {
    pub fn of(findings: &[Finding]) -> Self {
        let mut statistics = Self::default();
        for finding in findings {
            let fixable = finding.fix.as_ref().is_some_and(|fix| fix.certain).into();
            statistics.count((finding.rule, finding.severity), Counts { count: 1, fixable });
        }
        statistics
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(&key, &counts)| self.count(key, counts));
    }

    fn count(&mut self, key: (&'static str, Severity), more: Counts) {
        let counts = self.0.entry(key).or_default();
        counts.count += more.count;
        counts.fixable += more.fixable;
    }

    /// The commonest come first.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        let row =
            |(&(rule, severity), &counts)| Row { rule, severity: severity_name(severity), counts };
        let mut rows: Vec<Row> = self.0.iter().map(row).collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.counts.count));
        if format == Format::Json {
            serde_json::to_writer_pretty(&mut *out, &rows)?;
            return writeln!(out);
        }
        let width = rows.first().map_or(0, |row| row.counts.count.to_string().len());
        for Row { rule, severity, counts: Counts { count, fixable } } in rows {
            let fixable = if fixable > 0 { format!(" ({fixable} fixable)") } else { String::new() };
            writeln!(out, "{count:width$}  {severity:7}  {rule}{fixable}")?;
        }
        Ok(())
    }
}
