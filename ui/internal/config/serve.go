package config

// Serve is the [serve] table.
type Serve struct {
	Keys []ServeKey `toml:"keys"`
}

// ServeKey is one [[serve.keys]] table: a key with its own data and rate limit.
type ServeKey struct {
	Name   string `toml:"name"`
	Key    string `toml:"key"`
	KeyEnv string `toml:"key_env"`
}
