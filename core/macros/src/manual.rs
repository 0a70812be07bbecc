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

/// Where the text begins with the path of a page, its module takes the path's place.
fn redirect(text: &str) -> String {
    let is_local =
        |path: &str| path.chars().all(|letter| letter.is_ascii_lowercase() || "-./".contains(letter));
    match text.split_once(".md") {
        Some((path, rest)) if is_local(path) => {
            let name = path.rsplit('/').next().unwrap_or(path);
            format!("crate::guide::{}{rest}", name.replace('-', "_"))
        }
        _ => text.to_owned(),
    }
}
