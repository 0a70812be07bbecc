//! Brackets and indentation. `«` and `»` mark brackets that only an operand needs.

/// An expression that is no operand.
pub fn bare(text: String) -> String {
    let mut depth = 0;
    let close = text.find(|c| {
        depth += i32::from(c == '«') - i32::from(c == '»');
        depth == 0
    });
    match text.strip_prefix('«').and_then(|rest| rest.strip_suffix('»')) {
        Some(inner) if close == Some('«'.len_utf8() + inner.len()) => inner.to_owned(),
        _ => text,
    }
}

/// Indents each line by the braces that are open.
pub fn finish(text: &str) -> String {
    let mut finished = String::new();
    let mut depth = 0;
    for line in text.replace('«', "(").replace('»', ")").lines() {
        let indent = if line.is_empty() { 0 } else { depth - usize::from(line.starts_with('}')) };
        finished += &format!("{}{line}\n", "    ".repeat(indent));
        let code = line.replace("b'{'", "").replace("b'}'", "");
        depth = depth + code.matches('{').count() - code.matches('}').count();
    }
    finished
}
