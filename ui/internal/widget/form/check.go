package form

import (
	"encoding/json"
	"math"
	"math/big"
	"net/mail"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/triptych/triptych/ui/internal/widget/look"
)

// checkAll sets the problem of f and of all that it holds, and returns the first field that has one.
func (f *field) checkAll() (first *field) {
	if f.problem = f.check(); f.problem != "" {
		first = f
	}
	for _, child := range f.children {
		if bad := child.checkAll(); first == nil {
			first = bad
		}
	}
	return first
}

// check says what is wrong with f itself, or "".
func (f *field) check() string {
	text := f.input.Text()
	switch {
	case f.isEmpty() && f.required && !f.shape.nullable:
		return "required"
	case f.isEmpty():
		return ""
	case f.kind == kindString:
		return f.shape.checkString(text)
	case f.kind == kindNumber || f.kind == kindInteger:
		return f.shape.checkNumber(text)
	case f.kind == kindArray:
		return f.checkItems()
	case f.kind == kindJSON:
		return f.shape.checkJSON(text)
	default:
		return ""
	}
}

func (s *shape) checkString(text string) string {
	if problem := s.checkCount(utf8.RuneCountInString(text), "Length", "character"); problem != "" {
		return problem
	}
	// A pattern that Go cannot compile is left to the server.
	if pattern, err := regexp.Compile(s.keywords["pattern"].Str); err == nil && !pattern.MatchString(text) {
		return "must match " + pattern.String()
	}
	var err error
	var example string
	switch s.keywords["format"].Str {
	case "date":
		example = "2030-01-31"
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		example = "2030-01-31T14:00:00Z"
		_, err = time.Parse(time.RFC3339, text)
	case "email":
		example = "name@example.com"
		_, err = mail.ParseAddress(text)
	case "uri":
		if address, err := url.Parse(text); err != nil || address.Scheme == "" {
			return "write it like https://example.com"
		}
	}
	if err != nil {
		return "write it like " + example
	}
	return ""
}

// checkCount holds n against the keywords min and max + suffix.
func (s *shape) checkCount(n int, suffix, noun string) string {
	if least := s.keywords["min"+suffix]; least.Type == gjson.Number && int64(n) < least.Int() {
		return "needs at least " + look.Plural(int(least.Int()), noun)
	}
	if most := s.keywords["max"+suffix]; most.Type == gjson.Number && int64(n) > most.Int() {
		return "takes at most " + look.Plural(int(most.Int()), noun)
	}
	return ""
}

// asNumber spells typed text as a JSON number, losing no digit.
func asNumber(text string) (string, bool) {
	text = strings.TrimSpace(text)
	if gjson.Parse(text).Type == gjson.Number && json.Valid([]byte(text)) {
		return text, true
	}
	if whole, ok := new(big.Int).SetString(text, 10); ok { // such as +7 or 007
		return whole.String(), true
	}
	number, err := strconv.ParseFloat(text, 64) // such as .5
	if err != nil || strings.Trim(text, "+-.0123456789") != "" {
		return "", false
	}
	return strconv.FormatFloat(number, 'f', -1, 64), true
}

func isWhole(number string) bool {
	value := gjson.Parse(number).Float()
	return value == math.Trunc(value)
}

// bounds are the keywords that limit a number.
var bounds = []struct {
	keyword, words string
	holds          func(value, limit float64) bool
}{
	{"minimum", "at least", func(value, limit float64) bool { return value >= limit }},
	{"exclusiveMinimum", "above", func(value, limit float64) bool { return value > limit }},
	{"maximum", "at most", func(value, limit float64) bool { return value <= limit }},
	{"exclusiveMaximum", "below", func(value, limit float64) bool { return value < limit }},
	{"multipleOf", "a multiple of", func(value, step float64) bool {
		return step <= 0 || math.Abs(math.Remainder(value, step)) <= 1e-9*step
	}},
}

func (s *shape) checkNumber(text string) string {
	number, ok := asNumber(text)
	switch {
	case s.kind == kindInteger && (!ok || !isWhole(number)):
		return "must be a whole number"
	case !ok:
		return "must be a number, like 2.5"
	}
	for _, bound := range bounds {
		if limit := s.keywords[bound.keyword]; limit.Type == gjson.Number && !bound.holds(gjson.Parse(number).Num, limit.Num) {
			return "must be " + bound.words + " " + limit.Raw
		}
	}
	return ""
}

func (f *field) checkItems() string {
	if f.shape.keywords["uniqueItems"].Bool() {
		seen := map[string]bool{}
		for _, item := range f.children {
			value := item.value()
			if seen[value] && value != "" {
				return "item " + item.name + " is there twice"
			}
			seen[value] = true
		}
	}
	return f.shape.checkCount(len(f.children), "Items", "item")
}

// checkJSON checks text that stands for a whole value, which is also how a value of the wrong type is shown.
func (s *shape) checkJSON(text string) string {
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		if len(s.types) == 0 && !strings.ContainsAny(text, `{["`) {
			return "" // It goes as a string.
		}
		return "not JSON: " + err.Error()
	}
	value := gjson.Parse(text)
	switch {
	case value.Type == gjson.Null && s.nullable:
		return ""
	case s.kind == kindChoice && s.optionIndex(value) < 0:
		return "must be one of " + s.optionList()
	case s.kind == kindNumber || s.kind == kindInteger:
		return s.checkNumber(text)
	case s.kind == kindString && value.Type == gjson.String:
		return s.checkString(value.Str)
	case s.kind == kindString,
		(s.kind == kindObject || s.kind == kindJSON && s.hasOnlyType("object")) && !value.IsObject(),
		s.kind == kindArray && !value.IsArray():
		return "must be of type " + s.typeName()
	default:
		return ""
	}
}

func (s *shape) optionList() string {
	const most = 12
	var labels []string
	for _, o := range s.options[:min(len(s.options), most)] {
		labels = append(labels, o.label)
	}
	if len(s.options) > most {
		labels = append(labels, "and "+strconv.Itoa(len(s.options)-most)+" more")
	}
	return strings.Join(labels, ", ")
}

// facts lists what the schema says of a value, beyond its description.
func (s *shape) facts() []string {
	facts := []string{s.typeName()}
	if example := formatExamples[s.keywords["format"].Str]; example != "" && s.kind == kindString {
		facts = append(facts, "such as "+example)
	}
	if value := s.keywords["default"]; value.Type != gjson.Null { // A default of null says only that it is optional.
		facts = append(facts, "default "+value.Raw)
	}
	if len(s.options) > 0 && !s.hasOnlyType("boolean") {
		facts = append(facts, s.optionList())
	}
	for _, bound := range bounds {
		if limit := s.keywords[bound.keyword]; limit.Type == gjson.Number {
			facts = append(facts, bound.words+" "+limit.Raw)
		}
	}
	for _, keyword := range []string{"minLength", "maxLength", "minItems", "maxItems", "pattern", "examples"} {
		if value := s.keywords[keyword]; value.Exists() {
			facts = append(facts, keyword+" "+value.String())
		}
	}
	return facts
}

// formatExamples show the formats whose spelling people do not guess.
var formatExamples = map[string]string{"date": "2025-01-31", "time": "14:30:00Z", "date-time": "2025-01-31T14:30:00Z", "duration": "PT1H30M"}
