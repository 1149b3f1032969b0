package table

import (
	"strings"
	"time"
)

// A date is what a cell means with the day first and with the month first, in
// ISO 8601. A reading that is no real date is empty.
type date struct{ dayFirst, monthFirst string }

func parseDate(text string) (date, bool) {
	if len(text) < len("1/1/24") || len(text) > 40 || !strings.ContainsAny(text[:4], "0123456789") && !startsWithMonth(text) {
		return date{}, false
	}
	day, clock := text, ""
	if colon := strings.IndexByte(text, ':'); colon > 0 {
		at := strings.LastIndexAny(text[:colon], " T")
		if at < 0 {
			return date{}, false
		}
		day, clock = strings.TrimSuffix(text[:at], ","), text[at+1:]
		if clock = parseClock(clock); clock == "" {
			return date{}, false
		}
		clock = text[at:at+1] + clock
	}
	read := func(layouts ...string) string {
		for _, layout := range layouts {
			if t, err := time.Parse(layout, day); err == nil {
				return t.Format(time.DateOnly) + clock
			}
		}
		return ""
	}
	var d date
	switch {
	case len(day) < len("1/1/24"):
	case strings.ContainsFunc(day, func(r rune) bool { return r >= 'A' }):
		d.dayFirst = read("2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006", "2-Jan-2006", "2-Jan-06", "2006年1月2日")
		d.monthFirst = d.dayFirst
	case isDigits(day[:4]):
		if strings.Count(day, day[4:5]) == 2 {
			d.dayFirst = read("2006-1-2", "2006/1/2", "2006.01.02")
			d.monthFirst = d.dayFirst
		}
	case strings.Count(day, ".") == 2:
		d.dayFirst = read("2.1.2006") // Nobody puts the month first with dots.
		d.monthFirst = d.dayFirst
	case strings.Count(day, "/") == 2 || strings.Count(day, "-") == 2:
		d = date{read("2/1/2006", "2-1-2006", "2/1/06"), read("1/2/2006", "1-2-2006", "1/2/06")}
	}
	return d, d != date{}
}

func startsWithMonth(text string) bool {
	for m := time.January; m <= time.December; m++ {
		if strings.EqualFold(text[:3], m.String()[:3]) {
			return true
		}
	}
	return false
}

// parseClock returns a time of day as SQLite's date functions read it, or "".
func parseClock(text string) string {
	for _, form := range []struct{ in, out string }{
		{"15:04:05", "15:04:05.999999999"},
		{"15:04:05Z07:00", "15:04:05.999999999Z07:00"},
		{"15:04", "15:04:05"},
		{"15:04Z07:00", "15:04:05Z07:00"},
		{"15:04:05Z0700", "15:04:05.999999999Z07:00"},
		{"15:04:05 Z0700", "15:04:05.999999999Z07:00"},
		{"15:04:05Z07", "15:04:05.999999999Z07:00"},
		{"3:04:05 PM", "15:04:05"},
		{"3:04 PM", "15:04:05"},
	} {
		if t, err := time.Parse(form.in, strings.ToUpper(text)); err == nil {
			return t.Format(form.out)
		}
	}
	return ""
}
