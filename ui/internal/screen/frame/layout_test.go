package frame

import "testing"

func wantsAll(_, limit int) int { return limit }
func wantsNone(_, _ int) int    { return 0 }

func TestBoxesTileTheBodyAtEverySize(t *testing.T) {
	for _, width := range []int{1, 2, 5, 6, 20, 99, 100, 101, 250} {
		for height := 1; height <= 50; height++ {
			for focus := range Parts {
				for _, zoomed := range []bool{false, true} {
					l := NewLayout()
					l.Width, l.Height, l.Zoomed = width, height, zoomed
					l.SetFocus(focus)
					l.MoveColumn(int(focus) * width / 3)
					l.MoveRow(int(focus) * height / 3)
					for _, dock := range []func(int, int) int{wantsAll, wantsNone} {
						boxes, docked := l.Boxes(Needs{wantsAll, dock, func(int) int { return height }})
						checkTiling(t, &l, append(boxes[:], docked))
					}
				}
			}
		}
	}
}

func checkTiling(t *testing.T, l *Layout, boxes []Rect) {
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
		if boxes, _ := l.Boxes(Needs{wantsAll, wantsNone, func(int) int { return 1 }}); boxes[Trace].Empty() == wantTrace {
			t.Errorf("at %d columns the trace is %v", width, boxes[Trace])
		}
	}
}

func TestTheServersTakeWhatTheyNeedUntilTheBorderIsMoved(t *testing.T) {
	l := NewLayout()
	l.Width, l.Height = 120, 41
	height := func(rows int) int {
		boxes, _ := l.Boxes(Needs{wantsAll, wantsNone, func(int) int { return rows }})
		return boxes[Servers].Height
	}
	if few, many := height(3), height(300); few != 5 || many != 20 {
		t.Errorf("3 rows get %d, and 300 get %d", few, many)
	}
	if l.MoveRow(10); height(3) != 30 {
		t.Errorf("after a drag they get %d", height(3))
	}
}
