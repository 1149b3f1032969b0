package eval

import "math"

// A Share is how many of the judged runs passed.
type Share struct{ Passed, Of int }

// Interval is the 95% Wilson interval of the share, which with no runs is 0 to 1.
func (s Share) Interval() (low, high float64) {
	const z = 1.959964
	if s.Of == 0 {
		return 0, 1
	}
	n, k := float64(s.Of), float64(s.Passed)
	centre, reach := (k+z*z/2)/(n+z*z), z*math.Sqrt(k*(n-k)/n+z*z/4)/(n+z*z)
	if s.Passed > 0 { // Rounding would leave the ends a hair from 0 and 1.
		low = centre - reach
	}
	if high = 1; s.Passed < s.Of {
		high = centre + reach
	}
	return low, high
}

// Chance is how often two shares would differ at least so much if nothing
// had changed. It is the two-sided p of Fisher's exact test.
func Chance(a, b Share) (p float64) {
	passed := a.Passed + b.Passed
	likelihood := func(inA int) float64 {
		return math.Exp(logChoose(a.Of, inA) + logChoose(b.Of, passed-inA) - logChoose(a.Of+b.Of, passed))
	}
	const rounding = 1 + 1e-7
	seen := likelihood(a.Passed) * rounding
	for inA := max(0, passed-b.Of); inA <= min(a.Of, passed); inA++ {
		if l := likelihood(inA); l <= seen {
			p += l
		}
	}
	return min(p, 1)
}

func logChoose(n, k int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	return logFactorial(n) - logFactorial(k) - logFactorial(n-k)
}
