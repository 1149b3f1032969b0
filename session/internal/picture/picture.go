// Package picture scales an image down to what a model makes use of.
package picture

import (
	"bytes"
	"image"
	"image/color"
	"slices"
	"sync"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // It registers its decoder.
)

const (
	// maxSide is the most that Anthropic takes in a request with many images. OpenAI scales to 2,048.
	maxSide  = 2000
	maxBytes = 1 << 20
	// maxPixels bounds the memory of decoding, which a small file can make huge.
	maxPixels = 50_000_000
)

// Small is an image that was made smaller, from one size in pixels to another.
type Small struct {
	MIME     string
	Data     []byte
	From, To image.Point
}

// decoding lets one image at a time take its hundreds of megabytes.
var decoding sync.Mutex

// Shrink returns the image within 2,000 pixels a side and 1 MiB. It reports false
// for one that is so already, and for one that it cannot read.
func Shrink(data []byte) (Small, bool) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	small := max(config.Width, config.Height) <= maxSide && len(data) <= maxBytes
	if err != nil || small || int64(config.Width)*int64(config.Height) > maxPixels || !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format) {
		return Small{}, false
	}
	decoding.Lock()
	defer decoding.Unlock()
	source, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return Small{}, false
	}
	// PNG keeps a screenshot's text sharp, so it has the first try.
	lossless := format == "png" || format == "gif"
	for side := min(max(config.Width, config.Height), maxSide); ; side = side * 3 / 4 {
		scaled := imaging.Fit(source, side, side, imaging.CatmullRom)
		out := Small{From: source.Bounds().Size(), To: scaled.Bounds().Size()}
		if lossless {
			if out.MIME, out.Data = "image/png", encode(scaled, imaging.PNG); len(out.Data) <= maxBytes {
				return out, true
			}
			lossless = false
		}
		if !scaled.Opaque() { // JPEG would turn what is clear black.
			scaled = imaging.Overlay(imaging.New(out.To.X, out.To.Y, color.White), scaled, image.Point{}, 1)
		}
		if out.MIME, out.Data = "image/jpeg", encode(scaled, imaging.JPEG); len(out.Data) <= maxBytes {
			return out, true
		}
	}
}

func encode(picture image.Image, format imaging.Format) []byte {
	var out bytes.Buffer
	_ = imaging.Encode(&out, picture, format, imaging.JPEGQuality(85)) // It fails only for an empty or huge image.
	return out.Bytes()
}
