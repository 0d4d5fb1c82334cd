//go:build linux

package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/russross/blackfriday/v2"

	"lull/analyze/cause"
)

const repository = "../.."

// A page is what the tests need of one file of the manual.
type page struct {
	path                          string
	blocks, spans, links, anchors []string
}

func readPage(t *testing.T, path string) page {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	p := page{path: path}
	parser := blackfriday.New(blackfriday.WithExtensions(blackfriday.Tables | blackfriday.FencedCode | blackfriday.AutoHeadingIDs))
	parser.Parse(text).Walk(func(node *blackfriday.Node, entering bool) blackfriday.WalkStatus {
		switch {
		case !entering:
		case node.Type == blackfriday.CodeBlock:
			p.blocks = append(p.blocks, string(node.Literal))
		case node.Type == blackfriday.Code:
			p.spans = append(p.spans, string(node.Literal))
		case node.Type == blackfriday.Link, node.Type == blackfriday.Image:
			p.links = append(p.links, string(node.Destination))
		case node.Type == blackfriday.Heading:
			p.anchors = append(p.anchors, node.HeadingID)
		}
		return blackfriday.GoToNext
	})
	return p
}

// manual returns the README, and then the pages in docs.
func manual(t *testing.T) (pages []page) {
	t.Helper()
	paths, _ := filepath.Glob(repository + "/docs/*.md") // the pattern is valid
	for _, path := range append([]string{repository + "/README.md"}, paths...) {
		pages = append(pages, readPage(t, path))
	}
	return pages
}

func TestManualLinksResolve(t *testing.T) {
	for _, p := range manual(t) {
		for _, link := range p.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := p.path
			if file != "" {
				target = filepath.Join(filepath.Dir(p.path), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", p.path, err)
			} else if anchor != "" && !slices.Contains(readPage(t, target).anchors, anchor) {
				t.Errorf("%s: there is no heading for %s", p.path, link)
			}
		}
	}
}

func TestManualListsEveryPageAndCause(t *testing.T) {
	pages := manual(t)
	for _, p := range pages[1:] {
		if link := "docs/" + filepath.Base(p.path); !slices.Contains(pages[0].links, link) {
			t.Errorf("the README does not link to %s", link)
		}
	}
	listed := readPage(t, repository+"/docs/causes.md").spans
	for _, c := range cause.All() {
		if importedOnly := c == cause.Unlisted || c == cause.Unsplit; !importedOnly && !slices.Contains(listed, string(c)) {
			t.Errorf("causes.md lacks %s", c)
		}
	}
}
