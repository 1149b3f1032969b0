package imagefile

import (
	"bytes"
	"image"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestNoiseThatNoPNGCanHoldBecomesAJPEGOnWhite(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	noise := image.NewNRGBA(image.Rect(0, 0, 700, 700))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix[noise.Stride*32:]) // The top rows stay clear.
	var file bytes.Buffer
	if err := png.Encode(&file, noise); err != nil {
		t.Fatal(err)
	}
	small, scaled := Shrink(file.Bytes())
	got, err := jpeg.Decode(bytes.NewReader(small.Data))
	if !scaled || err != nil || small.MIME != "image/jpeg" || len(small.Data) > maxBytes {
		t.Fatalf("got %d bytes of %q: %v", len(small.Data), small.MIME, err)
	}
	if red, _, _, _ := got.At(5, 5).RGBA(); red < 0xf000 {
		t.Errorf("what was clear has a red of %#x", red)
	}
}

func TestAPhotoStaysUpright(t *testing.T) {
	var file bytes.Buffer
	if err := jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 4000, 40)), nil); err != nil {
		t.Fatal(err)
	}
	// This EXIF segment has one tag, which says that the camera was turned by a quarter.
	const turned = "\xff\xe1\x00\x22Exif\x00\x00MM\x00\x2a\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	if small, _ := Shrink(slices.Insert(file.Bytes(), 2, []byte(turned)...)); small.To != image.Pt(20, 2000) {
		t.Errorf("it is %v", small.To)
	}
}

func TestWhatIsSmallUnreadableOrHugeIsLeftAlone(t *testing.T) {
	var small, cut bytes.Buffer
	if png.Encode(&small, image.NewGray(image.Rect(0, 0, maxSide, 9))) != nil || png.Encode(&cut, image.NewGray(image.Rect(0, 0, maxSide+1, 9))) != nil {
		t.Fatal("no PNG")
	}
	for name, data := range map[string][]byte{
		"small": small.Bytes(), "cut off": cut.Bytes()[:50], "no image": []byte("text"),
		"4 billion pixels": []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"),
	} {
		if _, scaled := Shrink(data); scaled {
			t.Errorf("%s: it was scaled", name)
		}
	}
}
