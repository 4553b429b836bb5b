//! Examples, and generated programs that are compared with `cpp`. `.ci/cpp` runs the latter.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

use fastrand::Rng;

use super::token::{Kind, lex};
use super::{Environment, Expansion};
use crate::lexer::Lexer;
use crate::source::Span;

fn expand(source: &str) -> Option<String> {
    let expansion = Expansion::of(source.as_bytes(), Span::of(0..source.len()), Environment::NONE);
    expansion.is_complete.then(|| String::from_utf8_lossy(expansion.text()).into_owned())
}

fn c_tokens(text: &str) -> Vec<&str> {
    let text_of = |at| lex(text.as_bytes(), at);
    let lexemes = std::iter::successors(Some(text_of(0)), |it| Some(text_of(it.end)));
    lexemes.take_while(|it| it.kind != Kind::End).map(|it| &text[it.start..it.end]).collect()
}

fn ptx_tokens(text: &str) -> Vec<&str> {
    let tokens = Lexer::new(text.as_bytes(), Span::of(0..text.len()));
    tokens.map(|(_, span)| &text[span.range()]).collect()
}

#[test]
fn examples_expand_as_with_cpp() {
    for (source, expected) in [
        ("#define T u32\n#define R(n) %r##n\nadd.T R(1)", "add.u32 %r1"),
        ("#define N 1\n#define E\nN.x -E-N a.N", "1 .x - -1 a. 1"),
        ("#define A A B\n#define B A\nA", "A A"),
        ("#define F(a) a*G\n#define G(a) F(a)\nF(2)(9)", "2*9*G"),
        ("#define S(a) #a\nS( x  \"\\n\"/**/y )", r#""x \"\\n\" y""#),
        ("#define V(a, ...) f(a, ##__VA_ARGS__)\nV(1) V(1,2,3)", "f(1) f(1,2,3)"),
        ("#define V(a, b...) a __VA_OPT__(+ b)\nV(1) V(1,2)", "1 1 + 2"),
        ("#define F(a) [a]\nF F\n(\n1) F((,))", "F [1] [(,)]"),
        ("#if -1 < 0u\na\n#elif defined A || 1 ? 2 : 1/0\nb\n#else\nc\n#endif", "b"),
        ("#if 0\n#bad don't\n#if 1\n#else\n#endif\n#endif\nx", "x"),
        ("#def\\\r\nine A\\\nB 1 // \\\n 2\nAB", "1"),
        (
            "#define A 1\na; b; A; c; AB 2A; d; /* ; A */ e; f; \"; A\" g; h; A\\\nB; i;\n#undef A\nA;",
            "a; b; 1; c; AB 2A; d; e; f; \"; A\" g; h; AB; i; A;",
        ),
        ("#define E(a) a;\nE(x;) y; z;__COUNTER__;", "x;; y; z;0;"),
        ("#line 7\n__LINE__ __COUNTER__ __COUNTER__", "7 0 1"),
    ] {
        let expanded = expand(source).unwrap_or_else(|| panic!("{source:?} is rejected"));
        assert_eq!(
            expanded.split_whitespace().collect::<Vec<_>>().join(" "),
            expected,
            "{source:?}"
        );
    }
}

#[test]
fn malformed_text_is_rejected() {
    for source in [
        "#define F(a, a)",
        "#define F(a) #b",
        "#define F ## a",
        "#define F(a) a\nF(1, 2)",
        "#define F(a) a\nF(1",
        "#define F(a) . ## a\nF(x)",
        "#if 1/0\n#endif",
        "#if 1 2\n#endif",
        "#if 0\n#else\n#else\n#endif",
        "#defin A",
    ] {
        assert_eq!(expand(source), None, "{source:?}");
    }
}

/// Writes a program of few names, so that macros meet each other and themselves.
struct Generator {
    random: Rng,
    /// The number of parameters that each of [`NAMES`] has. The last may be `...`.
    arities: [Option<usize>; NAMES.len()],
}

const NAMES: [&str; 6] = ["A", "B", "C", "AB", "F", "G1"];
const PARAMETERS: [&str; 3] = ["x", "y", "z"];
const WORDS: [&str; 9] = ["add", "u32", "r", "G", "1", "16", "0x1e", "1.5", r#""a\\ b""#];
const SIGNS: [&str; 12] = [".", ".", "%", "+", "-", ";", "[", "]", "{", "::", "@", "!"];

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn text(&mut self, parameters: &[&'static str], depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..self.random.usize(..5) {
            let piece = match self.random.u8(..20) {
                0..5 if !parameters.is_empty() => self.pick(parameters).to_owned(),
                5 if !parameters.is_empty() => format!("#{}", self.pick(parameters)),
                6 | 7 if !parameters.is_empty() => {
                    let words = [parameters, &["A", "B", "G", "1"]].concat();
                    format!("{} ## {}", self.pick(&words), self.pick(&words))
                }
                8 if parameters.contains(&"__VA_ARGS__") && depth == 0 => {
                    match self.random.bool() {
                        true => format!("__VA_OPT__({})", self.text(parameters, 2)),
                        false => "(r, ## __VA_ARGS__)".to_owned(),
                    }
                }
                0..12 => self.call(parameters, depth),
                12..15 => self.pick(&WORDS).to_owned(),
                15 if depth < 2 => format!("({})", self.text(parameters, depth + 1)),
                _ => self.pick(&SIGNS).to_owned(),
            };
            // `%:` is a digraph, which no PTX has.
            let is_digraph = text.ends_with('%') && piece.starts_with(':');
            text += if is_digraph { " " } else { self.pick(&["", " ", " ", " /* , */ ", " \\\n"]) };
            text += &piece;
        }
        text
    }

    fn call(&mut self, parameters: &[&'static str], depth: u32) -> String {
        let index = self.random.usize(..NAMES.len());
        match self.arities[index].filter(|_| depth < 2 && self.random.u8(..8) > 0) {
            None => NAMES[index].to_owned(),
            Some(count) => {
                let count = if self.random.u8(..30) == 0 { self.random.usize(..4) } else { count };
                let arguments: Vec<_> =
                    (0..count).map(|_| self.text(parameters, depth + 1)).collect();
                format!("{}({})", NAMES[index], arguments.join(","))
            }
        }
    }

    fn define(&mut self, index: usize) -> String {
        let Some(count) = self.arities[index] else {
            return format!("#undef {0}\n#define {0} {1}\n", NAMES[index], self.text(&[], 0));
        };
        let mut parameters = PARAMETERS[..count].to_vec();
        if let Some(last) = parameters.last_mut().filter(|_| self.random.u8(..3) == 0) {
            *last = "__VA_ARGS__";
        }
        let list = parameters.join(", ").replace("__VA_ARGS__", "...");
        format!("#undef {0}\n#define {0}({list}) {1}\n", NAMES[index], self.text(&parameters, 0))
    }

    fn condition(&mut self, depth: u32) -> String {
        const BINARY: [&str; 18] = [
            "+", "-", "*", "/", "%", "<<", ">>", "<", "<=", ">", ">=", "==", "!=", "&", "^", "|",
            "&&", "||",
        ];
        match self.random.u8(if depth < 3 { 0..10 } else { 0..4 }) {
            0 => format!("defined {}", self.pick(&NAMES)),
            1 => format!("defined({})", self.pick(&["A", "F", "Q"])),
            2 | 3 => self
                .pick(&["0", "1", "2", "7u", "017", "0x7fffffffffffffff", "63", "Q", "N"])
                .into(),
            4 => format!("{} {}", self.pick(&["-", "!", "~", "+"]), self.condition(depth + 1)),
            5 => format!("({})", self.condition(depth + 1)),
            6 => {
                let [a, b, c] = [(); 3].map(|()| self.condition(depth + 1));
                format!("{a} ? {b} : {c}")
            }
            _ => format!(
                "{} {} {}",
                self.condition(depth + 1),
                self.pick(&BINARY),
                self.condition(depth + 1)
            ),
        }
    }

    fn lines(&mut self, depth: u32) -> String {
        let mut text = String::new();
        for _ in 0..self.random.usize(1..5) {
            let index = self.random.usize(..NAMES.len());
            text += &match self.random.u8(..12) {
                0 => self.define(index),
                1 => format!("#undef {}\n", NAMES[index]),
                2 | 3 if depth < 2 => {
                    let ([first, second], opening) =
                        ([(); 2].map(|()| self.condition(0)), self.random.u8(..4));
                    let [a, b, c] = [(); 3].map(|()| self.lines(depth + 1));
                    let first = if opening == 0 {
                        format!("ndef {}", NAMES[index])
                    } else {
                        format!(" {first}")
                    };
                    format!("#if{first}\n{a}#elif {second}\n{b}#else\n{c}#endif\n")
                }
                _ => format!("{} {}\n", self.call(&[], 0), self.text(&[], 0)),
            };
        }
        text
    }

    fn program(seed: u64) -> String {
        let mut random = Rng::with_seed(seed);
        let arities = [(); NAMES.len()].map(|()| random.usize(..6).checked_sub(2));
        let mut generator = Self { random, arities };
        let definitions: String = (0..NAMES.len()).map(|index| generator.define(index)).collect();
        format!("#define N (3 - 4)\n{definitions}{}", generator.lines(0))
    }
}

fn cpp(source: &str, arguments: &[&OsStr]) -> Option<String> {
    let mut command = Command::new("cpp");
    command
        .args(["-P", "-w", "-nostdinc"])
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command.spawn().expect("GNU cpp is installed");
    child.stdin.take().unwrap().write_all(source.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    output.status.success().then(|| String::from_utf8(output.stdout).unwrap())
}

/// Both the tokens of C and the words of PTX have to be the same, and so do the rejections.
#[test]
#[ignore = "needs cpp"]
fn generated_programs_agree_with_cpp() {
    let count = std::env::var("CPP_PROGRAMS").map_or(500, |it| it.parse().unwrap());
    let (mut accepted, mut differences) = (0, Vec::new());
    for source in (0..count).map(Generator::program) {
        let (ours, theirs) = (expand(&source), cpp(&source, &[]));
        accepted += u64::from(theirs.is_some());
        let tokens = |text| (c_tokens(text), ptx_tokens(text));
        if ours.as_deref().map(tokens) != theirs.as_deref().map(tokens) {
            differences.push(format!(
                "{source}-- ptxfmt:\n{}\n-- cpp:\n{}",
                ours.unwrap_or_default(),
                theirs.unwrap_or_default()
            ));
        }
    }
    println!("{count} programs, of which cpp accepts {accepted}; {} differ", differences.len());
    differences.sort_by_key(String::len);
    assert!(differences.is_empty(), "{}", differences[..differences.len().min(5)].join("\n====\n"));
    assert!(accepted > count / 3);
}

#[test]
#[ignore = "needs cpp, and folders in CPP_FOLDER and CPP_INCLUDE"]
fn files_agree_with_cpp() {
    let [folder, include] = ["CPP_FOLDER", "CPP_INCLUDE"].map(|it| std::env::var_os(it).expect(it));
    let paths = walkdir::WalkDir::new(folder).into_iter().map(|it| it.unwrap().into_path());
    let paths: Vec<_> = paths.filter(|it| it.extension() == Some("ptx".as_ref())).collect();
    for path in &paths {
        let (source, mut environment) = (std::fs::read(path).unwrap(), Environment::default());
        (environment.path, environment.include_paths) =
            (Some(path.clone()), vec![include.clone().into()]);
        let ours = Expansion::of(&source, Span::of(0..source.len()), &environment);
        let ours = ours.is_complete.then(|| str::from_utf8(ours.text()).unwrap());
        let theirs = cpp("", &["-I".as_ref(), &include, path.as_ref()]);
        assert!(ours.map(ptx_tokens) == theirs.as_deref().map(ptx_tokens), "{}", path.display());
    }
    println!("{} files agree", paths.len());
    assert!(!paths.is_empty());
}
