// Package cases holds tests that cause one slowdown for real and check what the built binary says of it.
package cases
