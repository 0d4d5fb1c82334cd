#!/bin/sh
# Usage: oci.sh ROOT ARCH NAME:TAG ENTRYPOINT OUT
# Writes the folder ROOT as an image of one layer. OUT is an OCI archive, which older Docker can load too.
# The same files always give the same digest.
set -eu
umask 022
root=$1 arch=$2 name=$3 entrypoint=$4 out=$5
layout=$(mktemp -d)
trap 'rm -rf "$layout"' EXIT
mkdir -p "$layout/blobs/sha256"

archive() { tar -C "$1" --owner=0 --group=0 --numeric-owner --sort=name --mtime=@0 --transform='s|^\./||' -cf - .; }

# store keeps its input as a blob, and prints its digest.
store() {
	cat >"$layout/new"
	sum=$(sha256sum "$layout/new" | cut -d' ' -f1)
	mv "$layout/new" "$layout/blobs/sha256/$sum"
	echo "$sum"
}

# describe TYPE DIGEST prints the fields of a descriptor.
describe() {
	printf '"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %d' "$1" "$2" "$(wc -c <"$layout/blobs/sha256/$2")"
}

archive "$root" >"$layout/layer"
layer=$(store <"$layout/layer")
rm "$layout/layer"
platform="\"architecture\": \"$arch\", \"os\": \"linux\""
config=$(store <<END
{$platform, "config": {"Entrypoint": ["$entrypoint"], "Env": ["PATH=/usr/bin:/bin"], "WorkingDir": "/tmp"},
 "rootfs": {"type": "layers", "diff_ids": ["sha256:$layer"]}}
END
)
manifest=$(store <<END
{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
 "config": {$(describe config.v1+json "$config")}, "layers": [{$(describe layer.v1.tar "$layer")}]}
END
)
cat >"$layout/index.json" <<END
{"schemaVersion": 2, "manifests": [{$(describe manifest.v1+json "$manifest"), "platform": {$platform},
 "annotations": {"io.containerd.image.name": "$name", "org.opencontainers.image.ref.name": "$name"}}]}
END
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
echo "[{\"Config\": \"blobs/sha256/$config\", \"RepoTags\": [\"$name\"], \"Layers\": [\"blobs/sha256/$layer\"]}]" >"$layout/manifest.json"
archive "$layout" >"$out"
