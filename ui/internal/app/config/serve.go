package config

// Serve is the [serve] table.
type Serve struct {
	Listen    string     `toml:"listen"`
	TLSCert   string     `toml:"tls_cert"`
	TLSKey    string     `toml:"tls_key"`
	RateLimit int        `toml:"rate_limit"` // requests a minute, for each key
	Quota     string     `toml:"quota"`      // what each key may store
	Keys      []ServeKey `toml:"keys"`
}

// ServeKey is one [[serve.keys]] table: a key with its own data and limits.
type ServeKey struct {
	Name      string `toml:"name"`
	Key       string `toml:"key"`
	KeyEnv    string `toml:"key_env"`
	RateLimit int    `toml:"rate_limit"`
	Quota     string `toml:"quota"`
}
