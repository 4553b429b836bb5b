//! Whole programs, made from the rules' examples. The fuzz targets use them too.

use std::sync::LazyLock;

const HEADER: &str = ".version 9.0\n.target sm_100a\n.address_size 64\n";
const REGISTERS: &str = ".reg .pred %p<9>; .reg .b16 %h<9>; .reg .b32 %r<9>; .reg .b64 %rd<9>; \
                         .reg .f32 %f<9>; .reg .f64 %fd<9>;";

/// Gives an example the header, the kernel and the registers that it leaves out.
pub fn completed(example: &str) -> String {
    let has = |words: &[&str]| words.iter().any(|word| example.contains(word));
    if has(&[".version", ".target"]) {
        example.to_owned()
    } else if has(&[".entry", ".func", ".file"]) {
        format!("{HEADER}{example}")
    } else {
        format!("{HEADER}.entry k()\n{{\n{REGISTERS}\n{{\n{example}}}\n}}\n")
    }
}

const LABELS: usize = 4;
/// The first differs between threads, and the second does not.
const PREDICATES: &str = ".reg .pred %when<2>; .reg .u32 %who<2>;
mov.u32 %who0, %tid.x; setp.lt.u32 %when0, %who0, 16;
mov.u32 %who1, %ctaid.x; setp.eq.u32 %when1, %who1, 0;\n";
const GUARDS: &[&str] = &["", "@%when0 ", "@!%when0 ", "@%when1 "];
const NUMBERS: &[&str] = &[
    "0",
    "1",
    "2",
    "3",
    "8",
    "32",
    "64",
    "1024",
    "2147483648",
    "4294967295",
    "9223372036854775807",
    "9223372036854775808",
    "18446744073709551615",
];

/// A module, cut at the instructions of its last function.
struct Example {
    /// The text before each instruction, and the instruction.
    steps: Vec<(String, String)>,
    rest: String,
}

static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| {
    let rules = ptxfmt::rules().filter(|rule| !rule.name.starts_with("asm-"));
    rules.flat_map(|rule| [rule.bad, rule.good]).filter_map(|it| cut(&completed(it))).collect()
});

fn cut(text: &str) -> Option<Example> {
    let (module, mut steps, mut end) = (ptxfmt::parse(text.as_bytes()), Vec::new(), 0);
    for range in module.functions().last()?.instructions().map(|it| it.span().range()) {
        steps.push((text[end..range.start].to_owned(), text[range.clone()].to_owned()));
        end = range.end;
    }
    let is_valid =
        ptxfmt::lint(text.as_bytes(), ptxfmt::Selection::named("spec").unwrap()).is_empty();
    (is_valid && !steps.is_empty()).then(|| Example { steps, rest: text[end..].to_owned() })
}

fn pick<T>(items: &[T], choice: u8) -> &T {
    &items[usize::from(choice) % items.len()]
}

/// Changes one constant, or the number of one register.
fn renumber(instruction: &str, which: u8, choice: u8) -> String {
    let is_word = |it: char| it.is_ascii_alphanumeric() || "%_.:$".contains(it);
    let mut words: Vec<_> =
        instruction.split_inclusive(|it| !is_word(it)).map(str::to_owned).collect();
    let index = usize::from(which) % words.len();
    let word = words[index].trim_end_matches(|it| !is_word(it));
    let stem = word.trim_end_matches(|it: char| it.is_ascii_digit());
    let number = match stem {
        _ if stem == word => return instruction.to_owned(),
        "" => *pick(NUMBERS, choice),
        _ if stem.starts_with('%') => *pick(&["1", "2", "3"], choice),
        _ => return instruction.to_owned(),
    };
    let range = stem.len()..word.len();
    words[index].replace_range(range, number);
    words.concat()
}

/// An example with instructions moved, borrowed, guarded and jumped over. Most stay valid.
pub fn variant(choices: &[u8]) -> String {
    let (&first, edits) = choices.split_first().unwrap_or((&0, &[]));
    let example = pick(&EXAMPLES, first);
    let (mut steps, mut labels) = (example.steps.clone(), [0; LABELS]);
    for &[edit, place, a, b] in edits.as_chunks().0 {
        let place = usize::from(place) % steps.len();
        let (label, guard) = (usize::from(a) % LABELS, pick(GUARDS, b));
        let new = match edit % 7 {
            0 => pick(&steps, a).1.clone(),
            1 => pick(&pick(&EXAMPLES, a).steps, b).1.clone(),
            2 => format!("{guard}bra TO_{label};"),
            3 => format!("{guard}{}", pick(&["ret;", "bar.sync 0;", "trap;"], a)),
            4 => {
                labels[label] = place;
                continue;
            }
            5 => {
                steps[place].1 = renumber(&steps[place].1, a, b);
                continue;
            }
            _ => {
                // It is taken out, or given a guard.
                let old = &mut steps[place].1;
                let is_kept = old.ends_with(';') && !old.starts_with('@') && !guard.is_empty();
                *old = if is_kept { format!("{guard}{old}") } else { " ".to_owned() };
                continue;
            }
        };
        steps.insert(place + 1, ("\n".to_owned(), new));
    }
    let mut text = String::new();
    for (index, (before, instruction)) in steps.iter().enumerate() {
        text.extend([before.as_str(), if index == 0 { PREDICATES } else { "" }]);
        text.extend((0..LABELS).filter(|&it| labels[it] == index).map(|it| format!("TO_{it}:\n")));
        text.push_str(instruction);
    }
    text + &example.rest
}
