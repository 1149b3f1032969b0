package oauth

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

const assertionLife = 5 * time.Minute

// authorizeClient runs the client credentials flow, which has no user, and puts its token into g.
func (a *Account) authorizeClient(ctx context.Context, issuer *issuer, g *grant) error {
	if a.config.ClientID == "" || a.config.ClientSecret == "" && a.config.PrivateKey == "" {
		return errors.New(`client credentials need a "clientId", and a "clientSecret" or a "privateKey"`)
	}
	g.Client = a.givenClient(issuer)
	form := url.Values{}
	if len(g.Scopes) > 0 {
		form.Set("scope", strings.Join(g.Scopes, " "))
	}
	if err := a.requestToken(ctx, g, form); err != nil {
		return fmt.Errorf("getting a token from %s: %w", issuer.Issuer, err)
	}
	return nil
}

// assertion returns the JWT by which a client proves that it holds its key (RFC 7523).
// Its audience is the issuer, so that no other can use it.
func (a *Account) assertion(g *grant) (string, error) {
	now := time.Now()
	claims := jwt.MapClaims{
		"iss": g.Client.ID, "sub": g.Client.ID, "aud": g.Issuer,
		"jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(assertionLife).Unix(),
	}
	sign := func(method jwt.SigningMethod, key any) (string, error) {
		token := jwt.NewWithClaims(method, claims)
		if a.config.KeyID != "" {
			token.Header["kid"] = a.config.KeyID
		}
		return token.SignedString(key)
	}
	// A key that was pasted into a CI's variable often has \n for its line breaks.
	text := []byte(strings.ReplaceAll(a.config.PrivateKey, `\n`, "\n"))
	if key, err := jwt.ParseRSAPrivateKeyFromPEM(text); err == nil {
		return sign(jwt.SigningMethodRS256, key)
	}
	if key, err := jwt.ParseEdPrivateKeyFromPEM(text); err == nil {
		return sign(jwt.SigningMethodEdDSA, key)
	}
	// OpenSSL puts the curve's name in a block of its own before the key.
	if _, rest, found := strings.Cut(string(text), "-----END EC PARAMETERS-----"); found {
		text = []byte(rest)
	}
	if key, err := jwt.ParseECPrivateKeyFromPEM(text); err == nil {
		methods := map[int]jwt.SigningMethod{256: jwt.SigningMethodES256, 384: jwt.SigningMethodES384, 521: jwt.SigningMethodES512}
		if method := methods[key.Params().BitSize]; method != nil {
			return sign(method, key)
		}
	}
	return "", errors.New(`the private key is no unencrypted RSA, ECDSA or Ed25519 key in PEM form; name a file as "${file:PATH}"`)
}
