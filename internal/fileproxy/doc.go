// Package fileproxy looks at files that a workload controls, without harm to the workload or to Lull.
//
// A file system may never answer, and a thread that waits for one can outlive SIGKILL and so keep its process
// from ending. A child process therefore makes the calls. If one takes too long, the child is killed and left
// behind, and that file system is refused for a while. Others are served by a new child.
//
// The child is this same executable, which the package's init turns aside. Paths must be absolute.
package fileproxy
