// Package junit writes the test reports that CI services read. It is no API.
package junit

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/textfile"
)

// A Test is one test case. It passed if it has no Failure, Error or Skipped.
type Test struct {
	Class, Name             string
	Took                    time.Duration
	Failure, Error, Skipped string
	Output                  string
}

type report struct {
	XMLName xml.Name `xml:"testsuites"`
	Suite   suite    `xml:"testsuite"`
}

type suite struct {
	Name     string     `xml:"name,attr"`
	Tests    int        `xml:"tests,attr"`
	Failures int        `xml:"failures,attr"`
	Errors   int        `xml:"errors,attr"`
	Skipped  int        `xml:"skipped,attr"`
	Cases    []testCase `xml:"testcase"`
}

type testCase struct {
	Class   string   `xml:"classname,attr"`
	Name    string   `xml:"name,attr"`
	Seconds string   `xml:"time,attr"`
	Failure *problem `xml:"failure"`
	Error   *problem `xml:"error"`
	Skipped *problem `xml:"skipped"`
	Output  string   `xml:"system-out,omitempty"`
}

type problem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// counted returns text as a problem and adds it to count, unless it is empty.
func counted(text string, count *int) *problem {
	if text == "" {
		return nil
	}
	*count++
	first, _, _ := strings.Cut(text, "\n")
	return &problem{first, text}
}

// Check says beforehand why a report could not go to path. It lets only an XML file be replaced, so that a
// mistyped path cannot overwrite an eval file.
func Check(path string) error {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && filepath.Ext(path) != ".xml" {
		if old, _ := textfile.Read(path, 64<<20); !strings.HasPrefix(old, "<") { // One that cannot be read is not known to be XML.
			return fmt.Errorf("%s is not a JUnit report, so it is left as it is; give --junit another name", path)
		}
	}
	return nil
}

// Write saves the tests as one suite.
func Write(path, name string, tests []Test) error {
	if err := Check(path); err != nil {
		return err
	}
	s := suite{Name: name, Tests: len(tests)}
	for _, t := range tests {
		c := testCase{
			t.Class, t.Name, fmt.Sprintf("%.3f", t.Took.Seconds()),
			counted(t.Failure, &s.Failures), counted(t.Error, &s.Errors), counted(t.Skipped, &s.Skipped), t.Output,
		}
		s.Cases = append(s.Cases, c)
	}
	data, err := xml.MarshalIndent(report{Suite: s}, "", "  ")
	if err == nil {
		err = os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, data), 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}
