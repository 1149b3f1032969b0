//go:build !linux

package ballast

func useHugePages() (stop func()) { return func() {} }
