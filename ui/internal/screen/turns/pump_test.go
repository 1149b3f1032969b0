package turns

import (
	"reflect"
	"testing"
	"testing/synctest"
	"time"

	"github.com/triptych/triptych/session"
)

func TestAPumpMergesDeltasAndKeepsTheirOrder(t *testing.T) {
	var got []session.Event
	p := &pump{post: func(func()) {}, deliver: func(event session.Event) { got = append(got, event) }}
	done := session.Updated{Entry: session.Entry{ID: "a"}}
	for _, event := range []session.Event{
		session.ReasoningDelta{EntryID: "a", Text: "h"}, session.ReasoningDelta{EntryID: "a", Text: "m"},
		session.TextDelta{EntryID: "a", Text: "o"}, session.TextDelta{EntryID: "a", Text: "k"}, done,
		session.Progress{EntryID: "b", Done: 1}, session.Progress{EntryID: "c", Done: 1}, session.Progress{EntryID: "b", Done: 2},
		session.TextDelta{EntryID: "d", Text: "!"},
	} {
		p.push(event)
	}
	p.drain()
	want := []session.Event{
		session.ReasoningDelta{EntryID: "a", Text: "hm"}, session.TextDelta{EntryID: "a", Text: "ok"}, done,
		session.Progress{EntryID: "b", Done: 2}, session.Progress{EntryID: "c", Done: 1}, session.TextDelta{EntryID: "d", Text: "!"},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAPumpShowsTheFirstTextAtOnceAndPacesTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		frames := make(chan func(), 1)
		var text string
		p := &pump{post: func(drain func()) { frames <- drain }, deliver: func(event session.Event) { text += event.(session.TextDelta).Text }}
		start := time.Now()
		p.push(session.TextDelta{Text: "a"})
		if (<-frames)(); text != "a" || time.Since(start) != batchTime {
			t.Fatalf("%q after %v", text, time.Since(start))
		}
		p.push(session.TextDelta{Text: "b"})
		p.push(session.TextDelta{Text: "c"})
		if (<-frames)(); text != "abc" || time.Since(start) != batchTime+textDeadline {
			t.Fatalf("%q after %v", text, time.Since(start))
		}
		start = time.Now()
		p.push(session.TextDelta{Text: "d"})
		time.Sleep(textInterval)
		p.push(session.TextDelta{Text: "e"})
		if (<-frames)(); text != "abcde" || time.Since(start) != textInterval+batchTime {
			t.Fatalf("%q after %v", text, time.Since(start))
		}
	})
}
