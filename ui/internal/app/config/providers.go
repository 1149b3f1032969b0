package config

// Provider is a [providers.NAME] table: the user's own endpoint, or changes to a known one.
type Provider struct {
	BaseURL       string            `toml:"base_url"`
	API           string            `toml:"api"`
	APIKey        string            `toml:"api_key"`
	APIKeyEnv     string            `toml:"api_key_env"`
	Headers       map[string]string `toml:"headers"`
	CABundle      string            `toml:"ca_bundle"`
	ContextWindow int               `toml:"context_window"`
}
