// Package e2e tests the built binary as a user would run it. It holds only tests.
package e2e
