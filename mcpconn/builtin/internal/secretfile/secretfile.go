// Package secretfile recognises files that usually hold keys or passwords.
package secretfile

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Is judges a file by its path alone.
func Is(name string) bool {
	name = strings.ToLower(filepath.ToSlash(name))
	for _, part := range []string{"/.ssh/", "/.gnupg/", "/.aws/", "/.azure/", "/.kube/", "/.docker/", "/gcloud/", "/.config/gh/", "/.config/triptych/", "/share/triptych/", "/.git/config", "/secrets/"} {
		if strings.Contains("/"+name, part) {
			return true
		}
	}
	return slices.ContainsFunc([]string{
		".env", ".env[._]*", ".env-*", "*.env", ".envrc", ".dev.vars", "*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore", "*.kdbx", "*.gpg",
		"id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "*_key", "*api?key*", "*apikey*", "*private?key*", "*credential*", "*secret", "*secret.*", "*secrets", "*secrets.*",
		"token", ".token", "*token.json", "*token.txt", "service?account*.json", "auth.json", "kubeconfig", "*.tfvars", "*.tfstate",
		"[._]netrc", ".npmrc", ".pypirc", ".pgpass", ".htpasswd", ".*_history", "mcp.json", ".mcp.json",
	}, func(pattern string) bool {
		matched, err := path.Match(pattern, path.Base(name))
		return matched || err != nil // A bad pattern must not let a secret through.
	})
}
