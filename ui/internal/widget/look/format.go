package look

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration writes a time span in few cells: "41 ms", "1.3 s", "2m 05s".
func Duration(d time.Duration) string {
	switch d = max(d, 0); {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Truncate(100*time.Millisecond).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm %02ds", d/time.Minute, d%time.Minute/time.Second)
	}
	return fmt.Sprintf("%dh %02dm", d/time.Hour, d%time.Hour/time.Minute)
}

// Count writes a number in few cells: "212", "1.9k", "32k", "1.2M".
func Count(n int) string { return scaled(n, "", "k", "M", "G") }

// Window writes a model's window as its makers name it: 32,768 and 32,000 tokens are both "32k".
func Window(tokens int) string {
	const k = 1024
	if tokens%k == 0 && tokens%1000 != 0 {
		tokens = tokens / k * 1000
	}
	return Count(tokens)
}

// Bytes writes a size: "212 B", "1.9 kB", "10 MB".
func Bytes(n int) string { return scaled(n, " B", " kB", " MB", " GB") }

// Percent writes how much of a total is done, from "0%" to "100%".
func Percent(done, total float64) string {
	return fmt.Sprintf("%.0f%%", 100*min(max(done/total, 0), 1))
}

func scaled(n int, units ...string) string {
	value := float64(n)
	for len(units) > 1 && value >= 999.5 {
		value, units = value/1000, units[1:]
	}
	decimals := 0
	if value < 10 {
		decimals = 1
	}
	return strings.TrimSuffix(strconv.FormatFloat(value, 'f', decimals, 64), ".0") + units[0]
}

// Plural writes a count with its regular noun: "1 line", "3 lines".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// JSON colours one clean line of JSON. It never fails: a line may be a fragment.
func (l *Look) JSON(line string) string {
	var b strings.Builder
	for line != "" {
		var style Style
		end := 1
		switch c := line[0]; {
		case c == '"':
			end, style = stringLen(line), l.Code.String
			if strings.HasPrefix(strings.TrimLeft(line[end:], " "), ":") {
				style = l.Code.Function
			}
		case strings.IndexByte("{}[],: ", c) < 0:
			if end = strings.IndexAny(line, `{}[],: "`); end < 0 {
				end = len(line)
			}
			if word := line[:end]; word == "true" || word == "false" || word == "null" {
				style = l.Code.Keyword
			} else if c == '-' || c >= '0' && c <= '9' {
				style = l.Code.Number
			}
		}
		b.WriteString(style.Paint(line[:end]))
		line = line[end:]
	}
	return b.String()
}

// stringLen is the length of the JSON string that s starts with, or of s if it never closes.
func stringLen(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return len(s)
}
