//! Files as people really save them.

use ptxfmt::{Selection, Severity, Style};

use crate::invariants;
use crate::support::CLEAN;

fn format(source: impl AsRef<[u8]>) -> Option<Vec<u8>> {
    invariants::format(source.as_ref(), &Style::default())
}

fn messages(source: impl AsRef<[u8]>) -> Vec<String> {
    ptxfmt::lint(source.as_ref(), Selection::default())
        .into_iter()
        .map(|finding| finding.message)
        .collect()
}

#[track_caller]
fn assert_one_error(source: &[u8], cause: &str) {
    let findings = ptxfmt::lint(source, Selection::default());
    assert!(
        matches!(&findings[..], [only] if only.severity == Severity::Error && only.message.contains(cause)),
        "{cause}: {findings:#?}"
    );
}

#[test]
fn line_endings_follow_the_first_line() {
    let lf = format!("{CLEAN}/* a\n b */\n");
    let crlf = lf.replace('\n', "\r\n");
    assert_eq!(format(&crlf).unwrap(), crlf.as_bytes());
    assert_eq!(format(lf.replacen('\n', "\r\n", 1)).unwrap(), crlf.as_bytes());
    assert_eq!(format(crlf.replacen("\r\n", "\n", 1)).unwrap(), lf.as_bytes());
    assert!(messages(crlf).is_empty());
}

#[test]
fn blanks_make_no_difference() {
    for source in [
        CLEAN.trim_end().to_owned(),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace('\n', " \t\n"),
        CLEAN.replace("\n\n", "\n\x0c\n"),
    ] {
        assert_eq!(format(&source).unwrap(), CLEAN.as_bytes(), "{source:?}");
        assert!(messages(source).is_empty());
    }
}

#[test]
fn a_byte_order_mark_is_reported_and_removed() {
    let source = format!("\u{feff}{CLEAN}");
    assert_one_error(source.as_bytes(), "byte-order mark");
    assert_eq!(format(source).unwrap(), CLEAN.as_bytes());
}

#[test]
fn comments_keep_their_bytes() {
    for comment in ["// größe 大\n".as_bytes(), b"/* gr\xF6\xDFe \xA0 */\n// voil\xE0 \x85\n"] {
        let source = [comment, CLEAN.as_bytes()].concat();
        assert_eq!(format([b"  ", &source[..]].concat()).unwrap(), source);
        assert!(matches!(&messages(source)[..], [only] if only.contains("not ASCII")));
    }
}

#[test]
fn a_trailing_nul_is_reported_and_kept() {
    let source = format!("  {}\0", CLEAN.trim_end());
    assert_one_error(source.as_bytes(), "NUL");
    assert_eq!(format(source).unwrap(), format!("{CLEAN}\0").as_bytes());
}

#[test]
fn a_lone_carriage_return_that_hides_code_is_named() {
    let hidden = messages(CLEAN.replace("ret;", "// note\rret;"));
    assert!(matches!(&hidden[..], [only] if only.contains("carriage return")), "{hidden:?}");
    assert!(messages(CLEAN.replace("ret;", "// note\r\r\nret;")).is_empty());
}

#[test]
fn pasted_characters_are_named() {
    for (pasted, name) in [
        ("mov.u32\u{a0}%r, 1;", "no-break space"),
        (".pragma \u{201c}nounroll\u{201d};", "curly quote"),
        ("mov.u32 %r, \u{2013}1;", "en dash"),
    ] {
        let source = CLEAN.replace("ret;", pasted);
        assert_one_error(source.as_bytes(), name);
        assert_eq!(format(source), None);
    }
}

#[test]
fn fragments_and_empty_files_are_formatted_with_one_finding_at_most() {
    for (source, expected) in [
        ("", ""),
        (" \n\n", ""),
        ("// c", "// c\n"),
        ("L:bra.uni L;", "L:\nbra.uni             L;\n"),
        (".entry k(){ret;}", ".entry k()\n{\n    ret;\n}\n"),
    ] {
        assert_eq!(format(source).unwrap(), expected.as_bytes());
        assert!(messages(source).len() <= 1, "{:?}", messages(source));
    }
}

#[test]
fn other_formats_get_one_finding_and_are_never_formatted() {
    let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
        format!("{mark}{CLEAN}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    for (source, cause) in [
        (utf16("\u{feff}", u16::to_le_bytes), "UTF-16"),
        (utf16("\u{feff}", u16::to_be_bytes), "UTF-16"),
        (utf16("", u16::to_le_bytes), "UTF-16"),
        ((0..4000_u32).map(|index| (index * 131 % 251) as u8).collect(), "binary"),
        (b"\x7FELF\x02\x01\x01".to_vec(), "binary"),
        (b"<?xml version=\"1.0\"?>\n<pretext>\n#include <a>\n</pretext>\n".to_vec(), "XML"),
        (b"<!-- A chapter. -->\n<chapter/>\n".to_vec(), "XML"),
        (b"2\n1\n0 0 0\n1.5 -2.0 3e-1 0.5\n".to_vec(), "point cloud"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 1\n".to_vec(), "Git LFS"),
    ] {
        assert_one_error(&source, cause);
        assert_eq!(format(source), None);
    }
}
