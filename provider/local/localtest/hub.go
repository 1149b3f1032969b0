// Package localtest stands in for Hugging Face and for llama-server, in our own
// tests. It is no API.
package localtest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Repository is the one that a Hub has.
const Repository = "acme/Tiny-GGUF"

// A Hub serves Repository as Hugging Face does, in pages and with the files on another host name.
type Hub struct {
	URL string

	mu        sync.Mutex
	downloads []Download
	fault     Fault
}

// A Download is a request for a file's content.
type Download struct{ File, Range, Authorization string }

// A Fault answers a download in the hub's place.
type Fault func(w http.ResponseWriter, r *http.Request, content string)

// NewHub starts a hub with these files, by path.
func NewHub(t testing.TB, files map[string]string) *Hub {
	t.Helper()
	type entry struct {
		Path string            `json:"path"`
		Size int               `json:"size"`
		LFS  map[string]string `json:"lfs"`
	}
	h, routes := new(Hub), http.NewServeMux()
	routes.HandleFunc("/api/models/"+Repository+"/tree/main", func(w http.ResponseWriter, r *http.Request) {
		const pageSize = 2
		var listing []entry
		for _, path := range slices.Sorted(maps.Keys(files)) {
			if path <= r.FormValue("cursor") {
				continue
			}
			if len(listing) == pageSize {
				w.Header().Set("Link", fmt.Sprintf(`<%s%s?recursive=true&cursor=%s>; rel="next"`, h.URL, r.URL.Path, url.QueryEscape(listing[pageSize-1].Path)))
				break
			}
			listing = append(listing, entry{path, len(files[path]), map[string]string{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(files[path])))}})
		}
		_ = json.NewEncoder(w).Encode(listing) // it fails only if the client has gone
	})
	routes.HandleFunc("/"+Repository+"/resolve/main/{file...}", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, strings.Replace(h.URL, "127.0.0.1", "localhost", 1)+"/store/"+r.PathValue("file"), http.StatusFound) //nolint:gosec // to ourselves
	})
	routes.HandleFunc("/store/{file...}", func(w http.ResponseWriter, r *http.Request) {
		file := r.PathValue("file")
		h.mu.Lock()
		h.downloads = append(h.downloads, Download{file, r.Header.Get("Range"), r.Header.Get("Authorization")})
		fault := h.fault
		h.fault = nil
		h.mu.Unlock()
		if fault != nil {
			fault(w, r, files[file])
			return
		}
		http.ServeContent(w, r, file, time.Time{}, strings.NewReader(files[file]))
	})
	server := httptest.NewServer(routes)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	h.URL = server.URL
	return h
}

// FailNext has fault answer the next download.
func (h *Hub) FailNext(fault Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.fault = fault
}

// Downloads returns those asked for so far.
func (h *Hub) Downloads() []Download {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.downloads)
}

// StallHalfway is a Fault that sends half of the file, and then nothing.
func StallHalfway(w http.ResponseWriter, r *http.Request, content string) {
	fmt.Fprint(w, content[:len(content)/2])
	_ = http.NewResponseController(w).Flush() // it fails only if the client has gone
	<-r.Context().Done()
}
