package local

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/triptych/triptych/provider/base/lazyregexp"
)

// A repository is a Hugging Face name, and the quantisation asked for.
type repository struct{ owner, name, quant string }

var (
	repositoryName = lazyregexp.New(`^(\w[\w.-]*)/(\w[\w.-]*)(?::([\w.-]+))?$`)
	shardName      = lazyregexp.New(`^(.*)-\d{5}-of-(\d{5})\.gguf$`)
	// A projector, an importance matrix or a draft head is a GGUF file too, but no model to chat with.
	// A model that has a head built in says so in capitals, as in "Qwen-MTP-Q4_K_M".
	companionName = lazyregexp.New(`(?i:mmproj|^imatrix|[-._]imatrix$|^(?:mtp|eagle3|dflash|dspark)[-._])|(?:mtp|eagle3|dflash|dspark)-`)
)

func parseRepository(text string) (repository, bool) {
	match := repositoryName().FindStringSubmatch(text)
	if match == nil || strings.HasSuffix(match[2], ".gguf") { // a mistyped path, more likely
		return repository{}, false
	}
	return repository{match[1], match[2], match[3]}, true
}

func (r repository) String() string { return r.owner + "/" + r.name }

// A hubFile is a file of a repository.
type hubFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	LFS  struct {
		SHA256 string `json:"oid"`
	} `json:"lfs"`
}

// weights groups a repository's GGUF files by model, since a large one comes in
// shards, and leaves out models that lack a shard.
func weights(files []hubFile) map[string][]hubFile {
	models, shards := map[string][]hubFile{}, map[string]int{}
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Path, ".gguf")
		if !ok || !filepath.IsLocal(file.Path) || companionName().MatchString(path.Base(name)) {
			continue
		}
		count := 1
		if match := shardName().FindStringSubmatch(file.Path); match != nil {
			name = match[1]
			count, _ = strconv.Atoi(match[2]) // the pattern allows only digits
		}
		models[name], shards[name] = append(models[name], file), count
	}
	for name, parts := range models {
		slices.SortFunc(parts, func(a, b hubFile) int { return strings.Compare(a.Path, b.Path) })
		if len(parts) != shards[name] {
			delete(models, name)
		}
	}
	return models
}

// choose returns the files of the quantisation asked for, or of a usual one.
func (r repository) choose(files []hubFile) ([]hubFile, error) {
	models := weights(files)
	names := slices.SortedFunc(maps.Keys(models), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	wanted := []string{strings.TrimSuffix(r.quant, ".gguf")}
	if r.quant == "" {
		wanted = []string{"Q4_K_M", "Q4_K_S", "Q4_0", "Q5_K_M", "Q8_0"}
	}
	for _, quant := range wanted {
		for _, name := range names {
			if stem, ok := strings.CutSuffix(strings.ToUpper("/"+name), strings.ToUpper(quant)); ok && strings.ContainsAny(stem[max(len(stem)-1, 0):], "/-._") {
				return models[name], nil
			}
		}
	}
	switch {
	case len(names) == 0:
		return nil, fmt.Errorf("%s has no GGUF file; look for a repository that has, often called %s-GGUF", r, r.name)
	case r.quant == "":
		return models[names[0]], nil
	}
	for i, name := range names {
		names[i] = quantisation(name)
	}
	slices.Sort(names)
	return nil, fmt.Errorf("%s has no quantisation %s, only %s", r, r.quant, strings.Join(slices.Compact(names), ", "))
}

// downloaded lists the finished files in a repository's folder.
func downloaded(folder string) (files []hubFile) {
	_ = fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error { // no folder, no files
		if err == nil && !entry.IsDir() {
			files = append(files, hubFile{Path: name})
		}
		return nil
	})
	return files
}

// Downloaded lists the whole models in dir, which is a [Config.Dir], by names
// that [Config.Model] takes.
func Downloaded(dir string) (names []string) {
	folders, _ := fs.Glob(os.DirFS(dir), "*/*") // the pattern is valid
	for _, folder := range folders {
		for name := range weights(downloaded(filepath.Join(dir, folder))) {
			names = append(names, folder+":"+quantisation(name))
		}
	}
	slices.Sort(names)
	return names
}

func quantisation(name string) string { return name[strings.LastIndexAny(name, "-./")+1:] }
