#!/bin/sh
# Usage: share.sh LULL DIR
# Makes DIR anew with what goes in PREFIX/share. LULL was built with the tag "manuals".
set -eu
lull=$1 share=$2.new
rm -rf "$share"
mkdir -p "$share/man/man1" "$share/doc/lull" \
	"$share/bash-completion/completions" "$share/zsh/site-functions" "$share/fish/vendor_completions.d"

cp -R packaging/examples "$share/doc/lull/"
"$lull" manuals "$share/man/man1"
gzip -9n "$share"/man/man1/*.1
"$lull" completion bash >"$share/bash-completion/completions/lull"
"$lull" completion zsh >"$share/zsh/site-functions/_lull"
"$lull" completion fish >"$share/fish/vendor_completions.d/lull.fish"

# The program is static, so the notices of the libraries and web assets in it travel with it.
notice() {
	printf '\n==== %s ====\n\n' "$1"
	cat "$2"
}
modules=$("${GO:-go}" list -buildvcs=false -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/lull)
{
	cat LICENSE
	echo "$modules" | sort -u | while read -r module dir; do
		for file in "$dir"/LICENSE* "$dir"/NOTICE*; do
			if [ -f "$file" ]; then notice "$module" "$file"; fi
		done
	done
	find internal -iname '*license*' -type f | sort | while read -r file; do notice "$file" "$file"; done
} >"$share/doc/lull/copyright"

rm -rf "$2"
mv "$share" "$2"
