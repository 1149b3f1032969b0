package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/triptych/triptych/provider/base/httpclient"
	"github.com/triptych/triptych/provider/internal/errtext"
)

const (
	maxRedirects   = 10
	maxListing     = 16 << 20
	listingTimeout = 30 * time.Second
)

// fetch returns the path of the model's first file, downloading what is missing.
func (m *Model) fetch(ctx context.Context) (string, error) {
	folder := filepath.Join(m.config.Dir, m.repo.owner, m.repo.name)
	if files, err := m.repo.choose(downloaded(folder)); err == nil {
		return filepath.Join(folder, files[0].Path), nil
	}
	listing, err := m.list(ctx)
	if err != nil {
		return "", err
	}
	files, err := m.repo.choose(listing)
	if err != nil {
		return "", err
	}
	progress := &meter{report: m.report}
	for _, file := range files {
		progress.total += file.Size
	}
	agreed := false
	if m.config.Confirm != nil {
		if agreed, err = m.config.Confirm(ctx, m.repo.String()+"/"+files[0].Path, progress.total); err != nil {
			return "", err
		}
	}
	if !agreed {
		return "", fmt.Errorf("%s is not on this machine: %w", m.repo, ErrDeclined)
	}
	for _, file := range files {
		if err := m.download(ctx, file, filepath.Join(folder, file.Path), progress); err != nil {
			return "", cmp.Or(ctx.Err(), fmt.Errorf("downloading %s: %w", file.Path, err))
		}
	}
	return filepath.Join(folder, files[0].Path), nil
}

// list returns the repository's files. The hub sends them in pages, each with a link to the next.
func (m *Model) list(ctx context.Context) (files []hubFile, err error) {
	ctx, cancel := context.WithTimeout(ctx, listingTimeout)
	defer cancel()
	body := &io.LimitedReader{N: maxListing} // of all pages together
	for query := "recursive=true"; query != ""; {
		response, err := m.get(ctx, "/api/models/"+m.repo.String()+"/tree/main?"+query, 0)
		if err != nil {
			return nil, fmt.Errorf("looking up %s: %w", m.repo, err)
		}
		var page []hubFile
		body.R = response.Body
		err = json.NewDecoder(body).Decode(&page)
		if response.Body.Close(); err != nil && body.N == 0 {
			return nil, fmt.Errorf("looking up %s: its list of files is larger than the limit of %d MiB", m.repo, maxListing>>20)
		} else if err != nil {
			return nil, fmt.Errorf("looking up %s: the answer is not a list of files: %w", m.repo, err)
		}
		if files, query = append(files, page...), nextQuery(response.Header); len(page) == 0 {
			break
		}
	}
	return files, nil
}

// nextQuery returns the query of the next page's address. The rest is left, since
// a mirror's links may name Hugging Face itself, which is not to get its token.
func nextQuery(header http.Header) string {
	for link := range strings.SplitSeq(strings.Join(header.Values("Link"), ","), "<") {
		address, attributes, _ := strings.Cut(link, ">")
		if next, err := url.Parse(address); err == nil && strings.Contains(strings.ReplaceAll(attributes, `"`, ""), "rel=next") {
			return next.RawQuery
		}
	}
	return ""
}

// get asks the hub for a route, from an offset on. Files are served from other
// hosts, so redirects are followed; the token stays behind.
func (m *Model) get(ctx context.Context, route string, offset int64) (*http.Response, error) {
	hub := strings.TrimRight(cmp.Or(m.config.HubURL, "https://huggingface.co"), "/")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, hub+route, nil)
	if err != nil {
		return nil, err
	}
	if m.config.HubToken != "" {
		request.Header.Set("Authorization", "Bearer "+m.config.HubToken)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := (&http.Client{CheckRedirect: dropTokenOnRedirect}).Do(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach %s: %w", request.URL.Host, httpclient.WithoutURL(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	response.Body.Close()
	advice := "try again in a while"
	if response.StatusCode < http.StatusTooManyRequests {
		advice = "check the name; a gated or private model needs HF_TOKEN"
	}
	if reason := response.Header.Get("X-Error-Message"); reason != "" {
		advice = strings.TrimRight(errtext.Summarise(reason), ".") + "; " + advice
	}
	return nil, fmt.Errorf("%s answered HTTP %s; %s", request.URL.Host, response.Status, advice)
}

// dropTokenOnRedirect is stricter than net/http, which sends it on to other ports and to subdomains.
func dropTokenOnRedirect(next *http.Request, earlier []*http.Request) error {
	if !httpclient.SameOrigin(next.URL, earlier[0].URL) {
		next.Header.Del("Authorization")
	}
	if len(earlier) >= maxRedirects {
		return errors.New("too many redirects")
	}
	return nil
}
