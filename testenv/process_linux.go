package testenv

import "syscall"

// The child gets a process group of its own, so that Ctrl-C reaches only the
// parent, which decides how to stop it.
func dieWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
