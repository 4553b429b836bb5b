//! Seeded random tests, on the fixtures and on damaged copies of them.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use ptxfmt::Style;

use crate::invariants::{self, format, style};
use crate::programs::variant;
use crate::support::fixtures;

type Samples = LazyLock<Vec<Vec<u8>>>;

static PTX: Samples = LazyLock::new(|| read_all(&["format", "lint"]));
static HOSTS: Samples = LazyLock::new(|| read_all(&["inline"]));
static MACROS: Samples = LazyLock::new(|| read_all(&["preprocessor"]));

fn read_all(folders: &[&str]) -> Vec<Vec<u8>> {
    folders.iter().copied().flat_map(fixtures).map(|path| std::fs::read(path).unwrap()).collect()
}

/// Statements, with a space wherever one may stand.
const STATEMENTS: &[&str] = &[
    "@ ! %p1 ld .global .v2 .u32 { %r1 , _ } , [ %rd1 + - 4 ] ;",
    "setp .lt .s32 p | q , %tid .x , ( 1 << 4 ) + ~ 2 ;",
    "call .uni ( result ) , f , ( a , b ) ;",
    ".reg .b32 %r < 9 > , other ;",
    ".shared .align 8 .u32 table [ 2 ] [ 2 ] = { { 1 , 2 } , { 3 , 4 } } ;",
    "mma .sync .aligned .m16n8k8 .row .col .f16 .f16 .f16 .f16 { %first0 , %first1 } , { %second0 , %second1 } , { %b } , { %c0 , %c1 } ;",
    ".loc 1 2 3 , function_name name + 1 , inlined_at 1 2 3",
    "ld .v2 .u32 { min , max } , [ add ] ;",
    "nanosleep .u32 rem ;",
    "LABEL :",
];

const GAPS: &[&str] = &[
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    " ",
    "\n",
    "\n\n  ",
    "\n\t",
    " // c\n    ",
];

const DEBRIS: &[&str] = &[
    "{",
    "}",
    "(",
    ")",
    "[",
    "]",
    ";",
    ",",
    ":",
    "\"",
    "/*",
    "*/",
    "//",
    "\n",
    "\r\n",
    "\r",
    "\\\n",
    "#",
    "\n#define A\n",
    "@",
    "<",
    "-",
    "0",
    ".",
    "%",
    "\0",
    "\u{a0}",
    " .u64",
    "99999999999999999999",
    "\n// ptxfmt: off\n",
    "\n// ptxfmt: on\n",
    "\nret;",
    "\nL: bra L;",
];

fn sample(samples: &'static Samples) -> impl Strategy<Value = Vec<u8>> {
    any::<Index>().prop_map(move |index| index.get(samples).clone())
}

fn damaged(samples: &'static Samples) -> impl Strategy<Value = Vec<u8>> {
    let edits = prop::collection::vec(
        (any::<Index>(), 0..12_usize, prop::option::of(select(DEBRIS))),
        0..4,
    );
    (sample(samples), edits).prop_map(|(mut text, edits)| {
        for (place, removed, inserted) in edits {
            let start = place.index(text.len());
            let end = text.len().min(start + inserted.map_or(removed, |_| 0));
            text.splice(start..end, inserted.unwrap_or_default().bytes());
        }
        text
    })
}

fn in_block(statements: &[&str]) -> String {
    let source = format!("{{\n{}\n}}\n", statements.join("\n"));
    String::from_utf8(format(source.as_bytes(), &Style::default()).expect(&source)).unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn anything_parses(source in damaged(&PTX)) {
        invariants::parsing_is_in_place(&source);
    }

    #[test]
    fn formatting_settles(source in damaged(&PTX), seed: u8) {
        invariants::formatting_settles(&source, &style(seed));
    }

    #[test]
    fn a_comment_survives_anywhere(source in sample(&PTX), place: usize, is_line_comment: bool, seed: u8) {
        invariants::comment_survives(&source, place, is_line_comment, &style(seed));
    }

    #[test]
    fn rules_take_anything_and_fixes_settle(source in damaged(&PTX)) {
        invariants::fixes_settle(&source);
    }

    #[test]
    fn analyses_take_any_flow(choices in prop::collection::vec(any::<u8>(), 1..64)) {
        invariants::fixes_settle(variant(&choices).as_bytes());
    }

    #[test]
    fn the_preprocessor_takes_anything(source in damaged(&MACROS)) {
        invariants::expansion_is_in_place(&source);
        invariants::fixes_settle(&source);
    }

    #[test]
    fn the_scanner_takes_anything(source in damaged(&HOSTS)) {
        invariants::asm_findings_are_in_place(&source);
    }

    #[test]
    fn spacing_makes_no_difference(statement in select(STATEMENTS), gaps in prop::collection::vec(select(&[" ", "\t", "   ", "\n", " \n\t", "\x0c"][..]), 64)) {
        let words: Vec<&str> = statement.split(' ').chain([""]).collect();
        // A line break beside a comma in braces makes a row.
        let is_row = |[word, next]: &[&str; 2]| statement.contains('{') && (*word == "," || *next == ",");
        let respaced: String = words.array_windows().zip(gaps).flat_map(|(pair, gap)| [pair[0], if is_row(pair) { " " } else { gap }]).collect();
        prop_assert_eq!(in_block(&[respaced.trim_end()]), in_block(&[statement]));
    }

    #[test]
    fn any_line_breaks_settle(statements in prop::collection::vec(select(STATEMENTS), 1..6), gaps in prop::collection::vec(select(GAPS), 256), seed: u8) {
        let source: String = statements.join(" ").split(' ').zip(gaps).flat_map(|(word, gap)| [word, gap]).collect();
        invariants::formatting_settles(format!("{{\n{source}\n}}").as_bytes(), &style(seed));
    }

    #[test]
    fn inserting_a_line_changes_no_other(mut lines in prop::collection::vec(select(STATEMENTS), 0..6), new in select(STATEMENTS), place: Index) {
        let inner = |lines: &[&str]| in_block(lines).lines().filter(|line| line.len() > 1).map(str::to_owned).collect::<Vec<_>>();
        let place = place.index(lines.len() + 1);
        let mut expected = inner(&lines);
        let start = inner(&lines[..place]).len();
        expected.splice(start..start, inner(&[new]));
        lines.insert(place, new);
        prop_assert_eq!(inner(&lines), expected);
    }
}

#[test]
fn a_comment_may_stand_between_any_two_tokens() {
    for statement in STATEMENTS {
        for (place, _) in statement.match_indices(' ') {
            for comment in [" /* c */ ", " // c\n", "\n/* c */", "\n// c\n", "/* c\n*/"] {
                let commented = [&statement[..place], comment, &statement[place + 1..]].concat();
                assert!(in_block(&[&commented]).contains(comment.trim()), "{commented}");
                (0..=u8::MAX).step_by(37).for_each(|seed| {
                    invariants::formatting_settles(commented.as_bytes(), &style(seed))
                });
            }
        }
    }
}

/// Otherwise the variants would not reach the analyses.
#[test]
fn most_variants_are_valid() {
    let mut random = fastrand::Rng::with_seed(1);
    let variants = (0..200).map(|_| variant(&[(); 25].map(|()| random.u8(..))));
    let is_valid = |text: &String| {
        let findings = ptxfmt::lint(text.as_bytes(), ptxfmt::Selection::default());
        findings.iter().all(|finding| finding.severity != ptxfmt::Severity::Error)
    };
    let valid = variants.filter(is_valid).count();
    assert!(valid > 100, "{valid} of 200");
}

#[test]
fn what_fuzzing_found_stays_fixed() {
    let nearly_binary = format!("a{}b \x01\x01\x01\n#if", "\n".repeat(128));
    for source in [
        &nearly_binary,
        "\n\u{feff}\n#if",
        "mov.2 mma.sync.aligned.m16n8k8;\n#else\n",
        "ret exit;",
        "#if\n{\nred .a]\nsotr // a\n     // b\n",
    ] {
        (0..=u8::MAX)
            .for_each(|seed| invariants::formatting_settles(source.as_bytes(), &style(seed)));
    }
}
