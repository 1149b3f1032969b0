package frame

import "testing"

func TestBoxesTileTheBodyAtEverySize(t *testing.T) {
	wantsAll := func(_, limit int) int { return limit }
	for _, width := range []int{1, 2, 5, 6, 20, 99, 100, 101, 250} {
		for height := 1; height <= 50; height++ {
			for focus := range Parts {
				for _, zoomed := range []bool{false, true} {
					l := NewLayout()
					l.Width, l.Height, l.Zoomed = width, height, zoomed
					l.SetFocus(focus)
					l.MoveColumn(int(focus) * width / 3)
					l.MoveRow(int(focus) * height / 3)
					checkTiling(t, &l, l.Boxes(wantsAll))
				}
			}
		}
	}
}

func checkTiling(t *testing.T, l *Layout, boxes [Parts]Rect) {
	t.Helper()
	body := l.Body()
	for y := range l.Height + 1 {
		for x := range l.Width + 1 {
			covers, want := 0, 0
			for _, box := range boxes {
				if box.Contains(x, y) {
					covers++
				}
			}
			if body.Contains(x, y) {
				want = 1
			}
			if covers != want {
				t.Fatalf("%+v: cell %d,%d is in %d boxes of %v", *l, x, y, covers, boxes)
			}
		}
	}
}

func TestPanesBecomeTabsUnder100Columns(t *testing.T) {
	l := NewLayout()
	for width, wantTrace := range map[int]bool{99: false, 100: true} {
		l.Width, l.Height = width, 30
		if shown := !l.Boxes(func(int, int) int { return 1 })[Trace].Empty(); shown != wantTrace {
			t.Errorf("at %d columns the trace is shown: %v", width, shown)
		}
	}
}
