package session

import (
	"fmt"
	"slices"

	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
)

// How many images a request holds. Tools' images and the user's are counted apart,
// so that screenshots never push out the picture that says what to look for.
const (
	maxResultImages     = 8
	maxResultImageBytes = 5 << 20
	maxPromptImages     = 20
	maxPromptImageBytes = 8 << 20
)

// addImage adds a tool's image to its message, if it is of a kind and size that models take.
func addImage(m *provider.Message, image provider.Image) {
	if len(image.Data) == 0 || !slices.Contains(imagefile.MIMETypes, image.MIME) {
		return
	}
	// The model may go on to name a point in the image.
	if small, scaled := imagefile.Shrink(image.Data); scaled {
		image = provider.Image{MIME: small.MIME, Data: small.Data}
		if small.From != small.To {
			m.Content += fmt.Sprintf("\n[An image of %d×%d is shown at %d×%d.]", small.From.X, small.From.Y, small.To.X, small.To.Y)
		}
	}
	if len(image.Data) > maxResultImageBytes {
		m.Content += "\n[An image is too large to be shown.]"
		return
	}
	m.Images = append(m.Images, image)
}

func shrunk(images []provider.Image) []provider.Image {
	images = slices.Clone(images)
	for i, image := range images {
		if small, scaled := imagefile.Shrink(image.Data); scaled {
			images[i] = provider.Image{MIME: small.MIME, Data: small.Data}
		}
	}
	return images
}

// An imageSet says, by entry ID, how many of an entry's images a request holds.
type imageSet map[string]int

// chooseImages picks the newest images. A byteLimit of 0 is none.
func chooseImages(entries []*Entry, window, byteLimit int) imageSet {
	room := func(count, bytes, windowShare int) imageQueue {
		if window > 0 {
			count = min(count, max(window/windowShare/imageTokens, 1))
		}
		return imageQueue{maxCount: count, maxBytes: smallestKnown(bytes, byteLimit)}
	}
	results, prompts := room(maxResultImages, maxResultImageBytes, 4), room(maxPromptImages, maxPromptImageBytes, 3)
	step := 0
	for _, e := range entries {
		if e.Kind != KindResult {
			step++
		}
		switch {
		case len(e.Message.Images) == 0 && (e.WholeSize == nil || e.WholeSize.Images == 0):
		case e.Kind == KindPrompt:
			prompts.push(e, step)
		default:
			results.push(e, step)
		}
	}
	set := imageSet{}
	for _, item := range slices.Concat(results.items, prompts.items) {
		set[item.id] = item.count
	}
	// What the user attached for this turn is never dropped in silence.
	for _, e := range turnPrompts(entries) {
		set[e.ID] = e.Size().Images
	}
	return set
}

// An imageQueue drops its oldest images when it is full. It drops half at
// a time, since each change makes the endpoint's prompt cache miss.
type imageQueue struct {
	maxCount, maxBytes int
	count, bytes       int
	items              []queuedImages
}

type queuedImages struct {
	id                 string
	step, count, bytes int
}

func (q *imageQueue) push(e *Entry, step int) {
	size := e.Size()
	each := max(size.ImageBytes/size.Images, 1)
	count := min(size.Images, q.maxCount, q.maxBytes/each)
	q.items = append(q.items, queuedImages{e.ID, step, count, count * each})
	q.count, q.bytes = q.count+count, q.bytes+count*each
	over := func(divisor int) bool { return q.count > q.maxCount/divisor || q.bytes > q.maxBytes/divisor }
	if !over(1) {
		return
	}
	for over(1) || over(2) && q.items[0].step != step {
		q.count, q.bytes = q.count-q.items[0].count, q.bytes-q.items[0].bytes
		q.items = q.items[1:]
	}
}

// apply replaces the entries that have images outside the set by copies with a note in their place.
func (s imageSet) apply(entries []*Entry, canRead bool) (hidden bool) {
	for i, e := range entries {
		count := len(e.Message.Images)
		if e.WholeSize != nil {
			count = e.WholeSize.Images
		}
		shown := min(s[e.ID], len(e.Message.Images))
		if shown == count {
			continue
		}
		note := fmt.Sprintf("Image %d is left out to save room.", count)
		if count-shown > 1 {
			note = fmt.Sprintf("Images %d to %d are left out to save room.", shown+1, count)
		}
		if canRead {
			note += fmt.Sprintf(` To see one, call %s with {"id":%q,"image":%d}`, manifest.ReadResult.Name, e.ID, shown+1)
		}
		fitted := *e
		fitted.Message.Images = e.Message.Images[:shown]
		fitted.Message.Content += "\n[" + note + "]"
		entries[i], hidden = &fitted, true
	}
	return hidden
}
