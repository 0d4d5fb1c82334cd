// Package recorder is what the commands that record have in common: the output
// file, the terminal's signals and the progress line. It works on Linux only.
package recorder
