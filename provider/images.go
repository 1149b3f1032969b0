package provider

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"image/gif"
	"image/jpeg"
	"image/png"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
	"github.com/triptych/triptych/provider/lesson"
)

const maxImage = 20 << 20

func hasImages(messages []Message) bool {
	return slices.ContainsFunc(messages, func(m Message) bool { return len(m.Images) > 0 })
}

// prepareImages puts a description in place of each image that the model cannot take.
func (p *plan) prepareImages(m Message) Message {
	limit := cmp.Or(p.format.maxImage, maxImage)
	images := m.Images
	m.Images = nil
	for _, image := range images {
		var why string
		switch {
		case p.lessons.Has(lesson.NoImages), m.Role != RoleUser && m.Role != RoleTool:
			why = "you cannot see images"
		case !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, image.MIME), p.NoGIF && image.MIME == "image/gif":
			why = "its format is not supported"
		case len(image.Data) == 0 || len(image.Data) > limit:
			why = "its size is not supported"
		case p.blocks(image):
			why = "the endpoint refused it"
		default:
			m.Images, p.sentImages = append(m.Images, image), append(p.sentImages, image)
			continue
		}
		m.Content = strings.TrimPrefix(m.Content+fmt.Sprintf("\n[%s, %d bytes, not shown: %s]", cmp.Or(image.MIME, "image"), len(image.Data), why), "\n")
	}
	return m
}

// blamesAnImage reports whether a refusal that speaks of images is about the ones that were sent, not about the model.
func blamesAnImage(text string) bool {
	return containsAny(text, "pixels", "dimension", "exceed", "too large", "too small", "too many", "could not process",
		"valid image", "unsupported image", "media type", "corrupt", "decode")
}

var pixelLimit = lazyregexp.New(`(\d+) pixels`)

// blockImages returns the lesson that leaves out the sent images with a side
// above the limit that a refusal names, or else all that were sent.
func (p *plan) blockImages(text string) string {
	blamed := p.sentImages
	if match := pixelLimit().FindStringSubmatch(text); match != nil {
		limit, _ := strconv.Atoi(match[1])
		if over := slices.DeleteFunc(slices.Clone(blamed), func(image Image) bool { return image.fits(limit) }); len(over) > 0 {
			blamed = over
		}
	}
	blocked := lesson.BadImages
	for _, image := range blamed {
		blocked += image.fingerprint()
	}
	return blocked
}

func (p *plan) blocks(image Image) bool {
	return slices.ContainsFunc(p.lessons, func(each string) bool {
		return strings.HasPrefix(each, lesson.BadImages) && strings.Contains(each, image.fingerprint())
	})
}

func (i Image) fingerprint() string {
	return fmt.Sprintf("[%d %x]", len(i.Data), crc32.ChecksumIEEE(i.Data))
}

// fits reports whether the image is known to have no side longer than pixels.
func (i Image) fits(pixels int) bool {
	readHeader := png.DecodeConfig
	switch i.MIME {
	case "image/jpeg":
		readHeader = jpeg.DecodeConfig
	case "image/gif":
		readHeader = gif.DecodeConfig
	}
	header, err := readHeader(bytes.NewReader(i.Data))
	return err == nil && max(header.Width, header.Height) <= pixels
}
