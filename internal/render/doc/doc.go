// Package doc decides what a report says, and in which order. The text,
// Markdown and HTML forms only lay it out. Its strings are not yet escaped.
package doc

import (
	"slices"

	"lull/analyze/cause"
)

// A Document is a verdict and the blocks that support it.
type Document struct {
	Summary []string
	Blocks  []Block

	estimatesNoted bool
}

// A Block is a table, or else a group of sections.
type Block struct {
	Table    *Table
	Sections []Section
}

// A Section is a short label and the sentences under it.
type Section struct {
	Label string
	Items []string
	// Commands lists the items that are to be pasted into a shell.
	Commands []string
}

// HasCommand reports whether an item is one of the Commands.
func (s Section) HasCommand(item string) bool { return slices.Contains(s.Commands, item) }

// The labels that a form may treat specially.
const (
	// Try holds commands, which must survive being copied.
	Try     = "Try"
	Why     = "Why"
	Changed = "Changed"
	Note    = "Note"
	Range   = "Range"
)

// A Table has a row of headings and rows of as many cells.
type Table struct {
	Columns []Column
	Rows    []Row
}

// A Column holds figures, unless it is marked as Text.
type Column struct {
	Heading string
	Text    bool
}

// A Row is one line of a Table.
type Row struct {
	Cells []string
	// Bar is the length of the row's bar, where 1 is the longest. It may be negative.
	Bar float64
	// Cause gives the bar its colour.
	Cause cause.Cause
	// Total marks a row that sums others.
	Total bool
}

// Detail asks for more than fits one screen.
type Detail struct {
	// Flat adds a table of functions, and Threads each thread's ledger and the chain of waits.
	Flat, Threads bool
	// Devices adds every kind of request to every device, with histograms.
	Devices bool
	// By adds the long tables of files, sockets, locks or processes.
	By []By
	// All adds both, and folds or cuts no list.
	All bool
}

func (d *Document) addTable(table *Table) {
	if table != nil && len(table.Rows) > 0 {
		d.Blocks = append(d.Blocks, Block{Table: table})
	}
}

func (d *Document) addSections(sections ...Section) {
	if sections = filled(sections); len(sections) > 0 {
		d.Blocks = append(d.Blocks, Block{Sections: sections})
	}
}

func filled(sections []Section) []Section {
	var kept []Section
	for _, section := range sections {
		if len(section.Items) > 0 {
			kept = append(kept, section)
		}
	}
	return kept
}

// newTable starts a table whose first column is text and whose others are figures.
func newTable(first string, figures ...string) *Table {
	table := &Table{Columns: []Column{{first, true}}}
	for _, heading := range figures {
		table.Columns = append(table.Columns, Column{Heading: heading})
	}
	return table
}

func (t *Table) add(cells ...string) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// dropEmptyColumns removes the columns that no row fills.
func (t *Table) dropEmptyColumns() *Table {
	for column := len(t.Columns) - 1; column > 0; column-- {
		used := false
		for _, row := range t.Rows {
			used = used || row.Cells[column] != ""
		}
		if used {
			continue
		}
		t.Columns = append(t.Columns[:column], t.Columns[column+1:]...)
		for i, row := range t.Rows {
			t.Rows[i].Cells = append(row.Cells[:column], row.Cells[column+1:]...)
		}
	}
	return t
}
