//! What nvcc 13.5 makes of the kernels in `tests/fixtures/compiled`. The first line of each `.cu`
//! has its command, and the paths in `.file` were made relative afterwards.

use std::fs;

use ptxfmt::{Selection, Style};

use crate::invariants;
use crate::support::fixtures;

fn outputs() -> impl Iterator<Item = (String, String)> {
    let paths = fixtures("compiled").into_iter().filter(|it| it.extension().unwrap() == "ptx");
    paths.map(|it| (it.display().to_string(), fs::read_to_string(it).unwrap()))
}

#[test]
fn it_has_no_default_finding_before_or_after_formatting() {
    for (name, text) in outputs() {
        let formatted = invariants::format(text.as_bytes(), &Style::default()).unwrap();
        assert!(formatted != text.as_bytes(), "{name}");
        for source in [text.as_bytes(), &formatted] {
            assert_eq!(ptxfmt::lint(source, Selection::default()), [], "{name}");
        }
    }
}

#[test]
fn formatting_and_fixes_settle_on_it() {
    for (_, text) in outputs() {
        (0..=u8::MAX).step_by(17).for_each(|seed| {
            invariants::formatting_settles(text.as_bytes(), &invariants::style(seed))
        });
        invariants::fixes_settle(text.as_bytes());
    }
}

#[test]
fn a_slip_is_traced_through_inlined_calls_to_its_cuda_line() {
    let (_, text) = outputs().find(|(name, _)| name.ends_with("reduce.ptx")).unwrap();
    let cuda = include_str!("../fixtures/compiled/reduce.cu");
    let findings =
        ptxfmt::lint(text.replace("shfl.sync", "shfl.synk").as_bytes(), Selection::default());
    let mut callers = Vec::new();
    for finding in &findings {
        let [header, helper, kernel] = &finding.origin[..] else { panic!("{finding:?}") };
        assert!(header.path.ends_with(".hpp") && &*kernel.path == "reduce.cu");
        let line = |origin: &ptxfmt::Origin| cuda.lines().nth(origin.line as usize - 1).unwrap();
        assert!(line(helper).contains("__shfl_down_sync") && line(kernel).contains("warp_sum("));
        callers.push(kernel.line);
    }
    assert_eq!(callers, [[15; 5], [20; 5]].concat());
}
