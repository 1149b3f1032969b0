package proc

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// systemGroup is a job object, which Windows empties when its last handle
// closes, however this program ends.
type systemGroup struct {
	job    windows.Handle
	leader *os.Process
}

func start(cmd *exec.Cmd) (systemGroup, error) {
	job, err := newJob()
	if err != nil {
		return systemGroup{}, fmt.Errorf("create a job object: %w", err)
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW
	if err := cmd.Start(); err != nil {
		_ = windows.CloseHandle(job)
		return systemGroup{}, err
	}
	// This fails if the child has already exited; kill then has the leader alone.
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return systemGroup{job: job, leader: cmd.Process}, nil
}

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

// terminate has nothing to wait for: a process without a console cannot be asked to end.
func (systemGroup) terminate() bool { return false }

func (systemGroup) alive() bool { return false }

func (g systemGroup) kill() {
	_ = windows.TerminateJobObject(g.job, 1)
	_ = windows.CloseHandle(g.job)
	_ = g.leader.Kill()
}
