//! Points to where the two sides of a failed `assert_eq!` part, which may be millions of elements in.

/// Bytes that are kept on each side of the difference.
const CONTEXT: usize = 100;

/// The message, with long values cut down to the part around their first difference.
pub(crate) fn focus(message: &str) -> String {
    let sides = message.split_once("\n  left: ").and_then(|(head, rest)| {
        let (left, rest) = rest.split_once("\n right: ")?;
        Some((head, left, rest.split_at(rest.find('\n').unwrap_or(rest.len()))))
    });
    let Some((head, left, (right, tail))) = sides.filter(|(_, left, (right, _))| left != right) else {
        return message.to_owned();
    };
    let common = left.bytes().zip(right.bytes()).take_while(|(a, b)| a == b).count();
    let head =
        window(&head.replacen("assertion `left == right` failed", "the values differ", 1), 3 * CONTEXT, 3);
    let position = match position(&left.as_bytes()[..common]) {
        path if path.is_empty() => String::new(),
        path => format!("\n first difference at {path}"),
    };
    format!(
        "{head}\n  left: {}\n right: {}{position}{tail}",
        window(left, common, 1),
        window(right, common, 1)
    )
}

/// The subscripts and tuple fields that lead to the end of this start of a value's `Debug` text.
fn position(start: &[u8]) -> String {
    let mut open = Vec::new();
    for &byte in start {
        match (byte, open.last_mut()) {
            (b'[' | b'(' | b'{', _) => open.push((byte, 0)),
            (b']' | b')' | b'}', _) => _ = open.pop(),
            (b',', Some((_, count))) => *count += 1,
            // Brackets and commas in a string say nothing of the value's shape.
            (b'"', _) => return String::new(),
            _ => {}
        }
    }
    let step = |(bracket, count): (u8, usize)| match bracket {
        b'[' => format!("[{count}]"),
        _ => format!(".{count}"),
    };
    open.into_iter().map(step).collect()
}

fn window(text: &str, centre: usize, widths: usize) -> String {
    let start = text.floor_char_boundary(centre.saturating_sub(widths * CONTEXT));
    let end = text.floor_char_boundary(centre + widths * CONTEXT);
    let cut = |was: bool| if was { "…" } else { "" };
    format!("{}{}{}", cut(start > 0), &text[start..end], cut(end < text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::panics::catch;

    fn focused<T: PartialEq + std::fmt::Debug>(left: T, right: T) -> String {
        focus(&catch(|| assert_eq!(left, right, "for the input 5")).unwrap_err())
    }

    #[test]
    fn a_long_value_is_cut_around_the_difference() {
        let expected: Vec<_> = (0..100_000).map(|k| (k, [1, 2])).collect();
        let mut got = expected.clone();
        got[70_000].1[1] = 9;
        let message = focused(got, expected);
        for part in ["for the input 5", "(70000, [1, 9])", "(70000, [1, 2])", "at [70000].1[1]\nat ", file!()]
        {
            assert!(message.contains(part), "{part} in {message}");
        }
        assert!(message.len() < 700, "{message}");
    }

    #[test]
    fn short_values_and_other_messages_are_whole() {
        assert!(focused(1, 2).starts_with("the values differ: for the input 5\n  left: 1\n right: 2\nat "));
        assert!(focused(vec![1], vec![1, 2]).contains("  left: [1]\n right: [1, 2]\n"));
        assert_eq!(focus("out of memory"), "out of memory");
    }

    #[test]
    fn text_is_cut_between_characters() {
        let message = focused(format!("[{}é", "ü".repeat(999)), format!("[{}è", "ü".repeat(999)));
        assert!(message.contains("üé") && message.contains("üè") && !message.contains("difference at"));
    }
}
