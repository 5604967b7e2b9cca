package record

import (
	"math/big"
	"slices"
)

// datum is what Kafka Connect passes from a builder to a converter.
type datum struct {
	// schema is nil for a schemaless value.
	schema *schema
	// value is nil, a bool, int64, float32, float64, exactNumber, decimal, string,
	// []byte, []any, hashMap or structure. Dates and times are int64.
	value any
}

// exactNumber is a JSON number as it was written. In a datum it is one that
// Java's long or double would have changed.
type exactNumber string

// decimal is Java's BigDecimal: unscaled × 10^-scale.
type decimal struct {
	unscaled *big.Int
	scale    int
}

type entry struct{ key, value any }

// hashMap holds entries in the order in which Java's HashMap yields them.
type hashMap []entry

func (m hashMap) get(key string) any {
	if i := slices.IndexFunc(m, func(e entry) bool { return e.key == key }); i >= 0 {
		return m[i].value
	}
	return nil
}

// structure holds a value for each field of its schema.
type structure []any
