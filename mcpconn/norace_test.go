//go:build !race

package mcpconn_test

const raceDetector = false
