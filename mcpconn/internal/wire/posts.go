package wire

import (
	"sync"
	"time"
)

// settleLimit is how long a dead session waits for the verdicts on its other requests.
const settleLimit = 2 * time.Second

// posts counts the HTTP requests that have no status yet.
type posts struct {
	mu   sync.Mutex
	open int
}

func (l *Link) beginPost() error {
	l.posts.mu.Lock()
	defer l.posts.mu.Unlock()
	if err := l.Err(); err != nil {
		return NotRun(err)
	}
	l.posts.open++
	return nil
}

func (l *Link) endPost() {
	l.posts.mu.Lock()
	defer l.posts.mu.Unlock()
	l.posts.open--
}

func (l *Link) hasOpenPosts() bool {
	l.posts.mu.Lock()
	defer l.posts.mu.Unlock()
	return l.posts.open > 0
}

// failAfterOpenPosts gives up a session that the server has lost. Requests made
// together first get their own refusals, since only those prove that they did not run.
func (l *Link) failAfterOpenPosts(cause error) {
	for deadline := time.Now().Add(settleLimit); l.Err() == nil; within(5*time.Millisecond, l.Done()) {
		l.posts.mu.Lock()
		if l.posts.open == 0 || time.Now().After(deadline) {
			l.Fail(cause)
		}
		l.posts.mu.Unlock()
	}
}
