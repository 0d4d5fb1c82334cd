package render

import (
	"math"
	"slices"
	"strings"

	"lull/analyze/cause"
	"lull/internal/render/doc"
	"lull/internal/text/plain"
)

// Widths, in columns.
const (
	screenWidth = 80
	labelWidth  = 8
	barWidth    = 20
	gap         = "  "
)

// A pen styles text if it is true.
type pen bool

const (
	bold  = "1"
	faint = "2"
)

var groupStyles = map[string]string{cause.GroupCPU: "33", cause.GroupReady: "35", cause.GroupIdle: "34"}

func (p pen) style(code, text string) string {
	if !bool(p) || code == "" || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func text(document *doc.Document, p pen) string {
	var lines []string
	for _, sentence := range document.Summary {
		for _, line := range plain.Wrap(plain.Text(sentence), screenWidth) {
			lines = append(lines, p.style(bold, line))
		}
	}
	for _, block := range document.Blocks {
		lines = append(lines, "")
		if block.Table != nil {
			lines = append(lines, tableLines(block.Table, p)...)
		}
		for _, section := range block.Sections {
			lines = append(lines, sectionLines(section, p)...)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func sectionLines(section doc.Section, p pen) []string {
	const room = screenWidth - labelWidth
	var lines []string
	for _, item := range section.Items {
		command := section.HasCommand(item)
		item = plain.Text(item)
		switch {
		case plain.Width(item) <= room:
			lines = append(lines, item)
		case command:
			lines = append(lines, continued(item, room)...)
		default:
			first := plain.Wrap(item, room)[0]
			lines = append(lines, first)
			for _, line := range plain.Wrap(strings.TrimPrefix(item[len(first):], " "), room-len(gap)) {
				lines = append(lines, gap+line)
			}
		}
	}
	for i := range lines {
		label := ""
		if i == 0 {
			label = section.Label
		}
		lines[i] = p.style(bold, label) + spaces(max(1, labelWidth-plain.Width(label))) + lines[i]
	}
	return lines
}

// continued breaks a command before its redirection, so that it can still be pasted into a shell.
func continued(command string, room int) []string {
	at := strings.LastIndex(command, " > /")
	if at < 0 || plain.Width(command[:at]) > room-2 {
		return []string{command}
	}
	return []string{command[:at] + ` \`, command[at+1:]}
}

func spaces(count int) string { return strings.Repeat(" ", max(0, count)) }

func tableLines(table *doc.Table, p pen) []string {
	headings := doc.Row{}
	for _, column := range table.Columns {
		headings.Cells = append(headings.Cells, column.Heading)
	}
	rows := append([]doc.Row{headings}, table.Rows...)
	widths, spare := columnWidths(rows)
	lines := make([]string, len(rows))
	for i, row := range rows {
		var line strings.Builder
		for column, cell := range row.Cells {
			cell = shortCell(plain.Text(cell), widths[column])
			if padding := spaces(widths[column] - plain.Width(cell)); table.Columns[column].Text {
				line.WriteString(gap + cell + padding)
			} else {
				line.WriteString(gap + padding + cell)
			}
		}
		if drawn := bar(row.Bar, min(barWidth, spare-len(gap))); drawn != "" {
			lines[i] = line.String() + gap + p.style(groupStyles[row.Cause.Group()], drawn)
		} else if lines[i] = strings.TrimRight(line.String(), " "); i == 0 || row.Total {
			lines[i] = p.style(faint, lines[i])
		}
	}
	return lines
}

// shortCell never cuts a figure in two, which would make 90% read as 9.
func shortCell(cell string, width int) string {
	if plain.Width(cell) <= width {
		return cell
	}
	return strings.TrimRight(strings.TrimSuffix(plain.Shorten(cell, width), "…"), "0123456789.,") + "…"
}

// columnWidths narrows the widest columns until the table fits, and returns the room that is left.
func columnWidths(rows []doc.Row) (widths []int, spare int) {
	widths = make([]int, len(rows[0].Cells))
	for _, row := range rows {
		for column, cell := range row.Cells {
			widths[column] = min(screenWidth, max(widths[column], plain.Width(plain.Text(cell))))
		}
	}
	spare = screenWidth
	for _, width := range widths {
		spare -= len(gap) + width
	}
	for ; spare < 0; spare++ {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths, spare
}

// bar draws a share of width columns; a negative share is drawn hollow.
func bar(share float64, width int) string {
	length := math.Round(min(1, math.Abs(share)) * float64(width))
	if !(length > 0) {
		return ""
	}
	if share < 0 {
		return strings.Repeat("░", int(length))
	}
	return strings.Repeat("█", int(length))
}
