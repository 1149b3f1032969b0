package cli

// typedAhead has nothing to take: a console keeps early keys as they were pressed.
func typedAhead() string { return "" }
