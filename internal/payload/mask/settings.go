package mask

import "mqbridge/internal/support/secret"

// Settings lists what may pass, and in what form. All else is removed.
//
// An entry such as customer.id names both a field of the JSON body and a property.
// One that starts with "MQ-", such as MQ-CorrelId, names a field of the descriptor.
type Settings struct {
	// Keep passes as it is, with all that is inside it.
	Keep []string `yaml:"keep"`
	// Hash is replaced by a keyed hash, so that equal values stay equal.
	Hash []string `yaml:"hash"`
	// Blank is replaced by the empty value of its type.
	Blank []string `yaml:"blank"`

	// Key, or the text in KeyFile, is the key for Hash.
	Key     secret.Value `yaml:"key"`
	KeyFile string       `yaml:"keyFile"`
}

// lists is indexed by action.
func (s Settings) lists() [][]string {
	return [][]string{keep: s.Keep, hash: s.Hash, blank: s.Blank}
}
