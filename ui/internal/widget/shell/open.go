package shell

import (
	"context"
	"fmt"
	"os"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
)

// OpenImages shows images in the system's viewer, from private temporary files.
func (s *Shell) OpenImages(images []provider.Image) {
	const mostWindows = 8
	if len(images) == 0 {
		s.Say("There is no image here")
		return
	}
	s.Go(func(context.Context) func() {
		for _, image := range images[:min(len(images), mostWindows)] {
			// The name's ending picks the program, so it comes from the bytes and never from a server's word.
			_, format, err := imagefile.Inspect(image.Data)
			var path string
			if format != "" {
				path, err = writeTemporary(string(image.Data), "."+format)
			}
			if err == nil {
				context.AfterFunc(s.ctx, func() { _ = os.Remove(path) })
				err = launch(systemOpener(), path)
			}
			if err != nil {
				return func() { s.Warn(fmt.Errorf("cannot open the image: %w; save it from its row in the trace", err)) }
			}
		}
		return nil
	})
}
