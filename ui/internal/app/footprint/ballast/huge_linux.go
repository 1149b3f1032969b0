package ballast

import (
	"runtime"
	"syscall"
	"unsafe"
)

// useHugePages asks for huge pages under the next part of the heap. Thousands of
// first touches of small ones slow the start. It is only advice, so
// a refusal does not matter.
func useHugePages() (stop func()) {
	const size = 16 << 20
	start := uintptr(unsafe.Pointer(unsafe.SliceData(make([]byte, size))))
	advise := func(advice uintptr) { _, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, size, advice) }
	advise(syscall.MADV_HUGEPAGE)
	runtime.GC() // frees the stretch, for what is allocated next
	return func() { advise(syscall.MADV_NOHUGEPAGE) }
}
