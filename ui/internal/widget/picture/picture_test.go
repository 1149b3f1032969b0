package picture

import (
	"bytes"
	"image"
	"image/gif"
	"image/png"
	"strings"
	"testing"

	"github.com/triptych/triptych/themes"
	"github.com/triptych/triptych/ui/internal/widget/look"
)

func TestDecode(t *testing.T) {
	var wide, tiny bytes.Buffer
	if err := png.Encode(&wide, image.NewGray(image.Rect(0, 0, 2400, 600))); err != nil {
		t.Fatal(err)
	}
	p := Decode(wide.Bytes())
	if !strings.HasPrefix(p.Caption, "png, 2400×600, ") || p.Image.Bounds().Dx() != maxSide {
		t.Errorf("%q, at %v", p.Caption, p.Image.Bounds())
	}
	if width, height := p.Cells(look.New(themes.Theme{}, look.Options{}), 40, 16); width != 40 || height != 5 {
		t.Errorf("it takes %dx%d cells", width, height)
	}
	if _, height := p.Cells(look.New(themes.Theme{}, look.Options{ASCII: true}), 40, 16); height != 0 {
		t.Error("it shows in ASCII mode")
	}

	if err := gif.Encode(&tiny, image.NewGray(image.Rect(0, 0, 1, 1)), nil); err != nil {
		t.Fatal(err)
	}
	copy(tiny.Bytes()[6:], "\xff\xff\xff\xff") // The header now claims four billion pixels.
	for want, data := range map[string][]byte{"the limit is": tiny.Bytes(), "damaged": wide.Bytes()[:100], "not a PNG": []byte("<svg/>")} {
		if p := Decode(data); p.Image != nil || !strings.Contains(p.Caption, want) {
			t.Errorf("got %q, want %q", p.Caption, want)
		}
	}
}

func TestAroundLeavesExactlyWhatIsNotCovered(t *testing.T) {
	area := image.Rect(2, 2, 8, 8)
	for _, cover := range []image.Rectangle{{}, image.Rect(4, 4, 6, 6), image.Rect(0, 0, 5, 5), image.Rect(0, 0, 10, 10), image.Rect(0, 4, 10, 5)} {
		for i := range 100 {
			cell, shown := image.Pt(i%10, i/10), 0
			for _, part := range Around(area, cover) {
				if cell.In(part) {
					shown++
				}
			}
			if want := cell.In(area) && !cell.In(cover); shown > 1 || want != (shown == 1) {
				t.Fatalf("under %v, %v shows %d times", cover, cell, shown)
			}
		}
	}
}
