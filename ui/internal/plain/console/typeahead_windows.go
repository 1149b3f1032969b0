package console

// TypedAhead has nothing to take: a console keeps early keys as they were pressed.
func TypedAhead() string { return "" }
