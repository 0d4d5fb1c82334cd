package render

import (
	"regexp"
	"strings"

	"lull/internal/render/doc"
	"lull/internal/text/plain"
)

const markdownBarWidth = 12

var (
	// The empty comments keep a name from becoming a link, a mention or a reference on a forge.
	markdownEscaper = strings.NewReplacer(
		`\`, `\\`, "`", "\\`", "|", `\|`, "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "~", `\~`, "$", `\$`,
		" -> ", " → ", "<", "&lt;", ">", "&gt;", "&", "&amp;", "#", `\#`,
		"@", "@<!---->", "://", ":<!---->//", "www.", "www<!---->.")
	listMarker = regexp.MustCompile(`^(\d*)([-+=.)])(\s|[-=]|$)`)
)

func escapeMarkdown(text string) string {
	escaped := markdownEscaper.Replace(strings.TrimSpace(plain.Text(text)))
	return listMarker.ReplaceAllString(escaped, `$1\$2$3`)
}

func markdown(document *doc.Document) string {
	var parts []string
	for i, sentence := range document.Summary {
		if sentence = escapeMarkdown(sentence); i == 0 {
			sentence = "**" + sentence + "**"
		}
		parts = append(parts, sentence+"\n")
	}
	for _, block := range document.Blocks {
		if block.Table != nil {
			parts = append(parts, markdownTable(block.Table))
			continue
		}
		var list strings.Builder
		for _, section := range block.Sections {
			list.WriteString("- **" + escapeMarkdown(section.Label) + ":**")
			lead := "\n  - "
			if len(section.Items) == 1 {
				lead = " "
			}
			for _, item := range section.Items {
				list.WriteString(lead + escapeMarkdown(item))
			}
			list.WriteString("\n")
		}
		parts = append(parts, list.String())
	}
	return strings.Join(parts, "\n")
}

func markdownTable(table *doc.Table) string {
	lines := make([]string, 2+len(table.Rows))
	for _, column := range table.Columns {
		lines[0] += "| " + escapeMarkdown(column.Heading) + " "
		if column.Text {
			lines[1] += "|:--"
		} else {
			lines[1] += "|--:"
		}
	}
	hasBars := false
	for i, row := range table.Rows {
		hasBars = hasBars || row.Bar != 0
		for _, cell := range row.Cells {
			if cell = escapeMarkdown(cell); row.Total && cell != "" {
				cell = "*" + cell + "*"
			}
			lines[2+i] += "| " + cell + " "
		}
	}
	if hasBars {
		lines[0], lines[1] = lines[0]+"| ", lines[1]+"|:--"
		for i, row := range table.Rows {
			lines[2+i] += "| " + bar(row.Bar, markdownBarWidth) + " "
		}
	}
	return strings.Join(lines, "|\n") + "|\n"
}
