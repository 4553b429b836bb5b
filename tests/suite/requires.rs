//! What `requires` gives, and the checks against a toolkit and a GPU.

use ptxfmt::isa::{Deployment, Target, Version};
use ptxfmt::{Finding, Selection, Severity};

use crate::support::select;

const REGISTERS: &str = ".reg .b32 r; .reg .b64 d; .reg .f32 f;";

fn module(version: impl ToString, target: impl ToString, items: &str, body: &str) -> String {
    let (version, target) = (version.to_string(), target.to_string());
    format!(
        ".version {version}\n.target {target}\n{items}\n.entry k() {{ {REGISTERS}\n{body}\n}}\n"
    )
}

fn errors(text: &str) -> Vec<Finding> {
    let mut findings = ptxfmt::lint(text.as_bytes(), select("spec"));
    findings.retain(|it| it.severity == Severity::Error);
    findings
}

/// Items, a body, and the header that `ptxas` 13.5 shows to be the lowest. Each asks another rule.
const CASES: &[(&str, &str, &str)] = &[
    ("", "ret;", "1.0 sm_10"),
    (".address_size 64", "cp.async.wait_all;", "7.0 sm_80"),
    ("", "ld.global.nc.f32 f, [d];", "3.1 sm_35"),
    ("", "wgmma.fence.sync.aligned;", "8.0 sm_90a"),
    ("", "tcgen05.fence::after_thread_sync;", "8.6 sm_100a"),
    ("", "shfl.up.b32 r, r, 1, 0;", "3.0 sm_30"),
    ("", "min.f32 f, f, f; min.f32 f, f, f, f;", "8.8 sm_100"),
    ("", "mov.u32 r, %clusterid.x;", "7.8 sm_90"),
    (".entry child() {}", "mov.u64 d, child;", "3.1 sm_35"),
    (".func f() .noreturn { trap; }", "", "6.4 sm_30"),
    (".global .u32 g; .global .u8 b[1] = {0xff(g)};", "", "7.1 sm_10"),
    (".entry large(.param .b8 p[5000]) {}", "", "8.1 sm_70"),
    (".func (.param .b32 v) g() { .reg .b64 a; mov.u64 a, v; }", "", "6.0 sm_30"),
    (".reg .b32 everywhere;", "", "1.0 sm_10"),
    ("", ".param .b32 argument; st.param.b32 [argument], r;", "2.0 sm_20"),
];

#[test]
fn the_lowest_header_is_found_whatever_the_header_says() {
    for (items, body, lowest) in CASES {
        for (version, target) in [("9.0", "sm_120"), ("2.0", "sm_20")] {
            let text = module(version, target, items, body);
            let needs = ptxfmt::requires(&ptxfmt::parse(text.as_bytes())).unwrap();
            assert_eq!(format!("{} {}", needs.version, needs.target), *lowest, "{text}");
        }
    }
}

#[test]
fn the_rules_agree_on_every_target() {
    for (items, body, _) in CASES {
        let text = module("8.0", "sm_80", items, body);
        let needs = ptxfmt::requires(&ptxfmt::parse(text.as_bytes())).unwrap();
        for (target, since) in Target::released() {
            let passes = |&it: &Version| errors(&module(it, target, items, body)).is_empty();
            let lowest = Version::all().filter(|&it| it >= since).find(passes);
            assert_eq!(needs.version_for(target), lowest, "{target}\n{text}");
        }
    }
}

#[test]
fn the_lines_that_force_a_header_are_named() {
    let body =
        "cp.async.wait_all;\nfence.proxy.async;\nwgmma.fence.sync.aligned;\nelect.sync _|p, 1;";
    let text = module("8.7", "sm_90a", "", &format!(".reg .pred p; {body}"));
    let module = ptxfmt::parse(text.as_bytes());
    let needs = ptxfmt::requires(&module).unwrap();
    assert_eq!(module.text(needs.version_forced_by.unwrap()), b"fence.proxy.async;");
    let lines: Vec<_> = needs.targets_forced_by.iter().map(|&span| module.text(span)).collect();
    assert_eq!(lines, [b"wgmma.fence.sync.aligned;"]);
}

#[test]
fn there_is_no_answer_for_what_cannot_be_read_or_cannot_go_together() {
    let failure = |body| {
        let text = module("42.0", "sm_90", "", body);
        ptxfmt::requires(&ptxfmt::parse(text.as_bytes())).unwrap_err().0.remove(0)
    };
    assert_eq!(failure("teleport.sync;").rule, "unknown-instruction");
    assert_eq!(failure("ret [;").rule, "syntax");
    let conflict = failure("wgmma.fence.sync.aligned; tcgen05.fence::after_thread_sync;");
    assert!(conflict.message.contains("together") && conflict.labels.len() == 1);
}

fn judged(text: &str, cuda: &str, gpu: &str) -> Vec<Finding> {
    let deployment = Deployment { cuda: cuda.parse().ok(), target: gpu.parse().ok() };
    ptxfmt::lint(text.as_bytes(), Selection::default().for_deployment(deployment))
}

#[test]
fn a_header_that_is_merely_too_high_gets_one_that_would_do() {
    for (target, cuda, gpu, help) in [
        ("sm_80", "12.4", "", "`.version 7.0` with `.target sm_80`"),
        ("sm_120", "12.4", "", "`.version 7.8` with `.target sm_90`"),
        ("sm_90a", "", "sm_89", "`.version 7.8` with `.target sm_89`"),
        ("sm_80", "", "sm_75", "no other header would do"),
        ("sm_80", "10.2", "", "no other header would do"),
    ] {
        let findings = judged(&module("8.7", target, "", "cp.async.wait_all;"), cuda, gpu);
        assert!(!findings.is_empty(), "{target} {cuda} {gpu}");
        for finding in findings {
            assert_eq!((finding.rule, finding.severity), ("incompatible-header", Severity::Error));
            assert!(finding.help.as_ref().unwrap().contains(help), "{finding:?}");
        }
    }
}

#[test]
fn suffixed_targets_stay_with_their_gpu_or_family() {
    for (target, runs_on, not_on) in [
        ("sm_86", "sm_120", "sm_80"),
        ("sm_90a", "sm_90", "sm_100a"),
        ("sm_100f", "sm_103", "sm_110"),
        ("sm_103f", "sm_103a", "sm_100"),
        ("sm_101a", "sm_110", "sm_103"),
    ] {
        let text = module("9.0", target, "", "");
        assert_eq!(judged(&text, "", runs_on), []);
        assert_eq!(judged(&text, "", not_on).len(), 1, "{target}");
    }
}

#[test]
fn each_release_has_its_own_verdict() {
    use Severity::{Error, Note, Warning};
    let long_comment = format!("//{}é", " ".repeat(9000));
    for (items, cuda, gpu, verdict) in [
        ("// é", "12.6", "", None),
        ("// é", "12.8", "", Some(Error)),
        ("// é", "13.1", "", Some(Warning)),
        (&long_comment, "12.6", "", None),
        (&long_comment, "13.0", "", Some(Error)),
        (&long_comment, "13.1", "", Some(Error)),
        (".file 1 \"é\"", "12.2", "", None),
        (".file 1 \"é\"", "12.3", "", Some(Error)),
        (".address_size 32", "12.0", "sm_89", None),
        (".address_size 32", "12.0", "sm_90", Some(Error)),
        (".address_size 32", "12.1", "", Some(Error)),
        ("", "12.9", "sm_70", None),
        ("", "13.0", "sm_70", Some(Error)),
        ("", "11.7", "sm_90", Some(Note)),
        ("", "14.0", "sm_90", None),
    ] {
        let findings = judged(&module("7.0", "sm_70", items, ""), cuda, gpu);
        let severities: Vec<_> = findings.iter().map(|it| it.severity).collect();
        assert_eq!(severities, verdict.as_slice(), "{cuda} {gpu} {findings:?}");
    }
}
