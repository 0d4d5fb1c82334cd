package html

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"

	"lull/internal/text/plain"
)

//go:embed assets
var assets embed.FS

// scripts are ES modules, each after those that it imports.
var scripts = []string{"data.js", "dom.js", "format.js", "window.js", "tree.js", "flame.js", "plots.js", "timeline.js", "main.js"}

func asset(name string) string {
	content, err := fs.ReadFile(assets, "assets/"+name)
	if err != nil {
		panic(err) // the assets are compiled in
	}
	return string(content)
}

// script joins the modules into one, since a page that is one file has nothing to import from.
var script = sync.OnceValue(func() string {
	linkage := regexp.MustCompile(`(?m)^import .*;\n|^export `)
	joined := "/* uPlot\n" + asset("uplot/LICENSE") + "*/\n" + asset("uplot/uPlot.iife.min.js")
	for _, name := range scripts {
		joined += "\n" + linkage.ReplaceAllString(asset(name), "")
	}
	return joined
})

var style = sync.OnceValue(func() string {
	return asset("uplot/uPlot.min.css") + "\n" + Theme() + asset("page.css")
})

// Theme returns the CSS that other pages need to look like this one: its
// variables, light and dark, and --cause on any element with a data-cause.
func Theme() string { return asset("theme.css") + causeRules() }

// Policy returns the Content-Security-Policy that every page carries, for a
// server to send as a header too. It allows the page's own script and style alone.
func Policy() string {
	return fmt.Sprintf("default-src 'none'; script-src %s; style-src %s; img-src data:; base-uri 'none'; form-action 'none'", Hash(script()), Hash(style()))
}

// Hash names an inline style or script in a security policy.
func Hash(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var layout = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"script":   func() template.JS { return template.JS(script()) },
		"style":    func() template.CSS { return template.CSS(style()) },
		"byReason": byReason,
		"policy":   Policy,
		"text":     func(text any) string { return plain.Text(fmt.Sprint(text)) },
		"prose": func(text string) string {
			return strings.ReplaceAll(plain.BindUnits(plain.Text(text)), " -> ", "\u00a0→\u00a0")
		},
		"percent": func(ratio float64) string { return fmt.Sprintf("%.2f%%", 100*ratio) },
	}).Parse(regexp.MustCompile(`\n\s+`).ReplaceAllString(asset("page.html"), "\n")))
})

func (p *page) write(w io.Writer) error {
	p.Title = p.Views[0].Headline
	p.addFlames()
	var content bytes.Buffer
	if err := layout().Execute(&content, p); err != nil {
		return err
	}
	_, err := content.WriteTo(w)
	return err
}
