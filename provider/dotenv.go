package provider

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/joho/godotenv"

	"github.com/triptych/triptych/mcpconn/textfile"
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
	values, err := godotenv.Unmarshal(text)
	if err != nil { // its text would quote the file, keys and all
		return nil, fmt.Errorf("%s has a line that is not like NAME=value, or a quote that is never closed", path)
	}
	return func(name string) string { return cmp.Or(os.Getenv(name), values[name]) }, nil
}
