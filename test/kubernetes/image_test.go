//go:build linux

package kubernetes

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lull/test/lab"
)

func found(t *testing.T, path, pattern string) string {
	t.Helper()
	text, err := os.ReadFile("../../" + path)
	match := regexp.MustCompile("(?m)" + pattern).FindSubmatch(text)
	if match == nil {
		t.Fatalf("%s has no %s: %v", path, pattern, err)
	}
	return string(match[1])
}

// imageName is the one that make gives.
func imageName(t *testing.T) string {
	return found(t, "Makefile", `^IMAGE \?= (.*)\$\(RELEASE\)$`) + found(t, "Makefile", `^RELEASE := (.*)$`)
}

func TestChartNamesTheImageThatMakeBuilds(t *testing.T) {
	name := found(t, "packaging/chart/values.yaml", `^  repository: (.*)$`) + ":" + found(t, "packaging/chart/Chart.yaml", `^appVersion: (.*)$`)
	if name != imageName(t) {
		t.Errorf("the chart has %s, and make %s", name, imageName(t))
	}
}

func unpack(t *testing.T, archive []byte) map[string][]byte {
	files := map[string][]byte{}
	for reader := tar.NewReader(bytes.NewReader(archive)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		} else if err != nil {
			t.Fatal(err)
		}
		files[header.Name], _ = io.ReadAll(reader)
	}
}

func TestImageIsWholeAndRepeatable(t *testing.T) {
	dir := t.TempDir()
	program := filepath.Join(dir, "program")
	if err := os.WriteFile(program, []byte("code"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CA_BUNDLE", program)
	build := func(name string) []byte {
		lab.Run(t, "../../packaging/image.sh", program, "../../LICENSE", "arm64", "localhost/lull:1", filepath.Join(dir, name))
		archive, _ := os.ReadFile(filepath.Join(dir, name))
		return archive
	}
	archive := build("one.tar")
	if !bytes.Equal(archive, build("two.tar")) {
		t.Error("two builds differ")
	}
	type descriptor struct {
		Digest string
		Size   int
	}
	files := unpack(t, archive)
	blob := func(d descriptor) []byte {
		content := files["blobs/"+strings.Replace(d.Digest, ":", "/", 1)]
		if len(content) != d.Size || fmt.Sprintf("sha256:%x", sha256.Sum256(content)) != d.Digest {
			t.Fatalf("%+v has %d bytes, or another digest", d, len(content))
		}
		return content
	}
	var image struct {
		Manifests, Layers []descriptor
		Config            descriptor
	}
	var config struct {
		Architecture string
		Config       struct{ Entrypoint []string }
	}
	if json.Unmarshal(files["index.json"], &image) != nil || json.Unmarshal(blob(image.Manifests[0]), &image) != nil ||
		json.Unmarshal(blob(image.Config), &config) != nil || !json.Valid(files["manifest.json"]) {
		t.Fatalf("the archive holds bad JSON: %s", files["index.json"])
	}
	if layer := unpack(t, blob(image.Layers[0])); config.Architecture != "arm64" || string(layer[config.Config.Entrypoint[0][1:]]) != "code" {
		t.Errorf("%+v does not start the program", config)
	}
}
