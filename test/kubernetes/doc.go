// Package kubernetes tries the container image and the Helm chart on a real control plane, whose node is a guest.
package kubernetes
