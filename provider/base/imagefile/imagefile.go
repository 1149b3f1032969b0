// Package imagefile decodes outside images within bounds, and scales them down. It is no API.
package imagefile

import (
	"bytes"
	"errors"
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

// MIMETypes are the kinds of image that models take.
var MIMETypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp"}

// Small is an image that was made smaller, from one size in pixels to another.
type Small struct {
	MIME     string
	Data     []byte
	From, To image.Point
}

// The reasons for which an image is not decoded.
var (
	ErrFormat   = errors.New("it is not a PNG, JPEG, GIF or WebP image")
	ErrTooLarge = errors.New("the limit is 50 megapixels")
)

// Inspect returns an image's size and format by its first bytes. With [ErrTooLarge] it still does.
func Inspect(data []byte) (size image.Point, format string, err error) {
	config, format, err := image.DecodeConfig(bytes.NewReader(data))
	switch size = image.Pt(config.Width, config.Height); {
	case err != nil || size.X <= 0 || size.Y <= 0 || !slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format):
		return size, "", ErrFormat
	case int64(size.X)*int64(size.Y) > maxPixels:
		return size, format, ErrTooLarge
	}
	return size, format, nil
}

// decoding lets one image at a time take its hundreds of megabytes.
var decoding sync.Mutex

// Decode returns an image the right way up, and within side pixels each way.
func Decode(data []byte, side int) (image.Image, error) {
	if _, _, err := Inspect(data); err != nil {
		return nil, err
	}
	decoding.Lock()
	defer decoding.Unlock()
	source, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, errors.New("it is damaged")
	}
	return imaging.Fit(source, side, side, imaging.Linear), nil
}

// Shrink returns the image within 2,000 pixels a side and 1 MiB, which is what a model makes
// use of. It reports false for one that is so already, and for one that it cannot read.
func Shrink(data []byte) (Small, bool) {
	size, format, err := Inspect(data)
	if err != nil || max(size.X, size.Y) <= maxSide && len(data) <= maxBytes {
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
	for side := min(max(size.X, size.Y), maxSide); ; side = side * 3 / 4 {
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
