// Package session runs a model and its tools in one bounded loop.
//
// An [Agent] is settings: a model, a hub of tools, limits and approval rules.
// [Agent.Open] gives a [Conversation], whose methods block, take a context and
// report what happens as [Event] values. Its history is a tree of [Entry]
// values that only grows: an edit, a retry or a summary adds an entry, and a
// model is sent the path from the root to the current leaf.
//
// [Messages] is for callers who would rather make each model call themselves.
package session
