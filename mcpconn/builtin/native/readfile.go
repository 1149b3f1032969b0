package native

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/server"

	"github.com/triptych/triptych/mcpconn/builtin/internal/secretfile"
	"github.com/triptych/triptych/mcpconn/builtin/internal/tool"
	"github.com/triptych/triptych/mcpconn/builtin/manifest"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxReadBytes = 16 << 20

// A folder is the part of the file system that readfile may see.
type folder struct {
	dir   string
	limit int
}

type fileResult struct {
	Filename  string `json:"filename"`
	BytesRead int    `json:"bytes_read"`
	Content   string `json:"content"`
	Truncated bool   `json:"truncated,omitempty"`
	Size      int64  `json:"size,omitempty"` // of a truncated file
}

func (f folder) tool() server.ServerTool {
	return tool.New(tool.Spec{
		Tool:        manifest.Readfile,
		Description: fmt.Sprintf("Read the first %d bytes of a text file in the working folder.", f.limit),
		Schema:      `{"type":"object","properties":{"filename":{"type":"string"}},"required":["filename"]}`,
	}, func(_ context.Context, args *tool.Arguments) (fileResult, error) {
		name := args.String("filename")
		if args.Err != nil {
			return fileResult{}, args.Err
		}
		result, err := f.read(name)
		if err != nil {
			if pathError, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathError.Err
			}
			return result, fmt.Errorf("cannot read %s: %w", name, err)
		}
		return result, nil
	})
}

var errOutside = errors.New("it is outside the working folder, and only files under that can be read")

// resolve follows links and returns the folder and the file's place under it.
func (f folder) resolve(name string) (dir, relative string, err error) {
	given, err := filepath.Abs(f.dir)
	if err != nil {
		return "", "", err
	}
	if dir, err = filepath.EvalSymlinks(given); err != nil {
		return "", "", err
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		// What exists outside is not to be told apart from what does not.
		if !isUnder(dir, name) && !isUnder(given, name) {
			err = errOutside
		}
		return "", "", err
	}
	if !isUnder(dir, target) {
		return "", "", errOutside
	}
	relative, err = filepath.Rel(dir, target)
	return dir, relative, err
}

func isUnder(dir, name string) bool {
	relative, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(relative)
}

func (f folder) read(name string) (fileResult, error) {
	dir, relative, err := f.resolve(name)
	if err != nil {
		return fileResult{}, err
	}
	// The root holds even if a link is swapped in after resolve.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fileResult{}, err
	}
	defer root.Close()
	info, err := root.Stat(relative)
	switch {
	case err != nil:
		return fileResult{}, err
	case info.IsDir():
		return fileResult{}, describeFolder(root, relative)
	case !info.Mode().IsRegular():
		return fileResult{}, errors.New("it is not a regular file")
	}
	file, err := root.Open(relative)
	if err != nil {
		return fileResult{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(f.limit)))
	if err != nil {
		return fileResult{}, err
	}
	result := fileResult{Filename: name, BytesRead: len(data)}
	if info.Size() > int64(len(data)) {
		result.Truncated, result.Size = true, info.Size()
		data = wholeRunes(data)
	}
	if result.Content, err = textfile.Decode(data); err != nil {
		return fileResult{}, err
	}
	if strings.Count(result.Content, "\x00")*100 > len(result.Content) {
		return fileResult{}, fmt.Errorf("it is a binary file of %d bytes, not text", info.Size())
	}
	return result, nil
}

// describeFolder names some entries, so that a model can find the file it meant.
func describeFolder(root *os.Root, relative string) error {
	const most = 50
	dir, err := root.Open(relative)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(most) // Fewer names are no loss here.
	if len(names) == 0 {
		return errors.New("it is a folder, and empty")
	}
	slices.Sort(names)
	return fmt.Errorf("it is a folder; name a file in it, such as: %s", strings.Join(names, ", "))
}

// namesSecret reports whether a call names a secret, itself or through a link.
func (f folder) namesSecret(arguments json.RawMessage) bool {
	// A map reads the arguments as the tool will; a struct would match any case.
	var values map[string]any
	if json.Unmarshal(arguments, &values) != nil {
		return true
	}
	name, _ := values["filename"].(string)
	dir, relative, err := f.resolve(name)
	return err == nil && (secretfile.Is(name) || secretfile.Is(filepath.Join(filepath.Base(dir), relative)))
}
