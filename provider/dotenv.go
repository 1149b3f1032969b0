package provider

import (
	"cmp"
	"errors"
	"io/fs"
	"os"

	"github.com/triptych/triptych/provider/base/dotenv"
	"github.com/triptych/triptych/provider/base/textfile"
)

const maxDotEnv = 1 << 20

// DotEnv returns a [Config.Getenv] that reads the environment first and then a
// file such as ".env", which need not exist. The process's environment is not
// changed. The file can set an address as well as a key, so name only one that you trust.
func DotEnv(path string) (func(string) string, error) {
	text, err := textfile.Read(path, maxDotEnv)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	values, err := dotenv.Parse(path, text)
	if err != nil {
		return nil, err
	}
	return func(name string) string { return cmp.Or(os.Getenv(name), values[name]) }, nil
}
