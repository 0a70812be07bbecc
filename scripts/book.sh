#!/usr/bin/env bash
# Builds the manual in target/book. It fails on a warning, a page that SUMMARY.md lacks, and a broken link or anchor.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source-path=SCRIPTDIR source=env.sh
. scripts/env.sh
PATH=$EINKORN_TOOLCHAINS/mdbook/bin:$EINKORN_TOOLCHAINS/lychee/bin:$PATH
book=$(realpath -m "${CARGO_TARGET_DIR:-target}/book")
status=0

complain() {
    echo "book.sh: $*" >&2
    status=1
}

if ! hash mdbook lychee; then
    complain "scripts/toolchains.sh installs mdbook and lychee"
    exit 1
fi

mapfile -t pages < <(find docs -name '*.md' ! -name SUMMARY.md | sort)
for page in "${pages[@]}"; do
    grep -qF "](${page#docs/})" docs/SUMMARY.md || complain "docs/SUMMARY.md lacks $page"
done

# A warning does not change mdBook's exit status.
warnings=$(MDBOOK_LOG=warn mdbook build --dest-dir "$book" 2>&1) || status=1
[[ -z $warnings ]] || complain "$warnings"

# Pages are read both as Markdown and as the book, which makes its own anchors and has no file from outside docs/.
lychee --offline --include-fragments --no-progress --exclude-path '/(404|print)\.html$' \
    README.md CHANGELOG.md "${pages[@]}" "$book/**/*.html" || complain "the check of links failed"

((status != 0)) || echo "the manual is at $book/index.html"
exit $status
