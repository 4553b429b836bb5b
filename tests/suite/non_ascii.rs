//! Comments that are not ASCII. Each verdict is that of `ptxas` 13.5.

use ptxfmt::{Refusal, Selection, Severity, Style};

use crate::support::{CLEAN, select};

/// `start`, filler, and then `before` and `after` on either side of `offset`.
fn split_at(start: &str, offset: usize, before: &str, after: &str) -> String {
    let room = offset - start.len() - before.len();
    format!(
        "{start}{}//{}\n{before}{after}\n",
        "// x\n".repeat(room / 5 - 1),
        "x".repeat(room % 5 + 2)
    )
}

fn is_rejected(source: impl AsRef<[u8]>) -> bool {
    let findings = ptxfmt::lint(source.as_ref(), select("encoding"));
    assert!(findings.iter().all(|it| it.rule == "encoding"), "{findings:?}");
    findings.iter().any(|it| it.severity == Severity::Error)
}

#[test]
fn the_error_comes_exactly_where_ptxas_rejects() {
    for (before, after, expected) in [
        ("// a", "é", true),
        ("// é", "a", false),
        ("/", "/é", true),
        ("", "//é", false),
        ("// a", "b // é", false),
        ("// a", "b /* */ é", true),
        ("/* a", "\n é */", true),
        ("/* a", "// é */", false),
        ("/* a", "// \n é */", true),
        ("/* a", " */ // é", false),
        ("/* a ", " *//* \n é */", true),
        ("", ".file 1 \"/*é\"", false),
        ("", ".file 1 \"a//\" /* \n é */", true),
        ("", "# 1 \"é\"", true),
    ] {
        for offset in [8192, 5 * 8192] {
            let source = split_at(CLEAN, offset, before, after);
            assert_eq!(is_rejected(source), expected, "{before:?} {after:?}");
        }
    }
    assert!(!is_rejected(split_at(CLEAN, 4096, "// a", "é")));
    assert!(is_rejected(split_at(CLEAN, 8191, "// a", "é")));
}

#[test]
fn a_huge_comment_moves_the_cuts() {
    let start = format!("{CLEAN}/*{}*/\n", "abc\n".repeat(9000));
    assert!(!is_rejected(split_at(&start, 6 * 8192, "//", "é")));
    assert!(is_rejected(split_at(&start, 6 * 8192 + CLEAN.len() - 1, "//", "é")));
}

#[test]
fn any_other_such_comment_is_one_warning_a_file() {
    let source = format!("// é\n{CLEAN}/* → */ // 大\n");
    let findings = ptxfmt::lint(source.as_bytes(), Selection::default());
    let [only] = &findings[..] else { panic!("{findings:?}") };
    assert_eq!((only.severity, &source[only.span.range()]), (Severity::Warning, "é"));
    assert_eq!(only.message, "this comment and 2 others are not ASCII");
}

#[test]
fn a_fix_spells_signs_and_leaves_letters_and_strings() {
    let text =
        |first: &str, last: &str| format!("// {first}\n{CLEAN}.file 1 \"//→\" /* {last} */\n");
    let source = text("┌──┐ größe → “x” — y", "│ *╱ 大 ≤");
    let fixed = ptxfmt::fix(source.as_bytes(), Selection::default());
    let expected = text("+--+ größe -> \"x\" -- y", "| *x 大 <=");
    assert_eq!(String::from_utf8(fixed.text.unwrap()).unwrap(), expected);

    let rejected = split_at(CLEAN, 8192, "// a", "→");
    let fixed = ptxfmt::fix(rejected.as_bytes(), select("encoding"));
    assert!(fixed.text.unwrap().is_ascii() && fixed.findings.is_empty());
}

#[test]
fn no_edit_makes_ptxas_reject_a_comment() {
    let (mut refused, mut unfixed) = (0, 0);
    for offset in 8192..8230 {
        let start = CLEAN.replace("ret;", "ret;;;;;;;;;");
        let fixable = split_at(&start, offset, "", "// größe");
        let fixed = ptxfmt::fix(fixable.as_bytes(), Selection::default());
        unfixed +=
            usize::from(fixed.findings.iter().any(|it| it.message.contains("left as it is")));
        assert!(fixed.text.is_none_or(|text| !is_rejected(text)));

        let messy = split_at(&CLEAN.replace("ret;", "ret        ;"), offset, "", "// größe");
        match ptxfmt::format(messy.as_bytes(), &Style::default(), Selection::none()).text {
            Ok(text) => assert!(!is_rejected(text.unwrap())),
            Err(refusal) => {
                assert_eq!(refusal, Refusal::NonAscii { offset: offset as u32 });
                refused += 1;
            }
        }
    }
    assert_eq!((refused, unfixed), (8, 8));
}
