package http

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"mqbridge/internal/support/secret"
)

// minKeyBytes is the least that Standard Webhooks allows.
const minKeyBytes = 24

// signer holds the keys of Standard Webhooks signatures: none, one, or more during a rotation.
type signer [][]byte

func (s Settings) signer() (signer, error) {
	text, err := secret.Setting{Name: "signingSecret", Value: s.SigningSecret, File: s.SigningSecretFile}.Read()
	if err != nil {
		return nil, err
	}
	var keys signer
	for _, word := range strings.Fields(text) {
		key, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(strings.TrimPrefix(word, "whsec_"), "="))
		if err != nil || len(key) < minKeyBytes {
			return nil, fmt.Errorf("signingSecret must be whsec_ and the base64 of at least %d bytes; make one with: echo whsec_$(openssl rand -base64 32)", minKeyBytes)
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// sign sets the headers of one attempt. Receivers refuse an old timestamp, so a retry is signed afresh.
func (s signer) sign(header http.Header, id string, body []byte, now time.Time) {
	timestamp := strconv.FormatInt(now.Unix(), 10)
	header.Set("Webhook-Id", id)
	header.Set("Webhook-Timestamp", timestamp)
	if len(s) == 0 {
		return
	}
	signatures := make([]string, len(s))
	for i, key := range s {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	header.Set("Webhook-Signature", strings.Join(signatures, " "))
}
