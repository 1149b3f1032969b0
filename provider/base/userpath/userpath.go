// Package userpath resolves paths as people type them. It is no API.
package userpath

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome does for a leading ~ what a shell would. ~USER is left alone, as
// is any path if there is no home folder.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return home + path[1:]
		}
	}
	return path
}

// Within returns the file that a path means when it is written in a file of folder.
func Within(folder, path string) string {
	if path = ExpandHome(path); path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(folder, path)
}

// Abbreviate spells a path as people know it, with ~ for the home folder.
func Abbreviate(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", home+"/") {
		return "~" + path[len(home):]
	}
	return path
}

// Exists reports whether a path leads to a file or a folder.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
