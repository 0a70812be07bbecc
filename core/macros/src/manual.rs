//! The manual's pages in rustdoc, where a link to a Markdown file would lead nowhere.

use syn::LitStr;

/// The text of a file that is named from the root of the package.
pub fn page(file: &LitStr) -> syn::Result<LitStr> {
    let root = std::path::PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let text = std::fs::read_to_string(root.join(file.value()))
        .map_err(|error| syn::Error::new(file.span(), error))?;
    let mut pieces = text.split("](");
    let linked = pieces.next().unwrap_or_default().to_owned();
    Ok(LitStr::new(&pieces.fold(linked, |linked, piece| linked + "](" + &redirect(piece)), file.span()))
}

/// Where the text begins with a page's file, its module takes the file's place.
fn redirect(text: &str) -> String {
    let is_name = |name: &str| name.chars().all(|letter| letter.is_ascii_lowercase() || letter == '-');
    match text.strip_prefix("docs/").unwrap_or(text).split_once(".md") {
        Some((name, rest)) if is_name(name) => format!("crate::guide::{}{rest}", name.replace('-', "_")),
        _ => text.to_owned(),
    }
}
