package composer

import (
	"context"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/triptych/triptych/provider"
	"github.com/triptych/triptych/provider/base/imagefile"
	"github.com/triptych/triptych/ui/internal/widget/shell"
)

const clipboardWait = 10 * time.Second

var errClipboardSize = fmt.Errorf("what is on the clipboard is over the limit of %d MiB", maxImageBytes>>20)

// A clipboard is a program that prints what the system's clipboard holds.
type clipboard struct {
	program string
	images  [][]string // its arguments for each kind of image
	text    []string
	decode  func(printed string) ([]byte, error) // for one that cannot print an image's bytes
}

// clipboards returns the programs to try on this system.
func clipboards() (all []clipboard) {
	typed := func(program string, text []string, image ...string) clipboard {
		c := clipboard{program: program, text: text}
		for _, mime := range imagefile.MIMETypes {
			c.images = append(c.images, append(slices.Clone(image), mime))
		}
		return c
	}
	if runtime.GOOS == "darwin" {
		all = append(all, clipboard{
			program: "osascript", images: [][]string{{"-e", "the clipboard as «class PNGf»"}}, text: []string{"-e", "the clipboard as text"},
			decode: func(printed string) ([]byte, error) {
				return hex.DecodeString(strings.TrimSuffix(strings.TrimPrefix(printed, "«data PNGf"), "»"))
			},
		})
	}
	if runtime.GOOS == "windows" || os.Getenv("WSL_DISTRO_NAME") != "" {
		const image = "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; $png = New-Object IO.MemoryStream; " +
			"[Windows.Forms.Clipboard]::GetImage().Save($png, [Drawing.Imaging.ImageFormat]::Png); [Convert]::ToBase64String($png.ToArray())"
		const text = "[Console]::OutputEncoding = New-Object Text.UTF8Encoding; [Console]::Write((Get-Clipboard -Raw))"
		all = append(all, clipboard{
			program: "powershell.exe", images: [][]string{{"-NoProfile", "-STA", "-Command", image}}, text: []string{"-NoProfile", "-Command", text},
			decode: base64.StdEncoding.DecodeString,
		})
	}
	if os.Getenv("WAYLAND_DISPLAY") != "" {
		all = append(all, typed("wl-paste", []string{"--no-newline", "--type", "text"}, "--type"))
	}
	if os.Getenv("DISPLAY") != "" {
		all = append(all, typed("xclip", []string{"-selection", "clipboard", "-o"}, "-selection", "clipboard", "-o", "-t"))
	}
	return all
}

// pasteClipboard attaches the image on the clipboard, or else pastes its text.
func (c *Composer) pasteClipboard() {
	c.s.Go(func(ctx context.Context) func() {
		image, text, err := readClipboard(ctx)
		return func() {
			switch {
			case err != nil:
				c.s.Warn(err)
			case image.Data != nil && len(c.attachments) >= maxAttachments:
				c.s.Warn(errTooManyFiles)
			case image.Data != nil:
				c.Attach(shell.Attachment{Label: "clipboard." + strings.TrimPrefix(image.MIME, "image/"), Images: []provider.Image{image}})
			default:
				c.Paste(text)
			}
		}
	})
}

func readClipboard(ctx context.Context) (image provider.Image, text string, err error) {
	ctx, cancel := context.WithTimeout(ctx, clipboardWait)
	defer cancel()
	for _, board := range clipboards() {
		if _, err := exec.LookPath(board.program); err == nil {
			return board.read(ctx)
		}
	}
	return image, "", errors.New("cannot read the clipboard: that needs a desktop with wl-paste or xclip; attach a saved image with @path")
}

// read takes a program's failure to mean that the clipboard holds nothing of that kind.
func (c clipboard) read(ctx context.Context) (image provider.Image, text string, err error) {
	for _, arguments := range c.images {
		data, err := c.run(ctx, arguments)
		if err == nil && c.decode != nil {
			data, err = c.decode(strings.TrimSpace(string(data)))
		}
		mime := http.DetectContentType(data)
		if errors.Is(err, errClipboardSize) || len(data) > maxImageBytes {
			return image, "", errClipboardSize
		} else if err == nil && slices.Contains(imagefile.MIMETypes, mime) {
			return provider.Image{MIME: mime, Data: data}, "", nil
		}
	}
	data, err := c.run(ctx, c.text)
	switch {
	case ctx.Err() != nil:
		return image, "", fmt.Errorf("%s did not answer within %s", c.program, clipboardWait)
	case errors.Is(err, errClipboardSize):
		return image, "", err
	case err != nil || len(data) == 0 || slices.Contains(data, 0):
		return image, "", fmt.Errorf("%s finds no text and no PNG, JPEG, GIF or WebP image on the clipboard", c.program)
	}
	return image, string(data), nil
}

func (c clipboard) run(ctx context.Context, arguments []string) ([]byte, error) {
	const mostPrinted = 2*maxImageBytes + 100 // in hexadecimal
	cmd := exec.CommandContext(ctx, c.program, arguments...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(out, mostPrinted))
	if len(data) == mostPrinted {
		err = errors.Join(errClipboardSize, cmd.Process.Kill())
	}
	return data, errors.Join(err, cmd.Wait())
}
