package store

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/triptych/triptych/session"
)

// prose draws words with the frequencies of natural text: w0 is in nearly every message.
func prose(dice *rand.Zipf, words int) string {
	var text strings.Builder
	for range words {
		fmt.Fprintf(&text, "w%d ", dice.Uint64())
	}
	return text.String()
}

func fill(b *testing.B, s *Store, chats, messages int) (last Info) {
	dice := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	for range chats {
		var said session.Messages
		for range messages / 2 {
			said.AddUser(prose(dice, 15))
			said.AddAssistant(prose(dice, 80))
		}
		last = must(s.Add(b.Context(), must(FromMessages(said))))
	}
	return last
}

func BenchmarkManyChats(b *testing.B) {
	for _, chats := range []int{1000, 10_000} {
		s := newStore(b)
		fill(b, s, chats, 6)
		b.Run(fmt.Sprint("open-last/", chats), func(b *testing.B) {
			for b.Loop() {
				again := New(s.path, Options{})
				must(again.Load(b.Context(), "", must(again.List(b.Context(), "", 1))[0].ID))
				check(b, again.Close())
			}
		})
		b.Run(fmt.Sprint("delete/", chats), func(b *testing.B) {
			for b.Loop() {
				check(b, s.Delete(b.Context(), "", fill(b, s, 1, 6).ID))
			}
		})
		for _, query := range []string{"w4000", "w300 w4000", "w0", "w0 w300 w4000"} {
			b.Run(fmt.Sprint("search/", query, "/", chats), func(b *testing.B) {
				for b.Loop() {
					if len(must(s.Search(b.Context(), Query{Text: query, Limit: 100, OnePerChat: true, Unfinished: true}))) == 0 {
						b.Fatal("no hits")
					}
				}
			})
		}
	}
}

func BenchmarkLongChat(b *testing.B) {
	for _, messages := range []int{100, 1000, 10_000} {
		s := newStore(b)
		id := fill(b, s, 1, messages).ID
		b.Run(fmt.Sprint("tail/", messages), func(b *testing.B) {
			for b.Loop() {
				must(s.Tail(b.Context(), "", id, 100))
			}
		})
		b.Run(fmt.Sprint("load/", messages), func(b *testing.B) {
			for b.Loop() {
				must(s.Load(b.Context(), "", id))
			}
		})
		b.Run(fmt.Sprint("record/", messages), func(b *testing.B) {
			chat := must(s.Load(b.Context(), "", id))
			archive := s.Archive(chat)
			for b.Loop() {
				check(b, record(archive, prompt(newID(), chat.Leaf, "Why is pump 2 alarming?")))
			}
		})
	}
}

// BenchmarkReopeningALongRun reads the outline of 2,000 tool calls.
func BenchmarkReopeningALongRun(b *testing.B) {
	s := newStore(b)
	agent, _ := reader(b, 1, 2000)
	live := converse(s, NewChat(""), agent)
	must(live.Chat(b.Context(), "Read."))
	turn := live.Entries()
	chat := Chat{Entries: turn[:1:1], Leaf: turn[0].ID}
	for range 2000 {
		for _, entry := range turn[1:3] {
			entry.ID, entry.Parent = newID(), chat.Leaf
			chat.Entries, chat.Leaf = append(chat.Entries, entry), entry.ID
		}
	}
	id := must(s.Add(b.Context(), chat)).ID
	for b.Loop() {
		converse(s, must(s.Outline(b.Context(), "", id)), agent)
	}
}
