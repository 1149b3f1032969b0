//go:build unix

package stories

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/triptych/triptych/provider/providertest"
	"github.com/triptych/triptych/session"
	"github.com/triptych/triptych/session/store"
	"github.com/triptych/triptych/ui/stories/internal/storytest"
)

// A launch is one way to start the screen, and the text that ends its wait.
type launch struct {
	name  string
	home  *storytest.Home
	args  []string
	shows string
}

func (l launch) time(b *testing.B) time.Duration {
	began := time.Now()
	screen := l.home.Screen(l.args...)
	for !strings.Contains(screen.Output(), l.shows) {
		if !screen.Running() || time.Since(began) > storytest.Patience {
			b.Fatalf("%s never showed %q:\n%s", l.name, l.shows, screen.Text())
		}
		time.Sleep(500 * time.Microsecond)
	}
	took := time.Since(began)
	screen.Quit()
	return took
}

// compareLaunches takes them in turn, so that load on the machine falls on both, and reports medians.
func compareLaunches(b *testing.B, base, other launch) {
	var times [2][]time.Duration
	for b.Loop() {
		times[0], times[1] = append(times[0], base.time(b)), append(times[1], other.time(b))
	}
	median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1000 }
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(0), "ms-"+base.name)
	b.ReportMetric(median(1), "ms-"+other.name)
	b.ReportMetric(median(1)/median(0), "ratio")
}

func homeWithChats(b *testing.B, chats int) *storytest.Home {
	home := storytest.New(b)
	stored := store.New(storeFile(home), store.Options{})
	defer stored.Close()
	for n := range chats {
		var said session.Messages
		said.AddUser(fmt.Sprint("question ", n))
		said.AddAssistant(strings.Repeat("A long answer. ", 50) + "finis")
		chat, err := store.FromMessages(said)
		if chat.User = "default"; err == nil {
			_, err = stored.Add(b.Context(), chat)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
	return home
}

func BenchmarkStartWithManyChats(b *testing.B) {
	flags, many := providertest.New(b).Flags(), homeWithChats(b, 10_000)
	b.Run("new", func(b *testing.B) {
		compareLaunches(b, launch{"none", homeWithChats(b, 0), flags, "Conversation"}, launch{"10000", many, flags, "Conversation"})
	})
	flags = append(flags, "--continue")
	b.Run("continue", func(b *testing.B) {
		compareLaunches(b, launch{"1", homeWithChats(b, 1), flags, "finis"}, launch{"10000", many, flags, "finis"})
	})
}

// BenchmarkReopenALongChat waits for the chat's last answer, not just for the panes.
func BenchmarkReopenALongChat(b *testing.B) {
	home, flags := storytest.New(b), providertest.New(b).Flags()
	of := func(messages int) launch {
		args := slices.Concat(flags, []string{"--session", importTurns(home, messages/2)})
		return launch{fmt.Sprint(messages), home, args, fmt.Sprintf("a%da", messages/2-1)}
	}
	compareLaunches(b, of(100), of(10_000))
}
